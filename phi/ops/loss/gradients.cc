#include "proa/phi/core/status.h"
#include "proa/phi/ops/loss_rules.h"
#include "proa/phi/ops/math.h"

namespace proa::phi {

void CrossEntropyWithSoftmaxGradient(const CrossEntropyWithSoftmaxAttrs& attrs,
                                     GradientContext& context) {
  using Attrs = CrossEntropyWithSoftmaxAttrs;
  if (!context.needs(Attrs::kInput)) return;
  const Operand softmax = context.output(Attrs::kSoftmax);
  Operand total;
  if (context.has_grad(Attrs::kLoss)) {
    total = math::CrossEntropyWithSoftmaxGrad(context.input(Attrs::kLabel), softmax,
                                              context.grad(Attrs::kLoss),
                                              {.soft_label = attrs.soft_label,
                                               .use_softmax = attrs.use_softmax,
                                               .ignore_index = attrs.ignore_index,
                                               .axis = attrs.axis});
  }
  if (context.has_grad(Attrs::kSoftmax)) {
    Operand grad = context.grad(Attrs::kSoftmax);
    if (attrs.use_softmax) {
      grad = softmax * (grad - math::Sum(grad * softmax, {attrs.axis}, {.keepdim = true}));
    }
    total = total ? total + grad : grad;
  }
  context.Set(Attrs::kInput, total);
}

void HuberLossGradient(const HuberLossAttrs& attrs, GradientContext& context) {
  using Attrs = HuberLossAttrs;
  Operand grad = context.grad(Attrs::kOut) *
                 math::Clip(context.output(Attrs::kResidual), -attrs.delta, attrs.delta);
  if (context.has_grad(Attrs::kResidual)) grad = grad + context.grad(Attrs::kResidual);
  if (context.needs(Attrs::kInput)) context.Set(Attrs::kInput, -grad);
  context.Set(Attrs::kLabel, grad);
}

void BceLossGradient(const BceLossAttrs& attrs, GradientContext& context) {
  using Attrs = BceLossAttrs;
  if (!context.needs(Attrs::kInput)) return;
  constexpr double kLeastVariance = 1e-12;  // Paddle's, which keeps the slope finite at 0 and 1.
  const Operand p = context.input(Attrs::kInput);
  const Operand variance = math::Maximum(p * (1 - p), math::Like(p, kLeastVariance));
  context.Set(Attrs::kInput,
              context.grad(Attrs::kOut) * (p - context.input(Attrs::kLabel)) / variance);
}

void SigmoidCrossEntropyWithLogitsGradient(const SigmoidCrossEntropyWithLogitsAttrs& attrs,
                                           GradientContext& context) {
  using Attrs = SigmoidCrossEntropyWithLogitsAttrs;
  if (!context.needs(Attrs::kX)) return;
  const Operand x = context.input(Attrs::kX);
  const Operand label = context.input(Attrs::kLabel);
  const Operand weight = context.input(Attrs::kPosWeight);
  const Operand counted = math::NotEqual(label, math::Like(label, attrs.ignore_index));
  Operand grad = math::Where(counted, context.grad(Attrs::kOut), math::Like(x, 0));
  if (attrs.normalize) {
    const Operand count = math::Sum(counted, math::Ints(), {.dtype = x.dtype()});
    grad = grad / math::Maximum(count, math::Like(x, 1));
  }
  context.Set(Attrs::kX, grad * (weight ? 1 - label - (weight * math::Sigmoid(-x))
                                        : math::Sigmoid(x) - label));
}

void WarpctcGradient(const WarpctcAttrs& attrs, GradientContext& context) {
  using Attrs = WarpctcAttrs;
  if (context.has_grad(Attrs::kWarpctcgrad)) {
    throw Error(Unsupported("warpctc has no gradient of the second order"));
  }
  Operand grad = context.grad(Attrs::kLoss);
  if (attrs.norm_by_times) {
    const Operand steps = math::Cast(context.input(Attrs::kLogitsLength), {.dtype = grad.dtype()});
    grad = grad / math::Unsqueeze(math::Maximum(steps, math::Like(steps, 1)), {1});
  }
  context.Set(Attrs::kLogits, context.output(Attrs::kWarpctcgrad) * grad);
}

void WarprnntGradient(const WarprnntAttrs& attrs, GradientContext& context) {
  using Attrs = WarprnntAttrs;
  if (context.has_grad(Attrs::kWarprnntgrad)) {
    throw Error(Unsupported("warprnnt has no gradient of the second order"));
  }
  context.Set(Attrs::kInput, context.output(Attrs::kWarprnntgrad) *
                                 math::Unsqueeze(context.grad(Attrs::kLoss), {1, 2, 3}));
}

}  // namespace proa::phi
