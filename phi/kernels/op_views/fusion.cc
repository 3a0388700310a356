#include "proa/phi/kernels/op_views/fusion.h"

#include <algorithm>

#include "proa/phi/ops/fused_ops.h"

namespace proa::phi {
namespace {

template <typename Attrs>
Fusion FusionOf(const PrepareArgs& args) {
  const auto& attrs = args.op.as<Attrs>();
  Fusion fusion{.chain = attrs.epilogue,
                .product = args.inputs[0].meta.dtype,
                .zero_points = attrs.zero_points,
                .filter_scales = attrs.filter_scales};
  if (args.inputs.has(Attrs::kBias)) fusion.bias = Attrs::kBias;
  if (args.inputs.has(Attrs::kOperands)) fusion.operands = Attrs::kOperands;
  return fusion;
}

}  // namespace

Fusion Fusion::Of(const PrepareArgs& args) {
  if (args.op.is<FusedConv2dAttrs>()) return FusionOf<FusedConv2dAttrs>(args);
  if (args.op.is<FusedConv2dTransposeAttrs>()) return FusionOf<FusedConv2dTransposeAttrs>(args);
  if (args.op.is<FusedMatmulAttrs>()) return FusionOf<FusedMatmulAttrs>(args);
  return {};
}

bool Fusion::BiasIsKnown(const PrepareArgs& args) const {
  return !bias || args.inputs.list(*bias)[first_bias].constant.defined();
}

const float* Fusion::ConstantBias(const PrepareArgs& args) const {
  return bias ? args.inputs.list(*bias)[first_bias].constant.data<const float>() : nullptr;
}

const float* Fusion::Bias(const KernelArgs& args) const {
  return bias ? args.inputs.list(*bias)[first_bias].as<const float>() : nullptr;
}

absl::Span<const TensorView> Fusion::Operands(const BindArgs& args) const {
  if (!operands) return {};
  return args.inputs.list(*operands).subspan(first_operand, chain.inputs - 1);
}

absl::Span<const StaticOperand> Fusion::Operands(const PrepareArgs& args) const {
  if (!operands) return {};
  return args.inputs.list(*operands).subspan(first_operand, chain.inputs - 1);
}

bool IsAllFloat32(const PrepareArgs& args) {
  const auto is_narrow = [](const StaticOperand& operand) {
    return operand.meta.dtype == DType::kBFloat16 || operand.meta.dtype == DType::kUint8;
  };
  const Chain chain = args.op.is<FusedElementwiseAttrs>()
                          ? args.op.as<FusedElementwiseAttrs>().chain
                          : Fusion::Of(args).chain;
  return std::ranges::none_of(args.inputs.flat(), is_narrow) &&
         std::ranges::none_of(chain.steps, &Chain::Step::narrows);
}

}  // namespace proa::phi
