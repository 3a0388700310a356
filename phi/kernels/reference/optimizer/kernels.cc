// Each update reads an element before it writes it, so an output may be its input's buffer.

#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/optimizer_ops.h"

namespace proa::phi::reference {
namespace {

template <typename A>
double RateOf(const KernelArgs& args) {
  return args.inputs[A::kLearningRate].ScalarAt(0).template as<double>();
}

template <typename T>
absl::Status Sgd(const SgdAttrs& /*attrs*/, const KernelArgs& args) {
  using A = SgdAttrs;
  const double rate = RateOf<A>(args);
  const T* param = args.inputs[A::kParam].as<const T>();
  std::transform(param, param + args.inputs[A::kParam].numel(), args.inputs[A::kGrad].as<const T>(),
                 args.outputs[A::kParamOut].as<T>(),
                 [&](T value, T grad) { return static_cast<T>(value - rate * grad); });
  return absl::OkStatus();
}

template <typename T>
absl::Status Momentum(const MomentumAttrs& attrs, const KernelArgs& args) {
  using A = MomentumAttrs;
  const double rate = RateOf<A>(args);
  const bool decays = !attrs.regularization_method.empty();
  const int64_t count = args.inputs[A::kParam].numel();
  for (int64_t i = 0; i < count; ++i) {
    const double param = args.inputs[A::kParam].as<const T>()[i];
    const double grad = attrs.rescale_grad * args.inputs[A::kGrad].as<const T>()[i] +
                        (decays ? attrs.regularization_coeff * param : 0);
    const double velocity = attrs.mu * args.inputs[A::kVelocity].as<const T>()[i] + grad;
    const double step = attrs.use_nesterov ? grad + attrs.mu * velocity : velocity;
    args.outputs[A::kVelocityOut].as<T>()[i] = static_cast<T>(velocity);
    args.outputs[A::kParamOut].as<T>()[i] = static_cast<T>(param - rate * step);
  }
  return absl::OkStatus();
}

// One parameter's part of an update that has Adam's operands.
template <typename T>
class Moments {
 public:
  using A = AdamAttrs;

  // The betas are rounded to T as their powers are, so that the first corrections are exact.
  template <typename Attrs>
  Moments(const Attrs& attrs, const KernelArgs& args, int member = 0, int64_t offset = 0)
      : args_(args),
        member_(member),
        offset_(offset),
        beta1_(static_cast<T>(attrs.beta1)),
        beta2_(static_cast<T>(attrs.beta2)),
        epsilon_(attrs.epsilon),
        power1_(*args.inputs[A::kBeta1Pow].as<const T>()),
        power2_(*args.inputs[A::kBeta2Pow].as<const T>()) {}

  int64_t count() const { return args_.inputs.list(A::kParam)[member_].numel(); }
  double param(int64_t i) const { return Input(A::kParam)[i]; }
  void set_param(int64_t i, double value) const {
    args_.outputs.list(A::kParamOut)[member_].template as<T>()[i] = static_cast<T>(value);
  }

  void Update() const {
    const T* first = args_.inputs[A::kMoment1].as<const T>() + offset_;
    const T* second = args_.inputs[A::kMoment2].as<const T>() + offset_;
    for (int64_t i = 0, end = count(); i < end; ++i) {
      const double grad = Input(A::kGrad)[i];
      Updated(A::kMoment1Out)[i] = static_cast<T>(beta1_ * first[i] + (1 - beta1_) * grad);
      Updated(A::kMoment2Out)[i] = static_cast<T>(beta2_ * second[i] + (1 - beta2_) * grad * grad);
    }
  }

  // After Update.
  double Direction(int64_t i) const {
    return Updated(A::kMoment1Out)[i] / (1 - power1_) /
           (std::sqrt(Updated(A::kMoment2Out)[i] / (1 - power2_)) + epsilon_);
  }

  void AdvancePowers() const {
    *args_.outputs[A::kBeta1PowOut].as<T>() = static_cast<T>(power1_ * beta1_);
    *args_.outputs[A::kBeta2PowOut].as<T>() = static_cast<T>(power2_ * beta2_);
  }

 private:
  const T* Input(int input) const {
    return args_.inputs.list(input)[member_].template as<const T>();
  }
  T* Updated(int output) const { return args_.outputs[output].as<T>() + offset_; }

