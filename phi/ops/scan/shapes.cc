#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/scan_ops.h"
#include "proa/phi/ops/support/axes.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_checks.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

absl::Status AddScanned(const TensorMeta& x, int axis, ShapeContext& context) {
  if (x.ranked) PROA_RETURN_IF_ERROR(NormalizeAxis(axis, x.rank()).status());
  context.AddOutput(x);
  return absl::OkStatus();
}

absl::Status AddRunningExtreme(int axis, DType index_dtype, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckIndices(index_dtype, "dtype"));
  TensorMeta x = context.input(0);
  PROA_RETURN_IF_ERROR(AddScanned(x, axis, context));
  x.dtype = index_dtype;
  return AddOutput(std::move(x), context);
}

}  // namespace

absl::Status CumsumShape(const CumsumAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(CumsumAttrs::kX);
  TensorMeta out = attrs.flatten ? TensorMeta(x.dtype, {x.numel()}) : x;
  const Dim axis = context.scalar(CumsumAttrs::kAxis);
  if (out.ranked) PROA_RETURN_IF_ERROR(DistinctAxes({axis}, out.rank()).status());
  return AddOutput(std::move(out), context);
}

absl::Status CumprodShape(const CumprodAttrs& attrs, ShapeContext& context) {
  return AddScanned(context.input(CumprodAttrs::kX), attrs.dim, context);
}

absl::Status CummaxShape(const CummaxAttrs& attrs, ShapeContext& context) {
  return AddRunningExtreme(attrs.axis, attrs.dtype, context);
}

absl::Status CumminShape(const CumminAttrs& attrs, ShapeContext& context) {
  return AddRunningExtreme(attrs.axis, attrs.dtype, context);
}

absl::Status LogcumsumexpShape(const LogcumsumexpAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(LogcumsumexpAttrs::kX);
  return AddScanned(attrs.flatten ? TensorMeta(x.dtype, {x.numel()}) : x, attrs.axis, context);
}

absl::Status LinearScanShape(const LinearScanAttrs& attrs, ShapeContext& context) {
  using A = LinearScanAttrs;
  PROA_RETURN_IF_ERROR(CheckSameDType(context, A::kFactor, A::kTerm));
  PROA_ASSIGN_OR_RETURN(const TensorMeta out,
                        UnifyShapes(context.input(A::kTerm), context.input(A::kFactor), "factor"));
  return AddScanned(out, attrs.axis, context);
}

}  // namespace proa::phi
