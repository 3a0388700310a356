#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/complex_ops.h"
#include "proa/phi/ops/support/shape_checks.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {

absl::Status RealShape(const RealAttrs& attrs, ShapeContext& context) {
  return AddOutput(PartsOf(context.input(0)), context);
}

absl::Status ImagShape(const ImagAttrs& attrs, ShapeContext& context) {
  return AddOutput(PartsOf(context.input(0)), context);
}

absl::Status ComplexShape(const ComplexAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, ComplexAttrs::kImag, ComplexAttrs::kReal));
  PROA_ASSIGN_OR_RETURN(const TensorMeta both, Broadcast(context.input(0), context.input(1)));
  return AddOutput(Complexified(both), context);
}

absl::Status AngleShape(const AngleAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(0);
  return IsComplex(x.dtype) ? AddOutput(PartsOf(x), context) : SameAsInput(context);
}

absl::Status AsRealShape(const AsRealAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out, PartsOf(context.input(0)));
  if (out.ranked) out.dims.push_back(2);
  return AddPlain(out, context);
}

absl::Status AsComplexShape(const AsComplexAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(TensorMeta out, Complexified(context.input(0)));
  if (const DType dtype = context.input(0).dtype; SizeOf(out.dtype) != 2 * SizeOf(dtype))
    return Invalid("the input must be float32 or float64, but is ", dtype);
  if (out.ranked) {
    if (out.rank() == 0 || Differ(out.dims.back(), 2)) {
      return Invalid("the last dim of input 'x' must be 2, but its shape is ", out.ShapeString());
    }
    out.dims.pop_back();
  }
  return AddPlain(out, context);
}

}  // namespace proa::phi
