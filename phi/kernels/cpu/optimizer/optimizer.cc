// Each update loads a vector before it stores it, so an output may be its input's buffer.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/optimizer/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/op_views/update_op.h"
#include "proa/phi/ops/optimizer_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/optimizer/optimizer.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// One task's part of the operands.
struct Part {
  // Null where the data is.
  float* of(const TensorView& tensor) const {
    return tensor.data == nullptr ? nullptr : tensor.as<float>() + begin;
  }
  const float* in(int input) const { return of(args.inputs[input]); }
  float* out(int output) const { return of(args.outputs[output]); }

  const KernelArgs& args;
  int64_t begin;
  int64_t count;
};

// Calls body(part, task). State that decays toward 0 would otherwise pass through the denormals.
template <typename Body>
HWY_INLINE void ForEachPart(const KernelArgs& args, int64_t work_per_element, Body body) {
  const FlushDenormals flush;
  args.team.ParallelFor(args.inputs[0].numel(), GrainFor(work_per_element),
                        [&](int64_t begin, int64_t end, int task)
                            HWY_ATTR { body(Part{args, begin, end - begin}, task); });
}

HWY_INLINE Floats Rounded(double value) { return Splat(static_cast<float>(value)); }

HWY_INLINE double SumOfSquares(const float* x, int64_t count) {
  return Sum(count, [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats v = lanes.Load(x + i);
    return hn::Mul(v, v);
  });
}

// One term from each task, added in a fixed order.
struct Total {
  double value() const { return std::accumulate(terms.begin(), terms.end(), 0.0); }

  std::array<double, kMaxThreads> terms{};
};

void SgdStep(const KernelArgs& args, double rate) {
  using A = SgdAttrs;
  ForEachPart(args, 3, [&](const Part& part, int) HWY_ATTR {
    const float* param = part.in(A::kParam);
    const float* grad = part.in(A::kGrad);
    float* out = part.out(A::kParamOut);
    const Floats step = Rounded(rate);
    ForEachVector(part.count, [=](int64_t i, auto lanes) HWY_ATTR {
      lanes.Store(hn::NegMulAdd(step, lanes.Load(grad + i), lanes.Load(param + i)), out + i);
    });
  });
}

void MomentumStep(const MomentumAttrs& attrs, const KernelArgs& args, double rate) {
  using A = MomentumAttrs;
  ForEachPart(args, 5, [&](const Part& part, int) HWY_ATTR {
    const float* param = part.in(A::kParam);
    const float* grad = part.in(A::kGrad);
    const float* velocity = part.in(A::kVelocity);
    float* param_out = part.out(A::kParamOut);
    float* velocity_out = part.out(A::kVelocityOut);
    const bool decays = !attrs.regularization_method.empty();
    const bool nesterov = attrs.use_nesterov;
    const Floats decay = Rounded(attrs.regularization_coeff);
    const Floats rescale = Rounded(attrs.rescale_grad);
    const Floats mu = Rounded(attrs.mu);
    const Floats step = Rounded(rate);
    ForEachVector(part.count, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats p = lanes.Load(param + i);
      Floats g = hn::Mul(rescale, lanes.Load(grad + i));
      if (decays) g = hn::MulAdd(decay, p, g);
      const Floats v = hn::MulAdd(mu, lanes.Load(velocity + i), g);
      lanes.Store(v, velocity_out + i);
      lanes.Store(hn::NegMulAdd(step, nesterov ? hn::MulAdd(mu, v, g) : v, p), param_out + i);
    });
  });
}

