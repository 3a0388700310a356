#include "proa/phi/ops/math.h"
#include "proa/phi/ops/reduce/average.h"
#include "proa/phi/ops/reduce/logsumexp.h"
#include "proa/phi/ops/reduce_rules.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using average::Averaged;

constexpr int kAxis = 1;

// A tensor of the output's shape, made to broadcast against the input.
Operand Aligned(const Operand& reduced, bool keepdim, const GradientContext& context) {
  if (keepdim || reduced.meta().has_rank(0)) return reduced;
  const OperandList axes = context.inputs(kAxis);
  if (axes.size() == 1 && axes[0].meta().numel() == 1) return math::Unsqueeze(reduced, axes);
  // Unsqueeze inserts in turn, so it needs them counted from the front, and in order.
  const TensorMeta x = context.meta(0);
  const Operand given = math::Joined(context.emitter(), axes);
  const Operand rank = x.ranked ? math::Like(given, x.rank())
                                : math::Shape64(math::Joined(context.emitter(), context.shape(0)));
  return math::Unsqueeze(reduced, math::Argsort(math::Where(given < 0, given + rank, given)));
}

// Equal extremes share the gradient evenly.
void ExtremeGradient(bool keepdim, GradientContext& context) {
  const Operand x = context.input(0);
  const Operand is_extreme = math::Equal(x, Aligned(context.output(0), keepdim, context));
  const Operand mask = math::Cast(is_extreme, {.dtype = x.dtype()});
  const Operand ties = math::Sum(mask, context.inputs(kAxis), {.keepdim = keepdim});
  context.Set(0, mask * Aligned(context.grad(0) / ties, keepdim, context));
}

}  // namespace

void SumGradient(const SumAttrs& attrs, GradientContext& context) {
  const DType dtype = context.meta(0).dtype;
  Operand grad = context.grad(0);
  if (grad.dtype() != dtype) grad = math::Cast(grad, {.dtype = dtype});
  context.Set(0, math::Expand(Aligned(grad, attrs.keepdim, context), context.shape(0)));
}

void SumToGradient(const SumToAttrs& attrs, GradientContext& context) {
  context.Set(SumToAttrs::kX,
              math::Expand(context.grad(SumToAttrs::kOut), context.shape(SumToAttrs::kX)));
}

void MeanGradient(const MeanAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(0);
  const Operand each = Averaged(grad, context.meta(0).numel(), [&] { return context.shape(0); });
  context.Set(0, math::Expand(Aligned(each, attrs.keepdim, context), context.shape(0)));
}

void ProdGradient(const ProdAttrs& attrs, GradientContext& context) {
  const math::Ints axes = attrs.reduce_all ? math::Ints() : context.inputs(ProdAttrs::kAxis);
  const auto factors = adjoint::Factors::Of(context.input(ProdAttrs::kX));
  const adjoint::Factors product{math::Prod(factors.nonzero, axes, {.keepdim = true}),
                                 math::Sum(factors.zeros, axes, {.keepdim = true})};
  const Operand grad = math::Reshape(context.grad(ProdAttrs::kOut), math::Shape64(product.nonzero));
  const Operand others = product.Without(factors);
  context.Set(ProdAttrs::kX, grad * (IsComplex(others.dtype()) ? math::Conj(others) : others));
}

// Differentiating the decomposition would hand the rounding error of the whole sum to the greatest
// element, through the shift.
void LogsumexpGradient(const LogsumexpAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(0);
  if (x.meta().numel() == 0) return context.Set(0, x);
  const std::vector<int64_t> axes = logsumexp::Axes(attrs);
  const Operand terms = math::Exp(x - logsumexp::Shift(x, axes));
  const Operand total = math::Sum(terms, axes, {.keepdim = true});
  context.Set(0, terms * (math::Reshape(context.grad(0), math::Shape64(total)) / total));
}

void MaxGradient(const MaxAttrs& attrs, GradientContext& context) {
  ExtremeGradient(attrs.keepdim, context);
}

void MinGradient(const MinAttrs& attrs, GradientContext& context) {
  ExtremeGradient(attrs.keepdim, context);
}

}  // namespace proa::phi
