#include "absl/functional/function_ref.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/reduce_rules.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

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

Operand ElementCount(Emitter& emitter, const math::Ints& shape) {
  return math::Prod(math::Cast(math::Joined(emitter, shape), {.dtype = DType::kFloat64}), {});
}

// `out` over the number of elements that each of its own stands for.
Operand Averaged(const Operand& out, Dim total, absl::FunctionRef<math::Ints()> shape) {
  const Dim count = total / out.meta().numel();
  if (count.is_number()) return out / static_cast<double>(count.number());
  const Operand ratio =
      ElementCount(out.emitter(), shape()) / ElementCount(out.emitter(), math::SizesOf(out));
  return out / math::Cast(ratio, {.dtype = out.dtype()});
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

void MeanGradient(const MeanAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(0);
  const Operand each = Averaged(grad, context.meta(0).numel(), [&] { return context.shape(0); });
  context.Set(0, math::Expand(Aligned(each, attrs.keepdim, context), context.shape(0)));
}

void MaxGradient(const MaxAttrs& attrs, GradientContext& context) {
  ExtremeGradient(attrs.keepdim, context);
}

void MinGradient(const MinAttrs& attrs, GradientContext& context) {
  ExtremeGradient(attrs.keepdim, context);
}

OperandLists DecomposeMean(const MeanAttrs& attrs, absl::Span<const OperandList> inputs) {
  const Operand& x = inputs[0][0];
  if (!IsFloat(x.dtype()))
    throw Error(Unsupported("only the mean of floats is decomposed, not of ", x.dtype()));
  const Operand sum = math::Sum(x, inputs[kAxis], {.keepdim = attrs.keepdim});
  return {{Averaged(sum, x.meta().numel(), [&] { return math::SizesOf(x); })}};
}

}  // namespace proa::phi