void RmspropStep(const RmspropAttrs& attrs, const KernelArgs& args, double rate) {
  using A = RmspropAttrs;
  ForEachPart(args, 8, [&](const Part& part, int) HWY_ATTR {
    const float* param = part.in(A::kParam);
    const float* grad = part.in(A::kGrad);
    const float* squares = part.in(A::kMeanSquare);
    const float* steps = part.in(A::kMoment);
    const float* means = attrs.centered ? part.in(A::kMeanGrad) : nullptr;
    float* param_out = part.out(A::kParamOut);
    float* squares_out = part.out(A::kMeanSquareOut);
    float* steps_out = part.out(A::kMomentOut);
    float* means_out = part.out(A::kMeanGradOut);
    const Floats kept = Rounded(attrs.decay);
    const Floats taken = Rounded(1 - attrs.decay);
    const Floats epsilon = Rounded(attrs.epsilon);
    const Floats momentum = Rounded(attrs.momentum);
    const Floats factor = Rounded(rate);
    ForEachVector(part.count, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats g = lanes.Load(grad + i);
      Floats variance = hn::MulAdd(kept, lanes.Load(squares + i), hn::Mul(hn::Mul(taken, g), g));
      lanes.Store(variance, squares_out + i);
      if (means != nullptr) {
        const Floats mean = hn::MulAdd(kept, lanes.Load(means + i), hn::Mul(taken, g));
        if (means_out != nullptr) lanes.Store(mean, means_out + i);
        variance = hn::NegMulAdd(mean, mean, variance);
      }
      const Floats scaled = hn::Div(hn::Mul(factor, g), hn::Sqrt(hn::Add(variance, epsilon)));
      const Floats step = hn::MulAdd(momentum, lanes.Load(steps + i), scaled);
      lanes.Store(step, steps_out + i);
      lanes.Store(hn::Sub(lanes.Load(param + i), step), param_out + i);
    });
  });
}

// The moments of a part.
class Moments {
 public:
  Moments(const AdamUpdate& op, const Part& part)
      : grad_(part.of(op.grad)),
        first_(part.of(op.moment1.in)),
        second_(part.of(op.moment2.in)),
        largest_(part.of(op.moment2_max.in)),
        first_out_(part.of(op.moment1.out)),
        second_out_(part.of(op.moment2.out)),
        largest_out_(part.of(op.moment2_max.out)),
        beta1_(static_cast<float>(op.beta1)),
        beta2_(static_cast<float>(op.beta2)) {
    const double root = std::sqrt(1.0 - *op.beta2_pow.in.as<const float>());
    correction_ = static_cast<float>(root / (1.0 - *op.beta1_pow.in.as<const float>()));
    epsilon_ = static_cast<float>(op.epsilon * root);
  }

  // Stores the new moments, and gives their direction.
  template <typename Lanes>
  HWY_INLINE Floats Update(int64_t i, Lanes lanes) const {
    const Floats g = lanes.Load(grad_ + i);
    const Floats first =
        hn::MulAdd(Splat(beta1_), lanes.Load(first_ + i), hn::Mul(Splat(1 - beta1_), g));
    const Floats second = hn::MulAdd(Splat(beta2_), lanes.Load(second_ + i),
                                     hn::Mul(hn::Mul(Splat(1 - beta2_), g), g));
    lanes.Store(first, first_out_ + i);
    lanes.Store(second, second_out_ + i);
    if (largest_ == nullptr) return Direction(first, second);
    const Floats before = lanes.Load(largest_ + i);
    // A second moment that is NaN stays so, and makes its maximum NaN too.
    const Floats largest = hn::IfThenElse(hn::Lt(second, before), before, second);
    if (largest_out_ != nullptr) lanes.Store(largest, largest_out_ + i);
    return Direction(first, largest);
  }

  // What Update gave, without AMSGrad.
  template <typename Lanes>
  HWY_INLINE Floats Updated(int64_t i, Lanes lanes) const {
    return Direction(lanes.Load(first_out_ + i), lanes.Load(second_out_ + i));
  }

 private:
  HWY_INLINE Floats Direction(Floats first, Floats second) const {
    return hn::Div(hn::Mul(first, Splat(correction_)), hn::Add(hn::Sqrt(second), Splat(epsilon_)));
  }

  const float* grad_;
  const float* first_;
  const float* second_;
  const float* largest_;  // Null without AMSGrad.
  float* first_out_;
  float* second_out_;
  float* largest_out_;
  float beta1_;
  float beta2_;
  float correction_;  // For the bias of both moments toward 0.
  float epsilon_;
};

constexpr int64_t kAdamWork = 8;

void AdamStep(const AdamUpdate& op, const KernelArgs& args) {
  ForEachPart(args, kAdamWork, [&](const Part& part, int) HWY_ATTR {
    const Moments moments(op, part);
    const float* param = part.of(op.param.in);
    float* out = part.of(op.param.out);
    const Floats step = Rounded(op.rate);
    const Floats kept = Rounded(1 - op.rate * op.decay);
    ForEachVector(part.count, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats decayed = hn::Mul(kept, lanes.Load(param + i));
      lanes.Store(hn::NegMulAdd(step, moments.Update(i, lanes), decayed), out + i);
    });
  });
}

