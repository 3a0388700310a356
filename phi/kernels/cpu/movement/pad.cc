// Padding of any axes. Each row of the output is written once: it is all border, or a row of the
// input between two borders.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "proa/phi/kernels/cpu/movement/register.h"
#include "proa/phi/kernels/cpu/movement/repeated_value.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::phi::cpu {
namespace {

constexpr int64_t kWorkPerRow = 64;

class Padding {
 public:
  // `before` has a width for each axis. A negative one cuts.
  Padding(const TensorView& x, const TensorView& out, const Shape& before, std::string_view mode,
          const Scalar& value)
      : from_(static_cast<const std::byte*>(x.data)),
        to_(static_cast<std::byte*>(out.data)),
        mode_(mode),
        is_constant_(mode == "constant"),
        cell_(static_cast<int64_t>(SizeOf(x.dtype))),
        value_(value, x.dtype) {
    for (int i = 0; i < x.rank(); ++i) axes_.push_back({x.dim(i), out.dim(i), before[i]});
    // The last axes that are not padded stay together.
    while (!axes_.empty() && axes_.back().before == 0 &&
           axes_.back().input == axes_.back().output) {
      cell_ *= axes_.back().input;
      axes_.pop_back();
    }
    if (axes_.empty()) axes_.push_back({1, 1, 0});
  }

  void Write(Team& team) const {
    int64_t rows = 1;
    for (size_t i = 0; i + 1 < axes_.size(); ++i) rows *= axes_[i].output;
    team.ParallelFor(rows, GrainFor(kWorkPerRow + axes_.back().output * cell_ / 2),
                     [&](int64_t begin, int64_t end, int) {
                       for (int64_t row = begin; row < end; ++row) WriteRow(row);
                     });
  }

 private:
  struct Axis {
    int64_t input;
    int64_t output;
    int64_t before;
  };

  // The input that position `at` of the output shows, or -1 for the value.
  int64_t Source(const Axis& axis, int64_t at) const {
    at -= axis.before;
    if (at >= 0 && at < axis.input) return at;
    if (is_constant_) return -1;
    if (mode_ == "reflect") return at < 0 ? -at : 2 * (axis.input - 1) - at;
    if (mode_ == "replicate") return at < 0 ? 0 : axis.input - 1;
    return (at % axis.input + axis.input) % axis.input;
  }

  void WriteRow(int64_t row) const {
    const Axis& last = axes_.back();
    std::byte* to = to_ + row * last.output * cell_;
    int64_t offset = 0;
    int64_t stride = last.input * cell_;
    for (size_t i = axes_.size() - 1; i-- > 0; row /= axes_[i].output, stride *= axes_[i].input) {
      const int64_t source = Source(axes_[i], row % axes_[i].output);
      if (source < 0) return value_.Fill(to, last.output * cell_);
      offset += source * stride;
    }
    const int64_t begin = std::clamp<int64_t>(last.before, 0, last.output);
    const int64_t end = std::clamp(last.before + last.input, begin, last.output);
    if (end > begin)
      std::memcpy(to + begin * cell_, from_ + offset + (begin - last.before) * cell_,
                  (end - begin) * cell_);
    for (const auto [first, count] : {std::array{int64_t{0}, begin}, {end, last.output - end}}) {
      if (is_constant_) {
        value_.Fill(to + first * cell_, count * cell_);
        continue;
      }
      WithCopyOf(cell_, [&, first = first, count = count](auto copy) {
        for (int64_t at = first; at < first + count; ++at)
          copy(to + at * cell_, from_ + offset + Source(last, at) * cell_);
      });
    }
  }

  const std::byte* from_;
  std::byte* to_;
  std::string_view mode_;
  bool is_constant_;
  int64_t cell_;  // In bytes.
  RepeatedValue value_;
  absl::InlinedVector<Axis, 6> axes_;
};

absl::Status Pad(const PadAttrs& attrs, const KernelArgs& args) {
  Shape before;
  for (size_t i = 0; i < attrs.paddings.size(); i += 2) before.push_back(attrs.paddings[i]);
  Padding(args.inputs[PadAttrs::kX], args.outputs[0], before, "constant",
          args.inputs[PadAttrs::kPadValue].ScalarAt(0))
      .Write(args.team);
  return absl::OkStatus();
}

// `widths` has two for each spatial axis, from the innermost outwards.
void PadSpace(absl::Span<const int64_t> widths, std::string_view format, std::string_view mode,
              double value, const KernelArgs& args) {
  const TensorView& x = args.inputs[0];
  Shape before(x.rank(), 0);
  const size_t innermost = before.size() - (format.ends_with('C') ? 2 : 1);
  for (size_t i = 0; i < widths.size() / 2; ++i) before[innermost - i] = widths[2 * i];
  Padding(x, args.outputs[0], before, mode, value).Write(args.team);
}

absl::Status Pad3d(const Pad3dAttrs& attrs, const KernelArgs& args) {
  PadSpace(args.ints(Pad3dAttrs::kPaddings), attrs.data_format, attrs.mode, attrs.pad_value, args);
  return absl::OkStatus();
}

absl::Status PadImage(const PadImageAttrs& attrs, const KernelArgs& args) {
  PadSpace(attrs.paddings, attrs.data_format, attrs.mode, attrs.value, args);
  return absl::OkStatus();
}

}  // namespace

void RegisterPadKernels(KernelRegistry& registry) {
  // Its value would lose an imaginary part.
  ForEachType(AllTypes{}, [&]<typename T>() {
    if (!IsComplex(kDTypeOf<T>))
      registry.Add({.backend = Backend::kCpu, .dtype = kDTypeOf<T>}, Pad);
  });
  registry.Add({Backend::kCpu}, Pad3d);
  registry.Add({Backend::kCpu}, PadImage);
}

}  // namespace proa::phi::cpu
