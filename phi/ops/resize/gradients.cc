#include "proa/phi/ops/math.h"
#include "proa/phi/ops/resize_rules.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using adjoint::SharedAttrs;

}  // namespace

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

void NearestInterpGradGradient(const NearestInterpGradAttrs& attrs, GradientContext& context) {
  using A = NearestInterpGradAttrs;
  if (!context.needs(A::kOutGrad)) return;
  context.Set(A::kOutGrad,
              math::NearestInterp(context.grad(A::kXGrad), context.input(A::kOutSize),
                                  context.inputs(A::kSizeTensor), context.input(A::kScaleTensor),
                                  SharedAttrs<NearestInterpAttrs>(attrs)));
}

}  // namespace proa::phi
