#include "proa/phi/kernels/reference/selection.h"

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/strided_loop.h"
#include "proa/phi/ops/geometry/slice_range.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::phi::reference {
namespace {

std::byte* Address(const TensorView& x, int64_t offset) {
  return static_cast<std::byte*>(x.data) + (offset * SizeOf(x.dtype));
}

StridedLoop BroadcastLoop(absl::Span<const int64_t> shape, const TensorView& a,
                          const TensorView& b) {
  return {shape, BroadcastStrides(a.shape, shape.size()), BroadcastStrides(b.shape, shape.size())};
}

absl::Status Where(const WhereAttrs& attrs, const KernelArgs& args) {
  const TensorView& condition = args.inputs[WhereAttrs::kCondition];
  const TensorView& x = args.inputs[WhereAttrs::kX];
  const TensorView& y = args.inputs[WhereAttrs::kY];
  const TensorView& out = args.outputs[WhereAttrs::kOut];
  CopyStrided(out.shape, SizeOf(y.dtype), y.data, BroadcastStrides(y.shape, out.rank()), out.data,
              DenseStrides(out.shape));
  const StridedLoop loop = BroadcastLoop(out.shape, condition, x);
  VisitDType(out.dtype, [&]<typename T>() {
    loop.ForEachRow([&](const StridedLoop::Row row) {
      const bool* taken = condition.as<bool>();
      const T* from = x.as<T>();
      T* to = out.as<T>() + row.first;
      // A choice of address needs no branch, which a random mask would mispredict.
      for (int64_t i = 0; i < row.length; ++i)
        to[i] = *(taken[row.a(i)] ? &from[row.b(i)] : &to[i]);
    });
  });
  return absl::OkStatus();
}

absl::Status MaskedSelect(const MaskedSelectAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[MaskedSelectAttrs::kX];
  const TensorView& mask = args.inputs[MaskedSelectAttrs::kMask];
  PROA_ASSIGN_OR_RETURN(const TensorMeta both, Broadcast(x.meta(), mask.meta()));
  const Shape shape = both.shape().value_or(Shape{});
  PROA_RETURN_IF_ERROR(CheckedBytes(x.dtype, shape).status());
  const StridedLoop loop = BroadcastLoop(shape, mask, x);
  const auto for_each_selected = [&](auto visit) {
    loop.ForEachRow([&](const StridedLoop::Row& row) {
      for (int64_t i = 0; i < row.length; ++i) {
        if (mask.as<bool>()[row.a(i)]) visit(row.b(i));
      }
    });
  };
  int64_t count = 0;
  for_each_selected([&](int64_t) { ++count; });
  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(MaskedSelectAttrs::kOut, {count}));
  int64_t next = 0;
  for_each_selected(
      [&](int64_t at) { std::memcpy(Address(out, next++), Address(x, at), SizeOf(x.dtype)); });
  return absl::OkStatus();
}

// Fills the output from x, read by `range(i, size)` on the i-th of `axes`.
absl::Status CopyRanges(const KernelArgs& args, absl::Span<const int64_t> axes,
                        absl::FunctionRef<SliceRange(size_t, int64_t)> range_of) {
  const TensorView& x = args.inputs[0];
  const TensorView& out = args.outputs[0];
  Shape strides = DenseStrides(x.shape);
  int64_t offset = 0;
  for (size_t i = 0; i < axes.size() && x.rank() > 0; ++i) {
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(axes[i], x.rank()));
    const SliceRange range = range_of(i, x.dim(axis));
    offset += range.start * strides[axis];
    strides[axis] *= range.step;
  }
  CopyStrided(out.shape, SizeOf(x.dtype), Address(x, offset), strides, out.data,
              DenseStrides(out.shape));
  return absl::OkStatus();
}

absl::Status StridedSlice(const StridedSliceAttrs& attrs, const KernelArgs& args) {
  const Shape starts = args.ints(StridedSliceAttrs::kStarts);
  const Shape ends = args.ints(StridedSliceAttrs::kEnds);
  const Shape steps = args.ints(StridedSliceAttrs::kStrides);
  return CopyRanges(args, attrs.axes, [&](size_t i, int64_t size) {
    return ClampRange(starts[i], ends[i], steps[i], size);
  });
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

}  // namespace

void RegisterSelectionKernels(KernelRegistry& registry) {
  registry.Add({}, Where);
  registry.Add({}, MaskedSelect);
  registry.Add({}, StridedSlice);
  registry.Add({}, Flip);
  registry.Add({}, Roll);
  RegisterGatherAndScatterKernels(registry);
  RegisterSortKernels(registry);
}

}  // namespace proa::phi::reference
