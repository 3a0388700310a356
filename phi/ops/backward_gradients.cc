// Second derivatives. A gradient op is linear in out_grad, so that input's gradient is the forward
// op's linear part. Names that end in _seed are the gradients of a gradient op's outputs.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "proa/phi/ops/backward_rules.h"
#include "proa/phi/ops/math.h"

namespace proa::phi {
namespace {

// The attributes that another op shares with these.
template <typename To>
To Shared(const Op& op) {
  return OrThrow(op.As(To::Def())).template as<To>();
}

// Absent if the output got no gradient.
Operand Seed(const GradientContext& context, int output) {
  return context.has_grad(output) ? context.grad(output) : Operand();
}

// An absent sum is 0.
void Accumulate(Operand& sum, const Operand& term) { sum = sum ? sum + term : term; }

// An absent scale is 1.
Operand Scaled(const Operand& x, const Operand& scale) { return scale ? x * scale : x; }

void SetIfPresent(GradientContext& context, int input, const Operand& gradient) {
  if (gradient) context.Set(input, gradient);
}

// For both convolutions, which are linear in the image and in the filter.
template <typename Forward, typename Backward>
void ConvolutionGradient(GradientContext& context, Forward forward, Backward backward) {
  using A = Conv2dGradAttrs;
  const Operand x = context.input(A::kInput);
  const Operand filter = context.input(A::kFilter);
  const Operand x_seed = Seed(context, A::kInputGrad);
  const Operand filter_seed = Seed(context, A::kFilterGrad);
  if (filter_seed && context.needs(A::kInput)) {
    const auto [gradient, unwanted] = backward(x, filter_seed, 1U << A::kInputGrad);
    context.Set(A::kInput, gradient);
  }
  if (x_seed && context.needs(A::kFilter)) {
    const auto [unwanted, gradient] = backward(x_seed, filter, 1U << A::kFilterGrad);
    context.Set(A::kFilter, gradient);
  }
  if (!context.needs(A::kOutGrad)) return;
  Operand sum;
  if (x_seed) Accumulate(sum, forward(x_seed, filter));
  if (filter_seed) Accumulate(sum, forward(x, filter_seed));
  SetIfPresent(context, A::kOutGrad, sum);
}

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

Operand GeluCurvature(const Operand& x, bool approximate) {
  constexpr double kDensity = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  constexpr double kCubic = 0.044715;
  const Operand square = x * x;
  if (!approximate) return math::Exp(square * -0.5) * (2 - square) * kDensity;
  const Operand tanh = math::Tanh(x * (square * kCubic + 1) * (2 * kDensity));
  const Operand slope = (square * (3 * kCubic) + 1) * (2 * kDensity);
  return (1 - tanh * tanh) * (slope + square * (6 * kCubic * kDensity) - x * tanh * slope * slope);
}

}  // namespace

void Conv2dGradGradient(const Conv2dGradAttrs& attrs, GradientContext& context) {
  const Operand out_grad = context.input(Conv2dGradAttrs::kOutGrad);
  ConvolutionGradient(
      context,
      [&](const Operand& x, const Operand& filter) {
        return math::Conv2d(x, filter, Shared<Conv2dAttrs>(attrs));
      },
      [&](const Operand& x, const Operand& filter, OutputSet wanted) {
        return math::Conv2dGradAll(x, filter, out_grad, attrs, wanted);
      });
}

void Conv2dTransposeGradGradient(const Conv2dTransposeGradAttrs& attrs, GradientContext& context) {
  const Operand out_grad = context.input(Conv2dTransposeGradAttrs::kOutGrad);
  const math::Ints size = context.inputs(Conv2dTransposeGradAttrs::kOutputSize);
  ConvolutionGradient(
      context,
      [&](const Operand& x, const Operand& filter) {
        return math::Conv2dTranspose(x, filter, size, Shared<Conv2dTransposeAttrs>(attrs));
      },
      [&](const Operand& x, const Operand& filter, OutputSet wanted) {
        return math::Conv2dTransposeGradAll(x, filter, out_grad, size, attrs, wanted);
      });
}

void Pool2dGradGradient(const Pool2dGradAttrs& attrs, GradientContext& context) {
  using A = Pool2dGradAttrs;
  if (!context.needs(A::kOutGrad)) return;
  context.Set(A::kOutGrad, math::Pool2dDoubleGrad(context.input(A::kX), context.grad(A::kXGrad),
                                                  context.inputs(A::kKernelSize),
                                                  Shared<Pool2dDoubleGradAttrs>(attrs)));
}

void Pool2dDoubleGradGradient(const Pool2dDoubleGradAttrs& attrs, GradientContext& context) {
  using A = Pool2dDoubleGradAttrs;
  if (!context.needs(A::kXGradGrad)) return;
  context.Set(A::kXGradGrad,
              math::Pool2dGrad(context.input(A::kX), context.grad(A::kOutGradGrad),
                               context.inputs(A::kKernelSize), Shared<Pool2dGradAttrs>(attrs)));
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

void SoftmaxGradGradient(const SoftmaxGradAttrs& attrs, GradientContext& context) {
  using A = SoftmaxGradAttrs;
  const Operand out = context.input(A::kOut);
  const Operand seed = context.grad(A::kXGrad);
  if (context.needs(A::kOutGrad)) context.Set(A::kOutGrad, math::SoftmaxGrad(out, seed, attrs));
  if (!context.needs(A::kOut)) return;
  const auto average = [&](const Operand& v) {
    return math::Sum(v * out, {attrs.axis}, {.keepdim = true});
  };
  const Operand out_grad = context.input(A::kOutGrad);
  context.Set(A::kOut, seed * (out_grad - average(out_grad)) - out_grad * average(seed));
}

void ReluGradGradient(const ReluGradAttrs& /*attrs*/, GradientContext& context) {
  using A = ReluGradAttrs;
  if (!context.needs(A::kOutGrad)) return;
  context.Set(A::kOutGrad, math::ReluGrad(context.input(A::kOut), context.grad(A::kXGrad)));
}

void GeluGradGradient(const GeluGradAttrs& attrs, GradientContext& context) {
  using A = GeluGradAttrs;
  const Operand x = context.input(A::kX);
  const Operand seed = context.grad(A::kXGrad);
  if (context.needs(A::kOutGrad)) context.Set(A::kOutGrad, math::GeluGrad(x, seed, attrs));
  if (!context.needs(A::kX)) return;
  context.Set(A::kX, seed * context.input(A::kOutGrad) * GeluCurvature(x, attrs.approximate));
}

void EmbeddingGradGradient(const EmbeddingGradAttrs& attrs, GradientContext& context) {
  using A = EmbeddingGradAttrs;
  if (!context.needs(A::kOutGrad)) return;
  context.Set(A::kOutGrad, math::Embedding(context.input(A::kX), context.grad(A::kWeightGrad),
                                           {.padding_idx = attrs.padding_idx}));
}

void NearestInterpGradGradient(const NearestInterpGradAttrs& attrs, GradientContext& context) {
  using A = NearestInterpGradAttrs;
  if (!context.needs(A::kOutGrad)) return;
  context.Set(A::kOutGrad,
              math::NearestInterp(context.grad(A::kXGrad), context.input(A::kOutSize),
                                  context.inputs(A::kSizeTensor), context.input(A::kScaleTensor),
                                  Shared<NearestInterpAttrs>(attrs)));
}

}  // namespace proa::phi
