// Each update loads a vector before it stores it, so an output may be its input's buffer.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "proa/phi/kernels/cpu/optimizer/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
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
  const float* in(int input) const { return args.inputs[input].as<const float>() + begin; }
  float* out(int output) const { return args.outputs[output].as<float>() + begin; }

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

// The moments of a part, in an op that has Adam's operands.
class Moments {
 public:
  using A = AdamAttrs;

  Moments(const A& attrs, const Part& part)
      : grad_(part.in(A::kGrad)),
        first_(part.in(A::kMoment1)),
        second_(part.in(A::kMoment2)),
        first_out_(part.out(A::kMoment1Out)),
        second_out_(part.out(A::kMoment2Out)),
        beta1_(static_cast<float>(attrs.beta1)),
        beta2_(static_cast<float>(attrs.beta2)) {
    const double root = std::sqrt(1.0 - *part.args.inputs[A::kBeta2Pow].as<const float>());
    correction_ =
        static_cast<float>(root / (1.0 - *part.args.inputs[A::kBeta1Pow].as<const float>()));
    epsilon_ = static_cast<float>(attrs.epsilon * root);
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
    return Direction(first, second);
  }

  // What Update gave.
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
  float* first_out_;
  float* second_out_;
  float beta1_;
  float beta2_;
  float correction_;  // For the bias of both moments toward 0.
  float epsilon_;
};

constexpr int64_t kAdamWork = 8;

void AdamStep(const AdamAttrs& attrs, const KernelArgs& args, double rate, double decay) {
  ForEachPart(args, kAdamWork, [&](const Part& part, int) HWY_ATTR {
    const Moments moments(attrs, part);
    const float* param = part.in(AdamAttrs::kParam);
    float* out = part.out(AdamAttrs::kParamOut);
    const Floats step = Rounded(rate);
    const Floats kept = Rounded(1 - rate * decay);
    ForEachVector(part.count, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats decayed = hn::Mul(kept, lanes.Load(param + i));
      lanes.Store(hn::NegMulAdd(step, moments.Update(i, lanes), decayed), out + i);
    });
  });
}

void LambStep(const AdamAttrs& attrs, const KernelArgs& args, double rate, double decay,
              bool adapts) {
  Total params;
  Total directions;
  ForEachPart(args, kAdamWork, [&](const Part& part, int task) HWY_ATTR {
    const Moments moments(attrs, part);
    const float* param = part.in(AdamAttrs::kParam);
    params.terms[task] = SumOfSquares(param, part.count);
    directions.terms[task] = Sum(part.count, [=](int64_t i, auto lanes) HWY_ATTR {
      const Floats v = hn::MulAdd(Rounded(decay), lanes.Load(param + i), moments.Update(i, lanes));
      return hn::Mul(v, v);
    });
  });
  if (adapts && params.value() > 0 && directions.value() > 0) {
    rate *= std::sqrt(params.value() / directions.value());
  }
  ForEachPart(args, kAdamWork, [&](const Part& part, int) HWY_ATTR {
    const Moments moments(attrs, part);
    const float* param = part.in(AdamAttrs::kParam);
    float* out = part.out(AdamAttrs::kParamOut);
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
HWY_EXPORT(AdamStep);
HWY_EXPORT(LambStep);
HWY_EXPORT(SquaredNorm);

template <typename A>
double RateOf(const KernelArgs& args) {
  return args.inputs[A::kLearningRate].ScalarAt(0).template as<double>();
}

absl::Status AdvancePowers(const AdamAttrs& attrs, const KernelArgs& args) {
  using A = AdamAttrs;
  *args.outputs[A::kBeta1PowOut].as<float>() =
      *args.inputs[A::kBeta1Pow].as<const float>() * static_cast<float>(attrs.beta1);
  *args.outputs[A::kBeta2PowOut].as<float>() =
      *args.inputs[A::kBeta2Pow].as<const float>() * static_cast<float>(attrs.beta2);
  return absl::OkStatus();
}

absl::Status Sgd(const SgdAttrs& /*attrs*/, const KernelArgs& args) {
  HWY_DYNAMIC_DISPATCH(SgdStep)(args, RateOf<SgdAttrs>(args));
  return absl::OkStatus();
}

absl::Status Momentum(const MomentumAttrs& attrs, const KernelArgs& args) {
  HWY_DYNAMIC_DISPATCH(MomentumStep)(attrs, args, RateOf<MomentumAttrs>(args));
  return absl::OkStatus();
}

absl::Status Adam(const AdamAttrs& attrs, const KernelArgs& args) {
  HWY_DYNAMIC_DISPATCH(AdamStep)(attrs, args, RateOf<AdamAttrs>(args), 0);
  return AdvancePowers(attrs, args);
}

absl::Status Adamw(const AdamwAttrs& attrs, const KernelArgs& args) {
  const AdamAttrs adam{.beta1 = attrs.beta1, .beta2 = attrs.beta2, .epsilon = attrs.epsilon};
  const double rate = RateOf<AdamwAttrs>(args) * attrs.lr_ratio;
  HWY_DYNAMIC_DISPATCH(AdamStep)(adam, args, rate, attrs.with_decay ? attrs.coeff : 0);
  return AdvancePowers(adam, args);
}

absl::Status Lamb(const LambAttrs& attrs, const KernelArgs& args) {
  const AdamAttrs adam{.beta1 = attrs.beta1, .beta2 = attrs.beta2, .epsilon = attrs.epsilon};
  const bool adapts = attrs.weight_decay > 0 || attrs.always_adapt;
  HWY_DYNAMIC_DISPATCH(LambStep)(adam, args, RateOf<LambAttrs>(args), attrs.weight_decay, adapts);
  return AdvancePowers(adam, args);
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
  registry.Add(key, Adam);
  registry.Add(key, Adamw);
  registry.Add(key, Lamb);
  registry.Add(key, SquaredL2Norm);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
