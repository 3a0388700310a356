#include "proa/phi/kernels/op_views/update_op.h"

#include <cstring>
#include <limits>
#include <string_view>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

template <typename A>
AdamUpdate CommonParts(const A& attrs, const KernelArgs& args) {
  return {
      .param = Updated::Of(args, A::kParam, A::kParamOut),
      .master_param = Updated::Of(args, A::kMasterParam, A::kMasterParamOut),
      .moment1 = Updated::Of(args, A::kMoment1, A::kMoment1Out),
      .moment2 = Updated::Of(args, A::kMoment2, A::kMoment2Out),
      .beta1_pow = Updated::Of(args, A::kBeta1Pow, A::kBeta1PowOut),
      .beta2_pow = Updated::Of(args, A::kBeta2Pow, A::kBeta2PowOut),
      .grad = args.inputs[A::kGrad],
      .skip_update = args.inputs.has(A::kSkipUpdate) ? args.inputs[A::kSkipUpdate] : TensorView(),
      .rate = RateOf<A>(args),
      .beta1 = attrs.beta1,
      .beta2 = attrs.beta2,
      .epsilon = attrs.epsilon};
}

// Replaces `setting` if its input is present. It must be from 0 to below `limit`.
absl::Status Override(const KernelArgs& args, int input, std::string_view name, double limit,
                      double& setting) {
  if (!args.inputs.has(input)) return absl::OkStatus();
  setting = args.inputs[input].ScalarAt(0).as<double>();
  if (setting >= 0 && setting < limit) return absl::OkStatus();
  return Invalid(name, " must be from 0 to below ", limit, ", but is ", setting);
}

template <typename A>
absl::StatusOr<AdamUpdate> AdamParts(const A& attrs, const KernelArgs& args) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  AdamUpdate op = CommonParts(attrs, args);
  op.moment2_max = Updated::Of(args, A::kMoment2Max, A::kMoment2MaxOut);
  op.advances_powers = !attrs.use_global_beta_pow;
  PROA_RETURN_IF_ERROR(Override(args, A::kBeta1Tensor, "beta1", 1, op.beta1));
  PROA_RETURN_IF_ERROR(Override(args, A::kBeta2Tensor, "beta2", 1, op.beta2));
  PROA_RETURN_IF_ERROR(Override(args, A::kEpsilonTensor, "epsilon", kInfinity, op.epsilon));
  return op;
}

}  // namespace

void Updated::Keep() const {
  if (out.data != nullptr && out.data != in.data) std::memcpy(out.data, in.data, in.bytes());
}

absl::StatusOr<AdamUpdate> AdamUpdate::Of(const AdamAttrs& attrs, const KernelArgs& args) {
  return AdamParts(attrs, args);
}

absl::StatusOr<AdamUpdate> AdamUpdate::Of(const AdamwAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(AdamUpdate op, AdamParts(attrs, args));
  op.rate *= attrs.lr_ratio;
  if (attrs.with_decay) op.decay = attrs.coeff;
  return op;
}

absl::StatusOr<AdamUpdate> AdamUpdate::Of(const LambAttrs& attrs, const KernelArgs& args) {
  AdamUpdate op = CommonParts(attrs, args);
  op.decay = attrs.weight_decay;
  op.adapts = attrs.weight_decay > 0 || attrs.always_adapt;
  return op;
}

bool AdamUpdate::Skip() const {
  if (skip_update.data == nullptr || !*skip_update.as<const bool>()) return false;
  for (const Updated* each :
       {&param, &master_param, &moment1, &moment2, &moment2_max, &beta1_pow, &beta2_pow}) {
    each->Keep();
  }
  return true;
}

}  // namespace proa::phi
