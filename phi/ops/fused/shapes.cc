#include <algorithm>
#include <cstdint>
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
  const auto refuse = [](DType dtype) {
    return Invalid("takes float32, bfloat16 or uint8, but has ", dtype);
  };
  if (!Chain::Reads(first.dtype)) return refuse(first.dtype);
  for (const TensorInfo& operand : rest) {
    if (!Chain::Reads(operand.meta.dtype)) return refuse(operand.meta.dtype);
    first.dtype = operand.meta.dtype;
    PROA_ASSIGN_OR_RETURN(first, Broadcast(first, operand.meta));
  }
  first.dtype = chain.result_dtype();
  context.AddOutput(std::move(first));
  return absl::OkStatus();
}

// A factor of a product, as the sums see it.
TensorMeta Widened(TensorMeta meta) {
  meta.dtype = DType::kFloat32;
  return meta;
}

template <typename Attrs>
absl::Status CheckFactors(const Attrs& attrs, Dim ins, Dim outs, const ShapeContext& context) {
  const DType x = context.input(0).dtype;
  const DType weights = context.input(1).dtype;
  if (!Chain::Reads(x) || weights != (x == DType::kUint8 ? DType::kInt8 : x)) {
    return Invalid("takes float32, bfloat16, or uint8 with int8 weights, but has ", x, " and ",
                   weights);
  }
  if (x != DType::kUint8) {
    if (attrs.zero_points.empty() && attrs.filter_scales.empty()) return absl::OkStatus();
    return Invalid("has zero points or filter scales, but its input is ", x);
  }
  if (attrs.zero_points.empty() || Differ(ins, std::ssize(attrs.zero_points)) ||
      attrs.filter_scales.empty() || Differ(outs, std::ssize(attrs.filter_scales))) {
    return Invalid("takes ", ins, " zero points and ", outs, " filter scales, but has ",
                   attrs.zero_points.size(), " and ", attrs.filter_scales.size());
  }
  if (!std::ranges::all_of(attrs.zero_points, std::in_range<uint8_t, int64_t>))
    return Invalid("a zero point must be from 0 to 255");
  return absl::OkStatus();
}

template <typename Attrs>
absl::Status AddEpilogueOutput(const Attrs& attrs, TensorMeta result, Dim ins, Dim channels,
                               ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckFactors(attrs, ins, channels, context));
  PROA_RETURN_IF_ERROR(CheckRank(context, Attrs::kBias, 1));
  if (context.has(Attrs::kBias)) {
    const TensorMeta& bias = context.input(Attrs::kBias);
    if (bias.dtype != DType::kFloat32)
      return Invalid("input 'bias' must be float32, but is ", bias.dtype);
    if (Differ(bias.dim(0), channels))
      return Invalid("input 'bias' must have shape [", channels, "], but has ", bias.ShapeString());
  }
  return AddChainOutput(attrs.epilogue, std::move(result), context.list(Attrs::kOperands), context);
}

template <typename Attrs>
absl::Status FusedConvShape(const Attrs& attrs, const std::optional<Dims>& output_size,
                            ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const ConvSpec spec, ConvSpec::Of(attrs));
  PROA_ASSIGN_OR_RETURN(
      const TensorMeta result,
      spec.Infer(Widened(context.input(0)), Widened(context.input(Attrs::kFilter)), output_size));
  return AddEpilogueOutput(attrs, result, ImageOf(context.input(0), spec.layout).channels,
                           ImageOf(result, spec.layout).channels, context);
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
  PROA_ASSIGN_OR_RETURN(const TensorMeta result,
                        InferMatmul(Widened(context.input(FusedMatmulAttrs::kX)), Widened(y),
                                    attrs.transpose_x, attrs.transpose_y));
  const Dim columns = y.has_rank(1) ? 1 : y.dim(y.rank() - (attrs.transpose_y ? 2 : 1));
  const Dim depth = y.has_rank(1) ? y.dim(0) : y.dim(y.rank() - (attrs.transpose_y ? 1 : 2));
  return AddEpilogueOutput(attrs, result, depth, columns, context);
}

}  // namespace proa::phi
