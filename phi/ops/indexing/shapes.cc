#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/geometry/slice_range.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/support/axes.h"
#include "proa/phi/ops/support/grad_op_shapes.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_checks.h"
#include "proa/phi/ops/support/shared_rules.h"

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

// Narrows one axis of `x`, and its contents if they can be followed.
absl::Status SliceAxis(int axis, Dim start, Dim end, bool dropped, TensorInfo& x) {
  Dim& size = x.meta.dims[axis];
  if (!start.is_number() || !end.is_number() || !size.is_number()) {
    size = dropped ? Dim(1) : SliceCount(start, end, 1, size);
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

// The ops that take an index have their tensor first, then the index, then what they write.
constexpr int kSource = 0;

constexpr int kIndex = 1;

constexpr int kUpdates = 2;

absl::Status CheckIndexDType(DType dtype) {
  if (dtype == DType::kInt32 || dtype == DType::kInt64) return absl::OkStatus();
  return Invalid("an index must be int32 or int64, but is ", dtype);
}

absl::Status CheckMask(const ShapeContext& context, int input) {
  const DType dtype = context.input(input).dtype;
  if (dtype == DType::kBool) return absl::OkStatus();
  return Invalid("input '", context.def().inputs[input].name, "' must be bool, but is ", dtype);
}

// What gather picks.
absl::StatusOr<TensorMeta> Slices(const ShapeContext& context, Dim axis) {
  const TensorMeta& x = context.input(kSource);
  const TensorMeta& index = context.input(kIndex);
  PROA_RETURN_IF_ERROR(CheckIndexDType(index.dtype));
  if (index.rank() > 2 || (index.has_rank(2) && Differ(index.dims[1], 1))) {
    return Invalid("index must have shape [], [n] or [n,1], but has ", index.ShapeString());
  }
  PROA_ASSIGN_OR_RETURN(const std::optional<int> at, ResolveAxis(axis, x));
  if (!x.ranked || !index.ranked) return TensorMeta::Unranked(x.dtype);
  if (!at) return TensorMeta(x.dtype, UnknownDims(x.rank() - (index.rank() == 0 ? 1 : 0)));
  Dims dims = x.dims;
  if (index.rank() == 0) {
    dims.erase(dims.begin() + *at);
  } else {
    dims[*at] = index.dims[0];
  }
  return TensorMeta(x.dtype, std::move(dims));
}

// Models pick dims out of a shape by gather.
std::optional<Dims> PickedContents(const TensorInfo& x, const TensorInfo& index) {
  if (!x.contents || !index.contents || !x.meta.has_rank(1)) return std::nullopt;
  const int64_t size = std::ssize(*x.contents);
  Dims picked;
  for (const Dim at : *index.contents) {
    if (!at.is_number() || at.number() < -size || at.number() >= size) return std::nullopt;
    picked.push_back((*x.contents)[(at.number() + size) % size]);
  }
  return picked;
}

absl::Status AddSlices(Dim axis, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out, Slices(context, axis));
  context.AddOutput(std::move(out),
                    PickedContents(context.list(kSource).front(), context.list(kIndex).front()));
  return absl::OkStatus();
}

// What gather_nd picks.
absl::StatusOr<TensorMeta> SlicesAtCoordinates(const ShapeContext& context) {
  const TensorMeta& x = context.input(kSource);
  const TensorMeta& index = context.input(kIndex);
  PROA_RETURN_IF_ERROR(CheckIndexDType(index.dtype));
  if (index.has_rank(0)) return Invalid("index must have rank 1 or more, but has shape []");
  if (!x.ranked || !index.ranked || !index.dims.back().is_number()) {
    return TensorMeta::Unranked(x.dtype);
  }
  const int64_t depth = index.dims.back().number();
  if (depth > x.rank()) {
    return Invalid("index has ", depth, " coordinates to a row, but x has shape ", x.ShapeString());
  }
  Dims dims(index.dims.begin(), index.dims.end() - 1);
  dims.insert(dims.end(), x.dims.begin() + depth, x.dims.end());
  return TensorMeta(x.dtype, std::move(dims));
}

absl::Status AddScattered(const absl::StatusOr<TensorMeta>& slices, ShapeContext& context) {
  if (!slices.ok()) return slices.status();
  PROA_RETURN_IF_ERROR(CheckSameDType(context, kUpdates, kSource));
  PROA_RETURN_IF_ERROR(UnifyShapes(*slices, context.input(kUpdates), "updates").status());
  return SameAsInput(context);
}

absl::Status CheckIndicesAlong(const ShapeContext& context, int axis) {
  const TensorMeta& arr = context.input(kSource);
  const TensorMeta& indices = context.input(kIndex);
  PROA_RETURN_IF_ERROR(CheckIndexDType(indices.dtype));
  PROA_ASSIGN_OR_RETURN(const std::optional<int> at, ResolveAxis(axis, arr));
  if (!at || !indices.ranked) return absl::OkStatus();
  PROA_RETURN_IF_ERROR(CheckRank(context, kIndex, arr.rank()));
  for (int i = 0; i < arr.rank(); ++i) {
    if (i != *at && Differ(indices.dims[i], arr.dims[i]) &&
        indices.dims[i].number() > arr.dims[i].number()) {
      return Invalid("indices of shape ", indices.ShapeString(), " reach past arr, of shape ",
                     arr.ShapeString(), ", on axis ", i);
    }
  }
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

absl::Status StridedSliceShape(const StridedSliceAttrs& attrs, ShapeContext& context) {
  const size_t count = attrs.axes.size();
  PROA_ASSIGN_OR_RETURN(const Dims starts, OnePerAxis(context, StridedSliceAttrs::kStarts, count));
  PROA_ASSIGN_OR_RETURN(const Dims ends, OnePerAxis(context, StridedSliceAttrs::kEnds, count));
  PROA_ASSIGN_OR_RETURN(const Dims steps, OnePerAxis(context, StridedSliceAttrs::kStrides, count));
  TensorMeta out = context.input(StridedSliceAttrs::kX);
  if (!out.ranked) return AddOutput(std::move(out), context);
  PROA_RETURN_IF_ERROR(CheckAxes(attrs.axes, out));
  PROA_RETURN_IF_ERROR(DistinctAxes(ToDims(attrs.axes), out.rank()).status());
  for (size_t i = 0; i < count; ++i) {
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(attrs.axes[i], out.rank()));
    if (steps[i] == 0) return Invalid("the stride on axis ", axis, " is 0");
    out.dims[axis] = SliceCount(starts[i], ends[i], steps[i], out.dims[axis]);
  }
  return AddOutput(std::move(out), context);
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

absl::Status EmbeddingWithScaledGradientShape(const EmbeddingWithScaledGradientAttrs& attrs,
                                              ShapeContext& context) {
  return EmbeddingShape({.padding_idx = attrs.padding_idx}, context);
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

absl::Status WhereShape(const WhereAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckMask(context, WhereAttrs::kCondition));
  PROA_RETURN_IF_ERROR(CheckSameDType(context, WhereAttrs::kY, WhereAttrs::kX));
  PROA_ASSIGN_OR_RETURN(const TensorMeta both,
                        Broadcast(context.input(WhereAttrs::kX), context.input(WhereAttrs::kY)));
  PROA_ASSIGN_OR_RETURN(TensorMeta out, Broadcast(both, context.input(WhereAttrs::kCondition)));
  return AddOutput(std::move(out), context);
}

absl::Status MaskedSelectShape(const MaskedSelectAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckMask(context, MaskedSelectAttrs::kMask));
  const TensorMeta& x = context.input(MaskedSelectAttrs::kX);
  PROA_RETURN_IF_ERROR(Broadcast(x, context.input(MaskedSelectAttrs::kMask)).status());
  return AddOutput(TensorMeta{x.dtype, {Dim::Unknown()}}, context);
}

absl::Status GatherShape(const GatherAttrs& attrs, ShapeContext& context) {
  return AddSlices(context.scalar(GatherAttrs::kAxis), context);
}

absl::Status GatherNdShape(const GatherNdAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out, SlicesAtCoordinates(context));
  return AddOutput(std::move(out), context);
}

