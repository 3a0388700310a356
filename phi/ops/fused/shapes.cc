#include <optional>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused/chain.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/geometry/matmul_dims.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

// Adds the output of a chain whose inputs are `first` and then `rest`.
absl::Status AddChainOutput(const Chain& chain, TensorMeta first, absl::Span<const TensorInfo> rest,
                            ShapeContext& context) {
  PROA_RETURN_IF_ERROR(chain.Check());
  if (chain.inputs != 1 + std::ssize(rest))
    return Invalid("its chain takes ", chain.inputs, " inputs, but is given ", 1 + rest.size());
  if (first.dtype != DType::kFloat32) return Invalid("takes float32, but has ", first.dtype);
  for (const TensorInfo& operand : rest) {
    if (operand.meta.dtype != DType::kFloat32) {
      return Invalid("takes float32, but has an operand of ", operand.meta.dtype);
    }
    PROA_ASSIGN_OR_RETURN(first, Broadcast(first, operand.meta));
  }
  context.AddOutput(std::move(first));
  return absl::OkStatus();
}

template <typename Attrs>
absl::Status AddEpilogueOutput(const Attrs& attrs, TensorMeta result, Dim channels,
                               ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, Attrs::kBias, 0));
  PROA_RETURN_IF_ERROR(CheckRank(context, Attrs::kBias, 1));
  if (context.has(Attrs::kBias) && Differ(context.input(Attrs::kBias).dim(0), channels)) {
    return Invalid("input 'bias' must have shape [", channels, "], but has ",
                   context.input(Attrs::kBias).ShapeString());
  }
  return AddChainOutput(attrs.epilogue, std::move(result), context.list(Attrs::kOperands), context);
}

template <typename Attrs>
absl::Status FusedConvShape(const Attrs& attrs, const std::optional<Dims>& output_size,
                            ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const ConvSpec spec, ConvSpec::Of(attrs));
  PROA_ASSIGN_OR_RETURN(const TensorMeta result,
                        spec.Infer(context.input(0), context.input(Attrs::kFilter), output_size));
  return AddEpilogueOutput(attrs, result, ImageOf(result, spec.layout).channels, context);
}

}  // namespace

absl::Status FusedElementwiseShape(const FusedElementwiseAttrs& attrs, ShapeContext& context) {
  const absl::Span<const TensorInfo> operands = context.list(FusedElementwiseAttrs::kOperands);
  return AddChainOutput(attrs.chain, operands[0].meta, operands.subspan(1), context);
}

absl::Status FusedConv2dShape(const FusedConv2dAttrs& attrs, ShapeContext& context) {
  return FusedConvShape(attrs, std::nullopt, context);
}

absl::Status FusedConv2dTransposeShape(const FusedConv2dTransposeAttrs& attrs,
                                       ShapeContext& context) {
  return FusedConvShape(attrs, context.ints(FusedConv2dTransposeAttrs::kOutputSize), context);
}

absl::Status FusedMatmulShape(const FusedMatmulAttrs& attrs, ShapeContext& context) {
  const TensorMeta& y = context.input(FusedMatmulAttrs::kY);
  PROA_ASSIGN_OR_RETURN(const TensorMeta result, InferMatmul(context.input(FusedMatmulAttrs::kX), y,
                                                             attrs.transpose_x, attrs.transpose_y));
  const Dim columns = y.has_rank(1) ? 1 : y.dim(y.rank() - (attrs.transpose_y ? 2 : 1));
  return AddEpilogueOutput(attrs, result, columns, context);
}

}  // namespace proa::phi
