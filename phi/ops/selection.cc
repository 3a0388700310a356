#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/axes.h"
#include "proa/phi/ops/same_shape.h"
#include "proa/phi/ops/selection_ops.h"
#include "proa/phi/ops/shared_rules.h"
#include "proa/phi/ops/slice_range.h"

namespace proa::phi {
namespace {

// The ops that take an index have their tensor first, then the index, then what they write.
constexpr int kSource = 0;
constexpr int kIndex = 1;
constexpr int kUpdates = 2;

absl::Status Add(TensorMeta out, ShapeContext& context) {
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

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

absl::Status AddUpdated(const absl::StatusOr<TensorMeta>& slices, ShapeContext& context) {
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

// An input that has one element for each of `count` axes.
absl::StatusOr<Dims> OnePerAxis(const ShapeContext& context, int input, size_t count) {
  Dim given = 0;
  for (const TensorInfo& tensor : context.list(input)) given = given + tensor.meta.numel();
  if (Differ(given, static_cast<int64_t>(count))) {
    return Invalid("input '", context.def().inputs[input].name, "' must have ", count,
                   " elements, one for each axis, but has ", given);
  }
  return context.ints(input).value_or(UnknownDims(count));
}

absl::Status CheckAxes(absl::Span<const int64_t> axes, const TensorMeta& x) {
  for (const int64_t axis : axes) PROA_RETURN_IF_ERROR(ResolveAxis(axis, x).status());
  return absl::OkStatus();
}

absl::Status AddSorted(TensorMeta out, ShapeContext& context) {
  context.AddOutput(out);
  out.dtype = DType::kInt64;
  return Add(std::move(out), context);
}

}  // namespace

absl::Status WhereShape(const WhereAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckMask(context, WhereAttrs::kCondition));
  PROA_RETURN_IF_ERROR(CheckSameDType(context, WhereAttrs::kY, WhereAttrs::kX));
  PROA_ASSIGN_OR_RETURN(const TensorMeta both,
                        Broadcast(context.input(WhereAttrs::kX), context.input(WhereAttrs::kY)));
  PROA_ASSIGN_OR_RETURN(TensorMeta out, Broadcast(both, context.input(WhereAttrs::kCondition)));
  return Add(std::move(out), context);
}

absl::Status GatherShape(const GatherAttrs& attrs, ShapeContext& context) {
  return AddSlices(context.scalar(GatherAttrs::kAxis), context);
}

absl::Status IndexSelectShape(const IndexSelectAttrs& attrs, ShapeContext& context) {
  if (context.input(kIndex).has_rank(0)) {
    return Invalid("index must have shape [n] or [n,1], but has []");
  }
  return AddSlices(attrs.axis, context);
}

absl::Status GatherNdShape(const GatherNdAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out, SlicesAtCoordinates(context));
  return Add(std::move(out), context);
}

absl::Status ScatterShape(const ScatterAttrs& attrs, ShapeContext& context) {
  return AddUpdated(Slices(context, 0), context);
}

absl::Status ScatterAxisAddShape(const ScatterAxisAddAttrs& attrs, ShapeContext& context) {
  return AddUpdated(Slices(context, context.scalar(ScatterAxisAddAttrs::kAxis)), context);
}

absl::Status ScatterNdAddShape(const ScatterNdAddAttrs& attrs, ShapeContext& context) {
  return AddUpdated(SlicesAtCoordinates(context), context);
}

absl::Status TakeAlongAxisShape(const TakeAlongAxisAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckIndicesAlong(context, attrs.axis));
  TensorMeta out = context.input(kIndex);
  out.dtype = context.input(kSource).dtype;
  return Add(std::move(out), context);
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

absl::Status StridedSliceShape(const StridedSliceAttrs& attrs, ShapeContext& context) {
  const size_t count = attrs.axes.size();
  PROA_ASSIGN_OR_RETURN(const Dims starts, OnePerAxis(context, StridedSliceAttrs::kStarts, count));
  PROA_ASSIGN_OR_RETURN(const Dims ends, OnePerAxis(context, StridedSliceAttrs::kEnds, count));
  PROA_ASSIGN_OR_RETURN(const Dims steps, OnePerAxis(context, StridedSliceAttrs::kStrides, count));
  TensorMeta out = context.input(StridedSliceAttrs::kX);
  if (!out.ranked) return Add(std::move(out), context);
  PROA_RETURN_IF_ERROR(CheckAxes(attrs.axes, out));
  PROA_RETURN_IF_ERROR(DistinctAxes(ToDims(attrs.axes), out.rank()).status());
  for (size_t i = 0; i < count; ++i) {
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(attrs.axes[i], out.rank()));
    if (steps[i] == 0) return Invalid("the stride on axis ", axis, " is 0");
    const std::optional<Shape> known = ToNumbers({starts[i], ends[i], steps[i], out.dims[axis]});
    out.dims[axis] = known ? ClampRange((*known)[0], (*known)[1], (*known)[2], (*known)[3]).count
                           : Dim::Unknown();
  }
  return Add(std::move(out), context);
}

