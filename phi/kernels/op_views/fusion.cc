#include "proa/phi/kernels/op_views/fusion.h"

#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi {
namespace {

template <typename Attrs>
absl::StatusOr<Fusion> FusionOf(const PrepareArgs& args) {
  Fusion fusion;
  const int operands = args.inputs.arity().count(Attrs::kOperands);
  PROA_ASSIGN_OR_RETURN(
      fusion.chain, Chain::Parse(absl::StrCat(1 + operands, ":", args.op.as<Attrs>().epilogue)));
  if (args.inputs.has(Attrs::kBias)) fusion.bias = Attrs::kBias;
  if (operands > 0) fusion.operands = Attrs::kOperands;
  return fusion;
}

}  // namespace

absl::StatusOr<Fusion> Fusion::Of(const PrepareArgs& args) {
  if (args.op.is<FusedConv2dAttrs>()) return FusionOf<FusedConv2dAttrs>(args);
  if (args.op.is<FusedConv2dTransposeAttrs>()) return FusionOf<FusedConv2dTransposeAttrs>(args);
  if (args.op.is<FusedGatheringConv2dAttrs>()) return FusionOf<FusedGatheringConv2dAttrs>(args);
  if (args.op.is<FusedMatmulAttrs>()) return FusionOf<FusedMatmulAttrs>(args);
  return Fusion{};
}

bool Fusion::BiasIsKnown(const PrepareArgs& args) const {
  return !bias || args.inputs[*bias].constant.defined();
}

const float* Fusion::ConstantBias(const PrepareArgs& args) const {
  return bias ? args.inputs[*bias].constant.data<const float>() : nullptr;
}

const float* Fusion::Bias(const KernelArgs& args) const {
  return bias ? args.inputs[*bias].as<const float>() : nullptr;
}

}  // namespace proa::phi
