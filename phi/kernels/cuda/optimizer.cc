#include <type_traits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/kernels/op_views/update_op.h"
#include "proa/phi/ops/optimizer_ops.h"

namespace proa::phi::cuda {
namespace {

float Rounded(double setting) { return static_cast<float>(setting); }

absl::Status Sgd(const SgdAttrs&, const KernelArgs& args) {
  using A = SgdAttrs;
  const Floats param = ArrayOf(args.inputs[A::kParam]);
  return Launch(MomentumJob{param.size, Rounded(RateOf<A>(args)), param,
                            ArrayOf(args.inputs[A::kGrad]), ArrayOf(args.outputs[A::kParamOut])});
}

absl::Status Momentum(const MomentumAttrs& attrs, const KernelArgs& args) {
  using A = MomentumAttrs;
  const Floats param = ArrayOf(args.inputs[A::kParam]);
  const double decay = attrs.regularization_method.empty() ? 0 : attrs.regularization_coeff;
  return Launch(MomentumJob{param.size, Rounded(RateOf<A>(args)), param,
                            ArrayOf(args.inputs[A::kGrad]), ArrayOf(args.outputs[A::kParamOut]),
                            ArrayOf(args.inputs[A::kVelocity]),
                            ArrayOf(args.outputs[A::kVelocityOut]), Rounded(attrs.mu),
                            Rounded(attrs.rescale_grad), Rounded(decay), attrs.use_nesterov});
}

absl::Status Rmsprop(const RmspropAttrs& attrs, const KernelArgs& args) {
  using A = RmspropAttrs;
  Updated mean = Updated::Of(args, A::kMeanGrad, A::kMeanGradOut);
  if (!attrs.centered) {
    if (mean.out.data != nullptr) PROA_RETURN_IF_ERROR(CopyAll(mean.in, mean.out));
    mean = {};
  }
  return Launch(RmspropJob{.count = args.inputs[A::kParam].numel(),
                           .rate = Rounded(RateOf<A>(args)),
                           .kept = Rounded(attrs.decay),
                           .taken = Rounded(1 - attrs.decay),
                           .momentum = Rounded(attrs.momentum),
                           .epsilon = Rounded(attrs.epsilon),
                           .param = ArrayOf(args.inputs[A::kParam]),
                           .grad = ArrayOf(args.inputs[A::kGrad]),
                           .square = ArrayOf(args.inputs[A::kMeanSquare]),
                           .step = ArrayOf(args.inputs[A::kMoment]),
                           .mean = ArrayOf(mean.in),
                           .param_out = ArrayOf(args.outputs[A::kParamOut]),
                           .square_out = ArrayOf(args.outputs[A::kMeanSquareOut]),
                           .step_out = ArrayOf(args.outputs[A::kMomentOut]),
                           .mean_out = ArrayOf(mean.out)});
}

template <typename Attrs>
bool NeverSkips(const PrepareArgs& args) {
  return !args.inputs.has(Attrs::kSkipUpdate);
}

// For adam, adamw and lamb.
template <typename Attrs>
absl::Status Adam(const Attrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const AdamUpdate op, AdamUpdate::Of(attrs, args));
  const AdamState state{.beta1 = Rounded(op.beta1),
                        .beta2 = Rounded(op.beta2),
                        .epsilon = Rounded(op.epsilon),
                        .rate = Rounded(op.rate),
                        .decay = Rounded(op.decay),
                        .param = ArrayOf(op.param.in),
                        .grad = ArrayOf(op.grad),
                        .first = ArrayOf(op.moment1.in),
                        .second = ArrayOf(op.moment2.in),
                        .power1 = ArrayOf(op.beta1_pow.in),
                        .power2 = ArrayOf(op.beta2_pow.in),
                        .param_out = ArrayOf(op.param.out),
                        .first_out = ArrayOf(op.moment1.out),
                        .second_out = ArrayOf(op.moment2.out)};
  if constexpr (std::is_same_v<Attrs, LambAttrs>) {
    PROA_RETURN_IF_ERROR(Launch(LambJob{1, state.param.size, state, op.adapts}));
  } else {
    PROA_RETURN_IF_ERROR(Launch(
        AdamJob{state.param.size, state, ArrayOf(op.moment2_max.in), ArrayOf(op.moment2_max.out)}));
  }
  return Launch(AdvancePowersJob{1, op.advances_powers ? state.beta1 : 1,
                                 op.advances_powers ? state.beta2 : 1, state.power1, state.power2,
                                 ArrayOf(op.beta1_pow.out), ArrayOf(op.beta2_pow.out)});
}

}  // namespace

void RegisterOptimizerKernels(KernelRegistry& registry) {
  Add(registry, kFloatKey, Sgd);
  Add(registry, kFloatKey, Momentum);
  Add(registry, kFloatKey, Rmsprop);
  Add<NeverSkips<AdamAttrs>>(registry, kFloatKey, Adam<AdamAttrs>);
  Add<NeverSkips<AdamwAttrs>>(registry, kFloatKey, Adam<AdamwAttrs>);
  Add<NeverSkips<LambAttrs>>(registry, kFloatKey, Adam<LambAttrs>);
}

}  // namespace proa::phi::cuda
