#include "proa/phi/ops/math.h"
#include "proa/phi/ops/pool_rules.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/composite_images.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using adjoint::SharedAttrs;

// For a pooling whose second output has the place of each maximum in its channel.
void SendToMaxima(GradientContext& context) {
  const Operand grad = context.grad(0);
  const auto rows = [](const Operand& x) { return composite::MergeAxes(x, 2, -1); };
  const Operand zeros = math::Fill(context.emitter(), context.shape(0), 0, grad.dtype());
  const Operand sums = math::PutAlongAxis(rows(zeros), rows(context.output(1)), rows(grad),
                                          {.axis = 2, .reduce = "add"});
  context.Set(0, math::Reshape(sums, context.shape(0)));
}

}  // namespace

void Pool2dGradient(const Pool2dAttrs& attrs, GradientContext& context) {
  const Op backward = OrThrow(Op(attrs).As(Pool2dGradAttrs::Def()));
  context.Set(0, math::Pool2dGrad(context.input(0), context.grad(0),
                                  context.inputs(Pool2dAttrs::kKernelSize),
                                  backward.as<Pool2dGradAttrs>()));
}

void Pool2dGradGradient(const Pool2dGradAttrs& attrs, GradientContext& context) {
  using A = Pool2dGradAttrs;
  if (!context.needs(A::kOutGrad)) return;
  context.Set(A::kOutGrad, math::Pool2dDoubleGrad(context.input(A::kX), context.grad(A::kXGrad),
                                                  context.inputs(A::kKernelSize),
                                                  SharedAttrs<Pool2dDoubleGradAttrs>(attrs)));
}

void Pool2dDoubleGradGradient(const Pool2dDoubleGradAttrs& attrs, GradientContext& context) {
  using A = Pool2dDoubleGradAttrs;
  if (!context.needs(A::kXGradGrad)) return;
  context.Set(A::kXGradGrad, math::Pool2dGrad(context.input(A::kX), context.grad(A::kOutGradGrad),
                                              context.inputs(A::kKernelSize),
                                              SharedAttrs<Pool2dGradAttrs>(attrs)));
}

void FractionalMaxPool2dGradient(const FractionalMaxPool2dAttrs& attrs, GradientContext& context) {
  SendToMaxima(context);
}

void FractionalMaxPool3dGradient(const FractionalMaxPool3dAttrs& attrs, GradientContext& context) {
  SendToMaxima(context);
}

}  // namespace proa::phi
