#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/axes.h"
#include "proa/phi/ops/same_shape.h"
#include "proa/phi/ops/sequence_ops.h"
#include "proa/phi/ops/shared_rules.h"

namespace proa::phi {
namespace {

absl::Status CheckIndices(DType dtype, std::string_view name) {
  if (dtype == DType::kInt32 || dtype == DType::kInt64) return absl::OkStatus();
  return Invalid(name, " must be int32 or int64, but is ", dtype);
}

absl::Status AddScanned(const TensorMeta& x, int axis, ShapeContext& context) {
  if (x.ranked) PROA_RETURN_IF_ERROR(NormalizeAxis(axis, x.rank()).status());
  context.AddOutput(x);
  return absl::OkStatus();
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

absl::Status CumprodShape(const CumprodAttrs& attrs, ShapeContext& context) {
  return AddScanned(context.input(CumprodAttrs::kX), attrs.dim, context);
}

absl::Status LinearScanShape(const LinearScanAttrs& attrs, ShapeContext& context) {
  using A = LinearScanAttrs;
  PROA_RETURN_IF_ERROR(CheckSameDType(context, A::kFactor, A::kTerm));
  PROA_ASSIGN_OR_RETURN(const TensorMeta out,
                        UnifyShapes(context.input(A::kTerm), context.input(A::kFactor), "factor"));
  return AddScanned(out, attrs.axis, context);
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

absl::Status RepeatInterleaveWithTensorIndexShape(const RepeatInterleaveWithTensorIndexAttrs& attrs,
                                                  ShapeContext& context) {
  using A = RepeatInterleaveWithTensorIndexAttrs;
  TensorMeta out = context.input(A::kX);
  const TensorMeta& repeats = context.input(A::kRepeats);
  PROA_RETURN_IF_ERROR(CheckIndices(repeats.dtype, "repeats"));
  if (repeats.ranked && repeats.rank() > 1) return CheckRank(context, A::kRepeats, 1);
  PROA_ASSIGN_OR_RETURN(const std::optional<int> axis, ResolveAxis(attrs.axis, out));
  if (axis) {
    if (Differ(repeats.numel(), out.dims[*axis]) && Differ(repeats.numel(), 1)) {
      return Invalid("repeats must have one count, or one for each of the ", out.dims[*axis],
                     " slices, but has ", repeats.numel());
    }
    out.dims[*axis] = attrs.output_size < 0 ? Dim::Unknown() : attrs.output_size;
  }
  context.AddOutput(out);
  return absl::OkStatus();
}

}  // namespace proa::phi
