#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/ops/optimizer_ops.h"

namespace proa::phi::cuda {
namespace {

template <typename Attrs>
float RateOf(const KernelArgs& args) {
  return args.inputs[Attrs::kLearningRate].ScalarAt(0).template as<float>();
}

absl::Status Sgd(const SgdAttrs&, const KernelArgs& args) {
  using A = SgdAttrs;
  const Floats param = ArrayOf(args.inputs[A::kParam]);
  return Launch(MomentumJob{param.size, RateOf<A>(args), param, ArrayOf(args.inputs[A::kGrad]),
                            ArrayOf(args.outputs[A::kParamOut])});
}

absl::Status Momentum(const MomentumAttrs& attrs, const KernelArgs& args) {
  using A = MomentumAttrs;
  const Floats param = ArrayOf(args.inputs[A::kParam]);
  const double decay = attrs.regularization_method.empty() ? 0 : attrs.regularization_coeff;
  return Launch(MomentumJob{param.size, RateOf<A>(args), param, ArrayOf(args.inputs[A::kGrad]),
                            ArrayOf(args.outputs[A::kParamOut]), ArrayOf(args.inputs[A::kVelocity]),
                            ArrayOf(args.outputs[A::kVelocityOut]), static_cast<float>(attrs.mu),
                            static_cast<float>(attrs.rescale_grad), static_cast<float>(decay),
                            attrs.use_nesterov});
}

// For any update that has Adam's operands.
template <typename Attrs>
absl::Status WithMoments(const Attrs& attrs, const KernelArgs& args) {
  using A = AdamAttrs;
  const auto in = [&](int input) { return ArrayOf(args.inputs[input]); };
  const auto out = [&](int output) { return ArrayOf(args.outputs[output]); };
  AdamState state{static_cast<float>(attrs.beta1),
                  static_cast<float>(attrs.beta2),
                  static_cast<float>(attrs.epsilon),
                  RateOf<A>(args),
                  0,
                  in(A::kParam),
                  in(A::kGrad),
                  in(A::kMoment1),
                  in(A::kMoment2),
                  in(A::kBeta1Pow),
                  in(A::kBeta2Pow),
                  out(A::kParamOut),
                  out(A::kMoment1Out),
                  out(A::kMoment2Out)};
  if constexpr (std::is_same_v<Attrs, AdamwAttrs>) {
    state.rate *= static_cast<float>(attrs.lr_ratio);
    if (attrs.with_decay) state.decay = static_cast<float>(attrs.coeff);
  }
  if constexpr (std::is_same_v<Attrs, LambAttrs>) {
    state.decay = static_cast<float>(attrs.weight_decay);
    PROA_RETURN_IF_ERROR(Launch(LambJob{1, state.param.size, state, attrs.always_adapt}));
  } else {
    PROA_RETURN_IF_ERROR(Launch(AdamJob{state.param.size, state}));
  }
  return Launch(AdvancePowersJob{1, state, out(A::kBeta1PowOut), out(A::kBeta2PowOut)});
}

}  // namespace

void RegisterOptimizerKernels(KernelRegistry& registry) {
  Add(registry, kFloatKey, Sgd);
  Add(registry, kFloatKey, Momentum);
  Add(registry, kFloatKey, WithMoments<AdamAttrs>);
  Add(registry, kFloatKey, WithMoments<AdamwAttrs>);
  Add(registry, kFloatKey, WithMoments<LambAttrs>);
}

}  // namespace proa::phi::cuda
