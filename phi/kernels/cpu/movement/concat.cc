#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "proa/phi/kernels/cpu/movement/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::phi::cpu {
namespace {

// Every piece visits a band of this many bytes while the first-level cache still has it.
constexpr int64_t kBandBytes = 16384;

// As matrices of bytes with a row for each position before the axis, the pieces of a tensor stand
// side by side.
class Pieces {
 public:
  enum class Direction : uint8_t { kJoin, kCut };

  Pieces(Direction direction, const TensorView& whole, int64_t axis,
         absl::Span<const TensorView> pieces)
      : direction_(direction),
        whole_(static_cast<std::byte*>(whole.data)),
        pieces_(pieces),
        axis_(axis < 0 ? axis + whole.rank() : axis),
        rows_(Product(whole.shape.first(axis_))),
        width_(WidthOf(whole)) {}

  void Move(Team& team) const {
    if (rows_ < 4 * int64_t{team.size()}) {
      return team.ParallelFor(width_, 2 * GrainFor(rows_), [&](int64_t begin, int64_t end, int) {
        MoveRectangle(0, rows_, begin, end);
      });
    }
    const int64_t band = std::max<int64_t>(kBandBytes / width_, 1);
    team.ParallelFor(rows_, GrainFor(width_ / 2), [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; row += band) {
        MoveRectangle(row, std::min(band, end - row), 0, width_);
      }
    });
  }

 private:
  // A piece may lack the axis, as those of a stack do.
  int64_t WidthOf(const TensorView& tensor) const {
    return Product(tensor.shape.subspan(axis_)) * static_cast<int64_t>(SizeOf(tensor.dtype));
  }

  void MoveRectangle(int64_t row, int64_t rows, int64_t left, int64_t right) const {
    int64_t start = 0;
    for (const TensorView& piece : pieces_) {
      const int64_t width = WidthOf(piece);
      const int64_t first = std::max(left, start);
      const int64_t bytes = std::min(right, start + width) - first;
      if (bytes > 0) {
        std::byte* in_whole = whole_ + row * width_ + first;
        std::byte* in_piece = static_cast<std::byte*>(piece.data) + row * width + (first - start);
        if (direction_ == Direction::kJoin) {
          CopyRows(in_piece, width, in_whole, width_, rows, bytes);
        } else {
          CopyRows(in_whole, width_, in_piece, width, rows, bytes);
        }
      }
      start += width;
    }
  }

  Direction direction_;
  std::byte* whole_;
  absl::Span<const TensorView> pieces_;
  int64_t axis_;
  int64_t rows_;
  int64_t width_;
};

absl::Status Concat(const ConcatAttrs& /*attrs*/, const KernelArgs& args) {
  Pieces(Pieces::Direction::kJoin, args.outputs[ConcatAttrs::kOut],
         args.ints(ConcatAttrs::kAxis)[0], args.inputs.list(ConcatAttrs::kX))
      .Move(args.team);
  return absl::OkStatus();
}

template <typename Attrs>
absl::Status Split(const Attrs& /*attrs*/, const KernelArgs& args) {
  Pieces(Pieces::Direction::kCut, args.inputs[Attrs::kX], args.ints(Attrs::kAxis)[0],
         args.outputs.list(Attrs::kOut))
      .Move(args.team);
  return absl::OkStatus();
}

absl::Status Stack(const StackAttrs& attrs, const KernelArgs& args) {
  Pieces(Pieces::Direction::kJoin, args.outputs[StackAttrs::kOut], attrs.axis,
         args.inputs.list(StackAttrs::kX))
      .Move(args.team);
  return absl::OkStatus();
}

absl::Status Unbind(const UnbindAttrs& attrs, const KernelArgs& args) {
  Pieces(Pieces::Direction::kCut, args.inputs[UnbindAttrs::kInput], attrs.axis,
         args.outputs.list(UnbindAttrs::kOut))
      .Move(args.team);
  return absl::OkStatus();
}

}  // namespace

void RegisterConcatKernels(KernelRegistry& registry) {
  registry.Add({Backend::kCpu}, Concat);
  registry.Add({Backend::kCpu}, Stack);
  registry.Add({Backend::kCpu}, Unbind);
  registry.Add({Backend::kCpu}, Split<SplitAttrs>);
  registry.Add({Backend::kCpu}, Split<SplitWithNumAttrs>);
}

}  // namespace proa::phi::cpu