void LambStep(const AdamUpdate& op, const KernelArgs& args) {
  const double decay = op.decay;
  Total params;
  Total directions;
  ForEachPart(args, kAdamWork, [&](const Part& part, int task) HWY_ATTR {
    const Moments moments(op, part);
    const float* param = part.of(op.param.in);
    params.terms[task] = SumOfSquares(param, part.count);
    directions.terms[task] = Sum(part.count, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats v = hn::MulAdd(Rounded(decay), lanes.Load(param + i), moments.Update(i, lanes));
      return hn::Mul(v, v);
    });
  });
  double rate = op.rate;
  if (op.adapts && params.value() > 0 && directions.value() > 0) {
    rate *= std::sqrt(params.value() / directions.value());
  }
  ForEachPart(args, kAdamWork, [&](const Part& part, int) HWY_ATTR {
    const Moments moments(op, part);
    const float* param = part.of(op.param.in);
    float* out = part.of(op.param.out);
    ForEachVector(part.count, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats p = lanes.Load(param + i);
      const Floats direction = hn::MulAdd(Rounded(decay), p, moments.Updated(i, lanes));
      lanes.Store(hn::NegMulAdd(Rounded(rate), direction, p), out + i);
    });
  });
}

double SquaredNorm(const KernelArgs& args) {
  Total total;
  ForEachPart(args, 1, [&](const Part& part, int task) HWY_ATTR {
    total.terms[task] = SumOfSquares(part.in(SquaredL2NormAttrs::kX), part.count);
  });
  return total.value();
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(SgdStep);
HWY_EXPORT(MomentumStep);
HWY_EXPORT(RmspropStep);
HWY_EXPORT(AdamStep);
HWY_EXPORT(LambStep);
HWY_EXPORT(SquaredNorm);

absl::Status Sgd(const SgdAttrs& /*attrs*/, const KernelArgs& args) {
  HWY_DYNAMIC_DISPATCH(SgdStep)(args, RateOf<SgdAttrs>(args));
  return absl::OkStatus();
}

absl::Status Momentum(const MomentumAttrs& attrs, const KernelArgs& args) {
  HWY_DYNAMIC_DISPATCH(MomentumStep)(attrs, args, RateOf<MomentumAttrs>(args));
  return absl::OkStatus();
}

absl::Status Rmsprop(const RmspropAttrs& attrs, const KernelArgs& args) {
  using A = RmspropAttrs;
  if (!attrs.centered) Updated::Of(args, A::kMeanGrad, A::kMeanGradOut).Keep();
  HWY_DYNAMIC_DISPATCH(RmspropStep)(attrs, args, RateOf<A>(args));
  return absl::OkStatus();
}

void Advance(const Updated& power, double beta) {
  *power.out.as<float>() = *power.in.as<const float>() * static_cast<float>(beta);
}

// For adam, adamw and lamb.
template <typename Attrs>
absl::Status Adam(const Attrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const AdamUpdate op, AdamUpdate::Of(attrs, args));
  if (op.Skip()) return absl::OkStatus();
  if constexpr (std::is_same_v<Attrs, LambAttrs>) {
    HWY_DYNAMIC_DISPATCH(LambStep)(op, args);
  } else {
    HWY_DYNAMIC_DISPATCH(AdamStep)(op, args);
  }
  Advance(op.beta1_pow, op.advances_powers ? op.beta1 : 1);
  Advance(op.beta2_pow, op.advances_powers ? op.beta2 : 1);
  return absl::OkStatus();
}

absl::Status SquaredL2Norm(const SquaredL2NormAttrs& /*attrs*/, const KernelArgs& args) {
  *args.outputs[SquaredL2NormAttrs::kOut].as<float>() =
      static_cast<float>(HWY_DYNAMIC_DISPATCH(SquaredNorm)(args));
  return absl::OkStatus();
}

}  // namespace

void RegisterOptimizerKernels(KernelRegistry& registry) {
  const KernelKey key{.backend = Backend::kCpu, .dtype = DType::kFloat32};
  registry.Add(key, Sgd);
  registry.Add(key, Momentum);
  registry.Add(key, Rmsprop);
  registry.Add(key, Adam<AdamAttrs>);
  registry.Add(key, Adam<AdamwAttrs>);
  registry.Add(key, Adam<LambAttrs>);
  registry.Add(key, SquaredL2Norm);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
