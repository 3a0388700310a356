#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/sort_ops.h"
#include "proa/phi/ops/support/axes.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_checks.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

absl::Status AddSorted(TensorMeta out, ShapeContext& context) {
  context.AddOutput(out);
  out.dtype = DType::kInt64;
  return AddOutput(std::move(out), context);
}

// Adds the distinct values as an output, and returns how many they are chosen from.
absl::StatusOr<Dim> AddDistinct(const std::vector<int64_t>& axes, Dim count,
                                ShapeContext& context) {
  TensorMeta x = context.input(0);
  if (axes.size() > 1) return Invalid("axis must list one axis or none, but is ", ToString(axes));
  if (axes.empty()) {
    context.AddOutput({x.dtype, {count}});
    return x.numel();
  }
  PROA_ASSIGN_OR_RETURN(const std::optional<int> axis, ResolveAxis(axes[0], x));
  const Dim size = axis ? std::exchange(x.dims[*axis], count) : Dim::Unknown();
  context.AddOutput(x);
  return size;
}

}  // namespace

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
  return AddOutput(std::move(out), context);
}

absl::Status UniqueShape(const UniqueAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckIndices(attrs.dtype, "dtype"));
  const Dim count = Dim::Unknown();
  PROA_ASSIGN_OR_RETURN(const Dim size, AddDistinct(attrs.axis, count, context));
  for (const Dim length : {count, size, count}) context.AddOutput({attrs.dtype, {length}});
  return absl::OkStatus();
}

absl::Status UniqueConsecutiveShape(const UniqueConsecutiveAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckIndices(attrs.dtype, "dtype"));
  const Dim count = Dim::Unknown();
  PROA_ASSIGN_OR_RETURN(const Dim size, AddDistinct(attrs.axis, count, context));
  for (const Dim length : {size, count}) context.AddOutput({attrs.dtype, {length}});
  return absl::OkStatus();
}

absl::Status BincountShape(const BincountAttrs& attrs, ShapeContext& context) {
  using A = BincountAttrs;
  const TensorMeta& x = context.input(A::kX);
  PROA_RETURN_IF_ERROR(CheckIndices(x.dtype, "x"));
  PROA_RETURN_IF_ERROR(CheckRank(context, A::kX, 1));
  DType dtype = DType::kInt64;
  if (context.has(A::kWeights)) {
    const TensorMeta& weights = context.input(A::kWeights);
    PROA_RETURN_IF_ERROR(UnifyShapes(x, weights, "weights").status());
    if (IsComplex(weights.dtype)) return Invalid("weights must be real, but is ", weights.dtype);
    dtype = weights.dtype == DType::kFloat32 ? DType::kFloat32 : DType::kFloat64;
  }
  context.AddOutput({dtype, {Dim::Unknown()}});
  return absl::OkStatus();
}

}  // namespace proa::phi
