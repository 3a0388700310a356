#include "proa/phi/ops/math.h"
#include "proa/phi/ops/resample_rules.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {

void Pool2dGradient(const Pool2dAttrs& attrs, GradientContext& context) {
  const Op backward = OrThrow(Op(attrs).As(Pool2dGradAttrs::Def()));
  context.Set(0, math::Pool2dGrad(context.input(0), context.grad(0),
                                  context.inputs(Pool2dAttrs::kKernelSize),
                                  backward.as<Pool2dGradAttrs>()));
}

void NearestInterpGradient(const NearestInterpAttrs& attrs, GradientContext& context) {
  using A = NearestInterpAttrs;
  const Op backward = OrThrow(Op(attrs).As(NearestInterpGradAttrs::Def()));
  context.Set(
      A::kX, math::NearestInterpGrad(context.input(A::kX), context.input(A::kOutSize),
                                     context.inputs(A::kSizeTensor), context.input(A::kScaleTensor),
                                     context.grad(0), backward.as<NearestInterpGradAttrs>()));
}

void ResizeAxisGradient(const ResizeAxisAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(0);
  const Operand shape = math::Joined(context.emitter(), context.shape(0));
  const int axis = math::AxisOf(grad, attrs.axis);
  ResizeAxisAttrs back = attrs;
  back.transposed = !attrs.transposed;
  context.Set(0,
              math::ResizeAxis(grad, math::Slice(shape, {axis}, {axis + 1}, {.axes = {0}}), back));
}

}  // namespace proa::phi