absl::Status IndexSelectShape(const IndexSelectAttrs& attrs, ShapeContext& context) {
  if (context.input(kIndex).has_rank(0)) {
    return Invalid("index must have shape [n] or [n,1], but has []");
  }
  return AddSlices(attrs.axis, context);
}

absl::Status TakeAlongAxisShape(const TakeAlongAxisAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckIndicesAlong(context, attrs.axis));
  TensorMeta out = context.input(kIndex);
  out.dtype = context.input(kSource).dtype;
  return AddOutput(std::move(out), context);
}

absl::Status ScatterShape(const ScatterAttrs& attrs, ShapeContext& context) {
  return AddScattered(Slices(context, 0), context);
}

absl::Status ScatterAxisAddShape(const ScatterAxisAddAttrs& attrs, ShapeContext& context) {
  return AddScattered(Slices(context, context.scalar(ScatterAxisAddAttrs::kAxis)), context);
}

absl::Status ScatterNdAddShape(const ScatterNdAddAttrs& attrs, ShapeContext& context) {
  return AddScattered(SlicesAtCoordinates(context), context);
}

absl::Status PutAlongAxisShape(const PutAlongAxisAttrs& attrs, ShapeContext& context) {
  constexpr std::array<std::string_view, 7> kReductions = {"assign", "add",  "mul", "multiply",
                                                           "mean",   "amax", "amin"};
  if (std::ranges::count(kReductions, attrs.reduce) == 0) {
    return Invalid("reduce must be assign, add, mul, multiply, mean, amax or amin, but is '",
                   attrs.reduce, "'");
  }
  PROA_RETURN_IF_ERROR(CheckIndicesAlong(context, attrs.axis));
  PROA_RETURN_IF_ERROR(CheckSameDType(context, kUpdates, kSource));
  if (!MayBroadcastTo(context.input(kUpdates), context.input(kIndex))) {
    return Invalid("values of shape ", context.input(kUpdates).ShapeString(),
                   " do not broadcast to indices, of shape ", context.input(kIndex).ShapeString());
  }
  return SameAsInput(context);
}