absl::Status FlipShape(const FlipAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(FlipAttrs::kX);
  if (x.ranked) PROA_RETURN_IF_ERROR(DistinctAxes(ToDims(attrs.axis), x.rank()).status());
  return SameAsInput(context);
}

absl::Status RollShape(const RollAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckAxes(attrs.axis, context.input(RollAttrs::kX)));
  PROA_RETURN_IF_ERROR(
      OnePerAxis(context, RollAttrs::kShifts, std::max<size_t>(attrs.axis.size(), 1)).status());
  return SameAsInput(context);
}

absl::Status MaskedSelectShape(const MaskedSelectAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckMask(context, MaskedSelectAttrs::kMask));
  const TensorMeta& x = context.input(MaskedSelectAttrs::kX);
  PROA_RETURN_IF_ERROR(Broadcast(x, context.input(MaskedSelectAttrs::kMask)).status());
  return Add({x.dtype, {Dim::Unknown()}}, context);
}

absl::Status TopkShape(const TopkAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(TopkAttrs::kX);
  if (!out.ranked) return AddSorted(std::move(out), context);
  PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(attrs.axis, out.rank()));
  const Dim k = context.scalar(TopkAttrs::kK);
  const Dim size = out.rank() == 0 ? 1 : out.dims[axis];
  if (k.is_number() && (k.number() < 0 || (size.is_number() && k.number() > size.number()))) {
    return Invalid("k must be from 0 to ", size, ", the size of axis ", axis, ", but is ", k);
  }
  if (out.rank() > 0) out.dims[axis] = k;
  return AddSorted(std::move(out), context);
}

absl::Status ArgsortShape(const ArgsortAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(ArgsortAttrs::kX);
  if (x.ranked) PROA_RETURN_IF_ERROR(NormalizeAxis(attrs.axis, x.rank()).status());
  return AddSorted(x, context);
}

absl::Status SearchsortedShape(const SearchsortedAttrs& attrs, ShapeContext& context) {
  const TensorMeta& sorted = context.input(SearchsortedAttrs::kSortedSequence);
  TensorMeta out = context.input(SearchsortedAttrs::kValues);
  if (sorted.has_rank(0)) return Invalid("sorted_sequence must have rank 1 or more, but has 0");
  if (IsComplex(out.dtype)) return Invalid("values must be real, but are ", out.dtype);
  if (sorted.rank() > 1) {
    TensorMeta rows = sorted;
    rows.dims.back() = Dim::Unknown();
    PROA_ASSIGN_OR_RETURN(out, UnifyShapes(rows, out, "values"));
  }
  const Dim size = sorted.dim(sorted.rank() - 1);
  if (attrs.out_int32 && size.is_number() && size.number() > std::numeric_limits<int32_t>::max()) {
    return Invalid("a place among ", size, " elements does not fit int32");
  }
  out.dtype = attrs.out_int32 ? DType::kInt32 : DType::kInt64;
  return Add(std::move(out), context);
}

}  // namespace proa::phi
