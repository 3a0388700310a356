#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/norm/batch_norm.h"
#include "proa/phi/ops/norm_rules.h"
#include "proa/phi/ops/support/adjoint.h"

namespace proa::phi {
namespace {

using adjoint::Accumulate;
using adjoint::Seed;
using adjoint::SetIfPresent;
using batch_norm::UsesRunningStatistics;

// An absent scale is 1.
Operand Scaled(const Operand& x, const Operand& scale) { return scale ? x * scale : x; }

// x, normalized along some axes by its own statistics or by fixed ones.
struct Normalized {
  static Normalized Along(const Operand& x, std::vector<int64_t> axes, double epsilon) {
    Normalized n{.axes = std::move(axes)};
    const Operand centered = x - n.Mean(x);
    n.inverse = math::Rsqrt(n.Mean(centered * centered) + epsilon);
    n.value = centered * n.inverse;
    return n;
  }

  bool fixed() const { return axes.empty(); }
  Operand Mean(const Operand& v) const { return math::Mean(v, axes, {.keepdim = true}); }
  // The Jacobian of `value`, which is symmetric, times v.
  Operand Jacobian(const Operand& v) const {
    return inverse * (fixed() ? v : v - Mean(v) - value * Mean(v * value));
  }

  Operand value;
  Operand inverse;            // Of the deviation.
  std::vector<int64_t> axes;  // None if the statistics are fixed.
};

// The operands of a norm's gradient op, all of which broadcast against x. Only out_grad is sure to
// be present.
struct NormOperands {
  Operand scale, out_grad, x_seed, scale_seed, bias_seed;
};

// Each has x's shape, or is absent if it is 0.
struct NormGradients {
  Operand x, scale, out_grad;
};

NormGradients DifferentiateNormGrad(const Normalized& n, const NormOperands& in) {
  NormGradients result;
  if (in.x_seed) {
    const Operand moved = n.Jacobian(in.x_seed);
    result.out_grad = Scaled(moved, in.scale);
    result.scale = moved * in.out_grad;
    if (!n.fixed()) {
      const Operand scaled = Scaled(in.out_grad, in.scale);
      const Operand x_grad = n.Jacobian(scaled);
      result.x =
          -n.inverse * (n.value * n.Mean(in.x_seed * x_grad) + moved * n.Mean(scaled * n.value) +
                        x_grad * n.Mean(in.x_seed * n.value));
    }
  }
  if (in.scale_seed) {
    Accumulate(result.x, n.Jacobian(in.scale_seed * in.out_grad));
    Accumulate(result.out_grad, in.scale_seed * n.value);
  }
  if (in.bias_seed) {
    if (!result.out_grad) result.out_grad = math::FullLike(in.out_grad, 0);
    result.out_grad = result.out_grad + in.bias_seed;
  }
  return result;
}

// Emits an op whose outputs are the gradients of `targets`. The statistics count as constants.
void SetFromGradOp(const Op& op, const std::array<int, 3>& targets, int mean,
                   GradientContext& context) {
  if (!context.has_grad(0)) return;
  OutputSet wanted = 0;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (context.count(targets[i]) > 0 && context.needs(targets[i])) wanted |= 1U << i;
  }
  if (wanted == 0) return;
  const OperandLists inputs = {context.inputs(targets[0]), context.inputs(targets[1]),
                               context.outputs(mean), context.outputs(mean + 1), context.grads(0)};
  const OperandLists gradients = context.emitter().Emit(op, inputs, wanted);
  for (size_t i = 0; i < targets.size(); ++i) {
    if (((wanted >> i) & 1U) != 0) context.Set(targets[i], gradients[i][0]);
  }
}

}  // namespace

void BatchNormGradient(const BatchNormAttrs& attrs, GradientContext& context) {
  using A = BatchNormAttrs;
  const BatchNormGradAttrs op{.epsilon = attrs.epsilon,
                              .data_format = attrs.data_format,
                              .use_global_stats = UsesRunningStatistics(attrs)};
  SetFromGradOp(op, {A::kX, A::kScale, A::kBias}, A::kSavedMean, context);
}

void LayerNormGradient(const LayerNormAttrs& attrs, GradientContext& context) {
  using A = LayerNormAttrs;
  SetFromGradOp(
      LayerNormGradAttrs{.epsilon = attrs.epsilon, .begin_norm_axis = attrs.begin_norm_axis},
      {A::kX, A::kScale, A::kBias}, A::kMean, context);
}

void BatchNormGradGradient(const BatchNormGradAttrs& attrs, GradientContext& context) {
  using A = BatchNormGradAttrs;
  const Operand x = context.input(A::kX);
  std::vector<int64_t> axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  const bool channels_last = attrs.data_format.ends_with('C');
  axes.erase(channels_last ? axes.end() - 1 : axes.begin() + 1);
  const auto spread = [&](const Operand& v) { return v ? math::Unsqueeze(v, axes) : v; };
  Normalized normalized;
  if (attrs.use_global_stats) {
    normalized.inverse = spread(context.input(A::kSavedVariance));
    normalized.value = (x - spread(context.input(A::kSavedMean))) * normalized.inverse;
  } else {
    normalized = Normalized::Along(x, axes, attrs.epsilon);
  }
  const Operand scale = context.input(A::kScale);
  NormGradients result = DifferentiateNormGrad(
      normalized, {spread(scale), context.input(A::kOutGrad), Seed(context, A::kXGrad),
                   spread(Seed(context, A::kScaleGrad)), spread(Seed(context, A::kBiasGrad))});
  // With one value for each channel, x_grad is out_grad. The other results are zeros already.
  const auto may_be_one = [&](int64_t axis) {
    const Dim dim = x.meta().dim(static_cast<int>(axis));
    return !dim.is_number() || dim.number() == 1;
  };
  if (!attrs.use_global_stats && result.out_grad && std::ranges::all_of(axes, may_be_one)) {
    const Operand passes = math::Equal(math::Numel(x), math::Numel(context.input(A::kSavedMean)));
    const Operand seed = Seed(context, A::kXGrad);
    result.out_grad = math::Where(passes, seed ? seed : math::Like(x, 0), result.out_grad);
  }
  SetIfPresent(context, A::kX, result.x);
  SetIfPresent(context, A::kOutGrad, result.out_grad);
  if (scale && result.scale) context.Set(A::kScale, math::Sum(result.scale, axes));
}

void LayerNormGradGradient(const LayerNormGradAttrs& attrs, GradientContext& context) {
  using A = LayerNormGradAttrs;
  const auto flat = [&](const Operand& v) {
    return v ? math::Flatten(v, {.start_axis = attrs.begin_norm_axis, .stop_axis = -1}) : v;
  };
  const Operand scale = context.input(A::kScale);
  const NormGradients result = DifferentiateNormGrad(
      Normalized::Along(flat(context.input(A::kX)), {-1}, attrs.epsilon),
      {scale, flat(context.input(A::kOutGrad)), flat(Seed(context, A::kXGrad)),
       Seed(context, A::kScaleGrad), Seed(context, A::kBiasGrad)});
  if (result.x) context.Set(A::kX, math::Reshape(result.x, context.shape(A::kX)));
  if (result.out_grad) {
    context.Set(A::kOutGrad, math::Reshape(result.out_grad, context.shape(A::kOutGrad)));
  }
  if (scale && result.scale) {
    context.Set(A::kScale, math::SumTo(result.scale, context.shape(A::kScale)));
  }
}

}  // namespace proa::phi
