#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_values.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {

absl::Status AddNShape(const AddNAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, AddNAttrs::kInputs, AddNAttrs::kInputs));
  TensorMeta out = context.input(AddNAttrs::kInputs);
  for (const TensorInfo& term : context.list(AddNAttrs::kInputs)) {
    PROA_ASSIGN_OR_RETURN(out, UnifyShapes(out, term.meta, "inputs"));
  }
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status CastShape(const CastAttrs& attrs, ShapeContext& context) {
  TensorInfo out = context.list(CastAttrs::kX).front();
  if (out.contents) {
    for (Dim& element : *out.contents) element = CastElement(element, out.meta.dtype, attrs.dtype);
  }
  out.meta.dtype = attrs.dtype;
  context.AddOutput(std::move(out.meta), std::move(out.contents));
  return absl::OkStatus();
}

absl::Status AbsShape(const AbsAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(AbsAttrs::kX);
  if (out.dtype == DType::kComplex64) out.dtype = DType::kFloat32;
  if (out.dtype == DType::kComplex128) out.dtype = DType::kFloat64;
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status PolygammaShape(const PolygammaAttrs& attrs, ShapeContext& context) {
  constexpr int kMostWithFiniteFactorial = 170;
  if (attrs.n < 1 || attrs.n > kMostWithFiniteFactorial) {
    return Invalid("n must be from 1 to ", kMostWithFiniteFactorial, ", but is ", attrs.n);
  }
  return SameAsInput(context);
}

}  // namespace proa::phi
