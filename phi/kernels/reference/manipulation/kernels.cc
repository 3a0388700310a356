#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/elements.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/kernels/reference/support/strided_loop.h"
#include "proa/phi/ops/geometry/slice_range.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::phi::reference {
namespace {

template <typename Attrs>
absl::Status View(const Attrs& attrs, const KernelArgs& args) {
  StoreAll(args.inputs[Attrs::kX], args.outputs[Attrs::kOut]);
  return absl::OkStatus();
}

absl::Status Permute(const TensorView& x, absl::Span<const int64_t> perm, const TensorView& out) {
  const Shape dense = DenseStrides(x.shape);
  Shape strides;
  for (const int64_t axis : perm) strides.push_back(dense[axis < 0 ? axis + x.rank() : axis]);
  CopyStrided(out.shape, SizeOf(x.dtype), x.data, strides, out.data, DenseStrides(out.shape));
  return absl::OkStatus();
}

absl::Status Transpose(const TransposeAttrs& attrs, const KernelArgs& args) {
  return Permute(args.inputs[TransposeAttrs::kX], attrs.perm, args.outputs[TransposeAttrs::kOut]);
}

absl::Status TransferLayout(const TransferLayoutAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[TransferLayoutAttrs::kX];
  const TensorView& out = args.outputs[TransferLayoutAttrs::kOut];
  const Layout from = attrs.src_layout > 0 ? static_cast<Layout>(attrs.src_layout) : x.layout;
  const Layout to = attrs.dst_layout > 0 ? static_cast<Layout>(attrs.dst_layout) : from;
  if ((from == Layout::kNhwc) == (to == Layout::kNhwc)) return View(attrs, args);
  return to == Layout::kNhwc ? Permute(x, {0, 2, 3, 1}, out) : Permute(x, {0, 3, 1, 2}, out);
}

enum class Direction : uint8_t { kJoin, kCut };

// Seen as matrices with a row for each position before `axis`, the pieces stand side by side.
absl::Status MovePieces(Direction direction, const TensorView& whole, int64_t axis,
                        absl::Span<const TensorView> pieces) {
  PROA_ASSIGN_OR_RETURN(const int at, NormalizeAxis(axis, whole.rank()));
  const int64_t rows = Product(whole.shape.first(at));
  const int64_t width = Product(whole.shape.subspan(at));
  const size_t bytes = SizeOf(whole.dtype);
  auto* place = static_cast<std::byte*>(whole.data);
  for (const TensorView& piece : pieces) {
    const int64_t columns = Product(piece.shape.subspan(at));
    if (direction == Direction::kJoin) {
      CopyStrided({rows, columns}, bytes, piece.data, {columns, 1}, place, {width, 1});
    } else {
      CopyStrided({rows, columns}, bytes, place, {width, 1}, piece.data, {columns, 1});
    }
    place += columns * bytes;
  }
  return absl::OkStatus();
}

absl::Status Concat(const ConcatAttrs& attrs, const KernelArgs& args) {
  return MovePieces(Direction::kJoin, args.outputs[ConcatAttrs::kOut],
                    args.ints(ConcatAttrs::kAxis)[0], args.inputs.list(ConcatAttrs::kX));
}

absl::Status Stack(const StackAttrs& attrs, const KernelArgs& args) {
  return MovePieces(Direction::kJoin, args.outputs[StackAttrs::kOut], attrs.axis,
                    args.inputs.list(StackAttrs::kX));
}

template <typename Attrs>
absl::Status Split(const Attrs& attrs, const KernelArgs& args) {
  return MovePieces(Direction::kCut, args.inputs[Attrs::kX], args.ints(Attrs::kAxis)[0],
                    args.outputs.list(Attrs::kOut));
}

absl::Status Unbind(const UnbindAttrs& attrs, const KernelArgs& args) {
  return MovePieces(Direction::kCut, args.inputs[UnbindAttrs::kInput], attrs.axis,
                    args.outputs.list(UnbindAttrs::kOut));
}

template <typename Attrs>
absl::Status Expand(const Attrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[Attrs::kX];
  const TensorView& out = args.outputs[Attrs::kOut];
  CopyStrided(out.shape, SizeOf(x.dtype), x.data, BroadcastStrides(x.shape, out.rank()), out.data,
              DenseStrides(out.shape));
  return absl::OkStatus();
}

// Each axis of the output is two: the repeats, and x's own.
absl::Status Tile(const TileAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[TileAttrs::kX];
  const TensorView& out = args.outputs[TileAttrs::kOut];
  const Shape own_strides = BroadcastStrides(x.shape, out.rank());
  Shape shape;
  Shape strides;
  for (int i = 0, own = x.rank() - out.rank(); i < out.rank(); ++i, ++own) {
    const int64_t size = own < 0 ? 1 : x.dim(own);
    shape.insert(shape.end(), {out.dim(i) / size, size});
    strides.insert(strides.end(), {0, own_strides[i]});
  }
  CopyStrided(shape, SizeOf(x.dtype), x.data, strides, out.data, DenseStrides(shape));
  return absl::OkStatus();
}

// Copies x into `out`, with its first element at `corner`.
void Place(const TensorView& x, const Shape& corner, const TensorView& out) {
  if (x.numel() == 0) return;
  const Shape strides = DenseStrides(out.shape);
  int64_t offset = 0;
  for (int i = 0; i < out.rank(); ++i) offset += corner[i] * strides[i];
  CopyStrided(x.shape, SizeOf(x.dtype), x.data, DenseStrides(x.shape), Address(out, offset),
              strides);
}

absl::Status Pad(const PadAttrs& attrs, const KernelArgs& args) {
  const TensorView& out = args.outputs[PadAttrs::kOut];
  Shape corner;
  for (size_t i = 0; i < attrs.paddings.size(); i += 2) corner.push_back(attrs.paddings[i]);
  Fill(args.inputs[PadAttrs::kPadValue], out);
  Place(args.inputs[PadAttrs::kX], corner, out);
  return absl::OkStatus();
}

constexpr int64_t kPadValue = -1;

// The position on an axis of `size` that position `at` shows, which may lie beyond it.
int64_t PadSource(std::string_view mode, int64_t at, int64_t size) {
  if (at >= 0 && at < size) return at;
  if (mode == "constant") return kPadValue;
  if (mode == "reflect") return at < 0 ? -at : (2 * (size - 1)) - at;
  if (mode == "replicate") return at < 0 ? 0 : size - 1;
  return ((at % size) + size) % size;
}

// Pixels of an output row that lie side by side in the input row too.
struct PixelRun {
  int64_t from;
  int64_t to;
  int64_t count;
};

std::vector<PixelRun> PaddedRuns(std::string_view mode, int64_t before, int64_t size,
                                 int64_t padded) {
  std::vector<PixelRun> runs;
  int64_t previous = kPadValue;
  for (int64_t to = 0; to < padded; ++to) {
    const int64_t from = PadSource(mode, to - before, size);
    if (previous != kPadValue && from == previous + 1) {
      ++runs.back().count;
    } else if (from != kPadValue) {
      runs.push_back({from, to, 1});
    }
    previous = from;
  }
  return runs;
}

// Either layout is a list of volumes of pixels. With channels first, a pixel is one element.
absl::Status Pad3d(const Pad3dAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[Pad3dAttrs::kX];
  const TensorView& out = args.outputs[Pad3dAttrs::kOut];
  const Shape widths = args.ints(Pad3dAttrs::kPaddings);
  const int first = attrs.data_format == "NCDHW" ? 2 : 1;
  const auto own = x.shape.subspan(first, 3);
  const auto padded = out.shape.subspan(first, 3);
  const int64_t volumes = Product(x.shape.first(first));
  const int64_t pixel = Product(x.shape.subspan(first + 3));
  const size_t pixel_bytes = pixel * SizeOf(x.dtype);
  const std::vector<PixelRun> runs = PaddedRuns(attrs.mode, widths[0], own[2], padded[2]);
  if (attrs.mode == "constant") Fill(attrs.pad_value, out);
  for (int64_t plane = 0; plane < volumes * padded[0]; ++plane) {
    const int64_t z = PadSource(attrs.mode, plane % padded[0] - widths[4], own[0]);
    for (int64_t row = 0; row < padded[1] && z != kPadValue; ++row) {
      const int64_t y = PadSource(attrs.mode, row - widths[2], own[1]);
      if (y == kPadValue) continue;
      const int64_t from = ((plane / padded[0] * own[0] + z) * own[1] + y) * own[2];
      const int64_t to = (plane * padded[1] + row) * padded[2];
      for (const PixelRun& run : runs) {
        std::memcpy(Address(out, (to + run.to) * pixel), Address(x, (from + run.from) * pixel),
                    run.count * pixel_bytes);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Flip(const FlipAttrs& attrs, const KernelArgs& args) {
  return CopyRanges(args, attrs.axis, [](size_t, int64_t size) {
    return SliceRange{.start = size - 1, .step = -1, .count = size};
  });
}

// A shift cuts its axis into two parts, which change places.
struct Rotation {
  void Copy(size_t axis, int64_t from, int64_t to) {
    while (axis < block.size() && shifts[axis] == 0) ++axis;
    if (axis == block.size()) {
      CopyStrided(block, SizeOf(x.dtype), Address(x, from), strides, Address(out, to), strides);
      return;
    }
    const int64_t size = block[axis];
    block[axis] = size - shifts[axis];
    Copy(axis + 1, from, to + (shifts[axis] * strides[axis]));
    block[axis] = shifts[axis];
    Copy(axis + 1, from + ((size - shifts[axis]) * strides[axis]), to);
    block[axis] = size;
  }

  TensorView x;
  TensorView out;
  Shape block;
  Shape shifts;  // For every axis, and less than its size.
  Shape strides;
};

absl::Status Roll(const RollAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[RollAttrs::kX];
  const Shape shape = attrs.axis.empty() ? Shape{x.numel()} : Shape(x.shape.begin(), x.shape.end());
  const Shape given = args.ints(RollAttrs::kShifts);
  Shape shifts(shape.size(), 0);
  for (size_t i = 0; i < given.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(const int axis,
                          NormalizeAxis(attrs.axis.empty() ? 0 : attrs.axis[i], x.rank()));
    shifts[axis] = (shifts[axis] + (given[i] % shape[axis]) + shape[axis]) % shape[axis];
  }
  Rotation{x, args.outputs[RollAttrs::kOut], shape, shifts, DenseStrides(shape)}.Copy(0, 0, 0);
  return absl::OkStatus();
}

absl::Status RepeatInterleave(const RepeatInterleaveWithTensorIndexAttrs& attrs,
                              const KernelArgs& args) {
  using A = RepeatInterleaveWithTensorIndexAttrs;
  const TensorView& x = args.inputs[A::kX];
  const TensorView& repeats = args.inputs[A::kRepeats];
  const auto times = [&](int64_t i) { return repeats.ScalarAt(i % repeats.numel()).as<int64_t>(); };
  const int64_t size = x.dim(attrs.axis);
  PROA_RETURN_IF_ERROR(Indices(size).status());  // An empty x may have an axis of any size.
  int64_t total = 0;
  for (int64_t i = 0; i < size; ++i) {
    if (times(i) < 0) return Invalid("repeats must not be negative, but holds ", times(i));
    total = std::min(total + std::min(times(i), kMaxTensorBytes), kMaxTensorBytes);
  }
  if (attrs.output_size >= 0 && attrs.output_size != total) {
    return Invalid("output_size is ", attrs.output_size, ", but the repeats make ", total);
  }
  PROA_ASSIGN_OR_RETURN(const Tensor picks, Indices(total));
  auto* next = picks.data<int64_t>();
  for (int64_t i = 0; i < size; ++i) next = std::fill_n(next, times(i), i);
  return PickSlices(x, attrs.axis, picks.values<int64_t>(), args);
}

}  // namespace

void RegisterManipulationKernels(KernelRegistry& registry) {
  registry.Add({}, View<AssignAttrs>);
  registry.Add({}, View<CopyToAttrs>);
  registry.Add({}, View<ReshapeAttrs>);
  registry.Add({}, View<FlattenAttrs>);
  registry.Add({}, View<SqueezeAttrs>);
  registry.Add({}, View<UnsqueezeAttrs>);
  registry.Add({}, Transpose);
  registry.Add({}, TransferLayout);
  registry.Add({}, Concat);
  registry.Add({}, Stack);
  registry.Add({}, Split<SplitAttrs>);
  registry.Add({}, Split<SplitWithNumAttrs>);
  registry.Add({}, Unbind);
  registry.Add({}, Expand<ExpandAttrs>);
  registry.Add({}, Expand<ExpandAsAttrs>);
  registry.Add({}, Tile);
  registry.Add({}, RepeatInterleave);
  registry.Add({}, Pad);
  registry.Add({}, Pad3d);
  registry.Add({}, Flip);
  registry.Add({}, Roll);
}

}  // namespace proa::phi::reference
