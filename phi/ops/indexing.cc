#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/axes.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/shared_rules.h"
#include "proa/phi/ops/slice_range.h"

namespace proa::phi {
namespace {

// An input that has one element for each of `axes`.
absl::StatusOr<Dims> Bounds(const ShapeContext& context, int input,
                            const std::vector<int64_t>& axes) {
  Dim count = 0;
  for (const TensorInfo& tensor : context.list(input)) count = count + tensor.meta.numel();
  if (Differ(count, std::ssize(axes))) {
    return Invalid("input '", context.def().inputs[input].name, "' has ", count,
                   " elements, but needs one for each of axes ", ToString(axes));
  }
  return context.ints(input).value_or(UnknownDims(axes.size()));
}

// Checks the axes of a slice of a ranked `x`, and returns those that are dropped.
absl::StatusOr<AxisSet> DroppedAxes(const TensorMeta& x, const std::vector<int64_t>& axes,
                                    const std::vector<int64_t>& dropped) {
  if (x.rank() == 0 && !(axes.empty() && dropped.empty())) {
    return Invalid("a tensor of rank 0 has no axis to slice");
  }
  PROA_RETURN_IF_ERROR(DistinctAxes(ToDims(axes), x.rank()).status());
  return DistinctAxes(ToDims(dropped), x.rank());
}

// The size of a slice when its bounds or its axis are not all numbers.
Dim SymbolicCount(Dim start, Dim end, Dim size) {
  if (start == end || size == 0) return 0;
  const bool to_the_end = end == size || end == std::numeric_limits<int64_t>::max() ||
                          (end.is_number() && size.is_number() && end.number() >= size.number());
  return start == 0 && to_the_end ? size : Dim::Unknown();
}

// Narrows one axis of `x`, and its contents if they can be followed.
absl::Status SliceAxis(int axis, Dim start, Dim end, bool dropped, TensorInfo& x) {
  Dim& size = x.meta.dims[axis];
  if (!start.is_number() || !end.is_number() || !size.is_number()) {
    size = dropped ? Dim(1) : SymbolicCount(start, end, size);
    x.contents.reset();
    return absl::OkStatus();
  }
  PROA_ASSIGN_OR_RETURN(const SliceRange range,
                        dropped ? IndexRange(start.number(), end.number(), 1, size.number(), axis)
                                : ClampRange(start.number(), end.number(), 1, size.number()));
  if (x.contents && x.meta.rank() == 1 && size == std::ssize(*x.contents)) {
    const Dim* first = x.contents->data() + range.start;
    x.contents = Dims(first, first + range.count);
  } else {
    x.contents.reset();
  }
  size = range.count;
  return absl::OkStatus();
}

// The bounds are data here, so the kernel checks them, and that the values broadcast.
template <typename Attrs>
absl::Status AddUpdated(const Attrs& attrs, ShapeContext& context) {
  for (const int input : {Attrs::kStarts, Attrs::kEnds, Attrs::kSteps}) {
    PROA_RETURN_IF_ERROR(Bounds(context, input, attrs.axes).status());
  }
  TensorMeta out = context.input(Attrs::kX);
  if (out.ranked) PROA_RETURN_IF_ERROR(DroppedAxes(out, attrs.axes, attrs.decrease_axes).status());
  if (std::ssize(attrs.none_axes) > kMaxRank ||
      std::ranges::any_of(attrs.none_axes, [](int64_t axis) { return axis < 0; })) {
    return Invalid("none_axes must be at most ", kMaxRank, " axes counted from the front, but is ",
                   ToString(attrs.none_axes));
  }
  out.layout = Layout::kNchw;
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status AddTriangle(ShapeContext& context) {
  TensorMeta out = context.input(0);
  if (out.ranked && out.rank() < 2) {
    return Invalid("input 'x' must have rank 2 or more, but has shape ", out.ShapeString());
  }
  out.layout = Layout::kNchw;
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

}  // namespace

absl::Status SliceShape(const SliceAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Dims starts, Bounds(context, SliceAttrs::kStarts, attrs.axes));
  PROA_ASSIGN_OR_RETURN(const Dims ends, Bounds(context, SliceAttrs::kEnds, attrs.axes));
  TensorInfo out = context.list(SliceAttrs::kInput).front();
  if (!out.meta.ranked) {
    context.AddOutput(out.meta);
    return absl::OkStatus();
  }
  PROA_ASSIGN_OR_RETURN(const AxisSet dropped,
                        DroppedAxes(out.meta, attrs.axes, attrs.decrease_axis));
  for (size_t i = 0; i < attrs.axes.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(attrs.axes[i], out.meta.rank()));
    PROA_RETURN_IF_ERROR(SliceAxis(axis, starts[i], ends[i], dropped[axis], out));
  }
  Dims& dims = out.meta.dims;
  for (int axis = out.meta.rank() - 1; axis >= 0; --axis) {
    if (!dropped[axis]) continue;
    if (Differ(dims[axis], 1)) {
      return Invalid("axis ", axis, " is dropped, but has size ", dims[axis]);
    }
    dims.erase(dims.begin() + axis);
  }
  context.AddOutput(std::move(out.meta), std::move(out.contents));
  return absl::OkStatus();
}

absl::Status SetValueShape(const SetValueAttrs& attrs, ShapeContext& context) {
  const DType dtype = context.input(SetValueAttrs::kX).dtype;
  PROA_RETURN_IF_ERROR(CheckedBytes(dtype, attrs.shape).status());
  if (Product(attrs.shape) != std::ssize(attrs.values)) {
    return Invalid("shape ", ToString(attrs.shape), " needs ", Product(attrs.shape),
                   " values, but there are ", attrs.values.size());
  }
  return AddUpdated(attrs, context);
}

absl::Status SetValueWithTensorShape(const SetValueWithTensorAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(
      CheckSameDType(context, SetValueWithTensorAttrs::kValues, SetValueWithTensorAttrs::kX));
  return AddUpdated(attrs, context);
}

absl::Status EmbeddingShape(const EmbeddingAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckRank(context, EmbeddingAttrs::kWeight, 2));
  const TensorMeta& x = context.input(EmbeddingAttrs::kX);
  const TensorMeta& weight = context.input(EmbeddingAttrs::kWeight);
  if (!IsInteger(x.dtype)) return Invalid("input 'x' must hold integers, but is ", x.dtype);
  Dims dims = x.dims;
  dims.push_back(weight.dim(1));
  context.AddOutput(x.ranked ? TensorMeta(weight.dtype, std::move(dims))
                             : TensorMeta::Unranked(weight.dtype));
  return absl::OkStatus();
}

absl::Status TriuShape(const TriuAttrs& attrs, ShapeContext& context) {
  return AddTriangle(context);
}

absl::Status TrilShape(const TrilAttrs& attrs, ShapeContext& context) {
  return AddTriangle(context);
}

absl::Status NonzeroShape(const NonzeroAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(NonzeroAttrs::kCondition);
  context.AddOutput({DType::kInt64, {Dim::Unknown(), x.ranked ? Dim(x.rank()) : Dim::Unknown()}});
  return absl::OkStatus();
}

}  // namespace proa::phi