// How many elements a mask picks is data, so the kernel checks that the shapes broadcast.
absl::Status IndexPutShape(const IndexPutAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, kUpdates, kSource));
  const TensorMeta& x = context.input(kSource);
  int axis = 0;
  for (const TensorInfo& tensor : context.list(kIndex)) {
    const TensorMeta& index = tensor.meta;
    const bool is_mask = index.dtype == DType::kBool;
    if (!is_mask) PROA_RETURN_IF_ERROR(CheckIndexDType(index.dtype));
    if (!x.ranked || (is_mask && !index.ranked)) break;
    const int first = std::exchange(axis, axis + (is_mask ? index.rank() : 1));
    if (axis == first) return Invalid("a mask must have rank 1 or more, but has shape []");
    if (axis > x.rank()) return Invalid("too many indices for x of shape ", x.ShapeString());
    if (!is_mask) continue;
    const TensorMeta covered(index.dtype, Dims(x.dims.begin() + first, x.dims.begin() + axis));
    PROA_RETURN_IF_ERROR(UnifyShapes(covered, index, "indices").status());
  }
  return SameAsInput(context);
}

absl::Status EmbeddingGradShape(const EmbeddingGradAttrs& attrs, ShapeContext& context) {
  using A = EmbeddingGradAttrs;
  return AddGradients(EmbeddingAttrs::Def(), attrs, context, {A::kX, A::kWeight}, {A::kWeight});
}

}  // namespace proa::phi