  const KernelArgs& args_;
  int member_;
  int64_t offset_;
  double beta1_, beta2_, epsilon_, power1_, power2_;
};

template <typename T>
absl::Status AdamStep(const Moments<T>& moments, double rate, double decay) {
  moments.Update();
  for (int64_t i = 0, end = moments.count(); i < end; ++i) {
    moments.set_param(i, moments.param(i) * (1 - rate * decay) - rate * moments.Direction(i));
  }
  moments.AdvancePowers();
  return absl::OkStatus();
}

template <typename T>
absl::Status Adam(const AdamAttrs& attrs, const KernelArgs& args) {
  return AdamStep(Moments<T>(attrs, args), RateOf<AdamAttrs>(args), 0);
}

template <typename T>
absl::Status Adamw(const AdamwAttrs& attrs, const KernelArgs& args) {
  return AdamStep(Moments<T>(attrs, args), RateOf<AdamwAttrs>(args) * attrs.lr_ratio,
                  attrs.with_decay ? attrs.coeff : 0);
}

template <typename T>
void LambStep(const Moments<T>& moments, double rate, double decay, bool always_adapt) {
  moments.Update();
  const auto direction = [&](int64_t i) { return moments.Direction(i) + decay * moments.param(i); };
  const int64_t count = moments.count();
  double params = 0;
  double directions = 0;
  for (int64_t i = 0; i < count; ++i) {
    params += moments.param(i) * moments.param(i);
    directions += direction(i) * direction(i);
  }
  const bool adapts = (decay > 0 || always_adapt) && params > 0 && directions > 0;
  const double step = adapts ? rate * std::sqrt(params / directions) : rate;
  for (int64_t i = 0; i < count; ++i) moments.set_param(i, moments.param(i) - step * direction(i));
}

template <typename T>
absl::Status Lamb(const LambAttrs& attrs, const KernelArgs& args) {
  const Moments<T> moments(attrs, args);
  LambStep(moments, RateOf<LambAttrs>(args), attrs.weight_decay, attrs.always_adapt);
  moments.AdvancePowers();
  return absl::OkStatus();
}

template <typename T>
absl::Status FusedLambInit(const FusedLambInitAttrs& attrs, const KernelArgs& args) {
  using A = FusedLambInitAttrs;
  for (const int moment : {A::kMoment1, A::kMoment2}) {
    std::fill_n(args.outputs[moment].as<T>(), args.outputs[moment].numel(), T{0});
  }
  *args.outputs[A::kBeta1Pow].as<T>() = static_cast<T>(attrs.beta1);
  *args.outputs[A::kBeta2Pow].as<T>() = static_cast<T>(attrs.beta2);
  *args.outputs[A::kStep].as<int64_t>() = 0;
  auto* offset = args.outputs[A::kOffsets].as<int64_t>();
  *offset = 0;
  for (const TensorView& param : args.inputs.list(A::kParam)) {
    offset[1] = offset[0] + param.numel();
    ++offset;
  }
  return absl::OkStatus();
}

absl::Status CheckOffsets(absl::Span<const TensorView> params, const int64_t* offsets) {
  int64_t wanted = 0;
  for (size_t i = 0; i <= params.size(); ++i) {
    if (offsets[i] != wanted) {
      return Invalid("offsets[", i, "] is ", offsets[i], ", but the parameters before it have ",
                     wanted, " elements");
    }
    if (i < params.size()) wanted += params[i].numel();
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status FusedLamb(const FusedLambAttrs& attrs, const KernelArgs& args) {
  using A = FusedLambAttrs;
  const auto* offsets = args.inputs[A::kOffsets].as<const int64_t>();
  PROA_RETURN_IF_ERROR(CheckOffsets(args.inputs.list(A::kParam), offsets));
  const int64_t step = *args.inputs[A::kStep].as<const int64_t>();
  if (step < 0 || step == INT64_MAX) return Invalid("step must count updates, but is ", step);
  for (int i = 0; i < std::ssize(attrs.weight_decay); ++i) {
    LambStep(Moments<T>(attrs, args, i, offsets[i]), RateOf<A>(args), attrs.weight_decay[i],
             attrs.always_adapt);
  }
  Moments<T>(attrs, args).AdvancePowers();
  *args.outputs[A::kStepOut].as<int64_t>() = step + 1;
  return absl::OkStatus();
}

template <typename T>
absl::Status SquaredL2Norm(const SquaredL2NormAttrs& /*attrs*/, const KernelArgs& args) {
  const TensorView& x = args.inputs[SquaredL2NormAttrs::kX];
  double sum = 0;
  for (const double value : absl::MakeConstSpan(x.as<const T>(), x.numel())) sum += value * value;
  *args.outputs[SquaredL2NormAttrs::kOut].as<T>() = static_cast<T>(sum);
  return absl::OkStatus();
}

}  // namespace

void RegisterOptimizerKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Sgd<T>);
    registry.Add(key, Momentum<T>);
    registry.Add(key, Adam<T>);
    registry.Add(key, Adamw<T>);
    registry.Add(key, Lamb<T>);
    registry.Add(key, FusedLambInit<T>);
    registry.Add(key, FusedLamb<T>);
    registry.Add(key, SquaredL2Norm<T>);
  });
}

}  // namespace proa::phi::reference
