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

OperandLists DecomposeCrossEntropyWithSoftmaxGrad(const CrossEntropyWithSoftmaxGradAttrs& attrs,
                                                  absl::Span<const OperandList> inputs) {
  using Attrs = CrossEntropyWithSoftmaxGradAttrs;
  const Operand softmax = math::First(inputs[Attrs::kSoftmax]);
  const Operand one = math::Like(softmax, 1);
  Operand target = math::First(inputs[Attrs::kLabel]);
  Operand grad = math::First(inputs[Attrs::kLossGrad]);
  if (!attrs.soft_label) {
    const Operand label = math::Cast(target, {.dtype = DType::kInt64});
    const Operand ignored = math::Equal(label, math::Like(label, attrs.ignore_index));
    const Operand zero = math::Like(softmax, 0);
    grad = math::Where(ignored, zero, grad);
    target = math::PutAlongAxis(math::FullLike(softmax, 0),
                                math::Where(ignored, math::Like(label, 0), label),
                                math::Where(ignored, zero, one), {.axis = attrs.axis});
  }
  if (attrs.use_softmax) return {{grad * (softmax - target)}};
  return {{-grad * target / math::Where(math::LogicalNot(target), one, softmax)}};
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

}  // namespace proa::phi
