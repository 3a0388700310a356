#include <initializer_list>
#include <optional>
#include <string_view>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/support/grad_op_shapes.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

absl::StatusOr<Layout> ParseNormFormat(std::string_view format) {
  for (const std::string_view name : {"NCHW", "NC", "NCL", "NCDHW", "AnyLayout"}) {
    if (format == name) return Layout::kNchw;
  }
  if (format == "NHWC" || format == "NLC" || format == "NDHWC") return Layout::kNhwc;
  return Invalid("data_format must be NCHW or NHWC, but is '", format, "'");
}

absl::Status CheckEpsilon(float epsilon) {
  if (epsilon >= 0) return absl::OkStatus();
  return Invalid("epsilon must not be negative, but is ", epsilon);
}

// As in Paddle, those of float16 and bfloat16 are float32.
DType StatisticsDType(const TensorMeta& x) {
  return x.dtype == DType::kFloat16 || x.dtype == DType::kBFloat16 ? DType::kFloat32 : x.dtype;
}

// That of a vector, or if it is absent, the first input's.
DType DTypeOf(const ShapeContext& context, int input) {
  return context.input(context.has(input) ? input : 0).dtype;
}

// Checks that `input`, if present, is a vector of `length` with the dtype of the first input or of
// its statistics, and gives the most that is known of that length.
absl::StatusOr<Dim> UnifyVector(const ShapeContext& context, int input, Dim length) {
  if (!context.has(input)) return length;
  if (context.input(input).dtype != StatisticsDType(context.input(0)))
    PROA_RETURN_IF_ERROR(CheckSameDType(context, input, 0));
  PROA_RETURN_IF_ERROR(CheckRank(context, input, 1));
  const std::optional<Dim> unified = Unify(length, context.input(input).dim(0));
  if (unified) return *unified;
  return Invalid("input '", context.def().inputs[input].name, "' must have shape [", length,
                 "], but has ", context.input(input).ShapeString());
}

}  // namespace

absl::Status BatchNormShape(const BatchNormAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(BatchNormAttrs::kX);
  PROA_RETURN_IF_ERROR(CheckEpsilon(attrs.epsilon));
  PROA_ASSIGN_OR_RETURN(out.layout, ParseNormFormat(attrs.data_format));
  if (out.ranked && (out.rank() < 2 || out.rank() > 5)) {
    return Invalid("input 'x' must have rank 2 to 5, but has shape ", out.ShapeString());
  }
  Dim channels = out.dim(out.layout == Layout::kNhwc ? out.rank() - 1 : 1);
  for (int input = BatchNormAttrs::kMean; input <= BatchNormAttrs::kBias; ++input) {
    PROA_ASSIGN_OR_RETURN(channels, UnifyVector(context, input, channels));
  }
  context.AddOutput(out);
  context.AddOutput({DTypeOf(context, BatchNormAttrs::kMean), {channels}});
  context.AddOutput({DTypeOf(context, BatchNormAttrs::kVariance), {channels}});
  context.AddOutput({StatisticsDType(out), {channels}});
  context.AddOutput({StatisticsDType(out), {channels}});
  context.AddOutput({DType::kUint8, {0}});
  return absl::OkStatus();
}

absl::Status LayerNormShape(const LayerNormAttrs& attrs, ShapeContext& context) {
  const TensorMeta& x = context.input(LayerNormAttrs::kX);
  PROA_RETURN_IF_ERROR(CheckEpsilon(attrs.epsilon));
  if (x.has_rank(0)) return Invalid("input 'x' must have rank 1 or more, but has shape []");
  TensorMeta statistics = TensorMeta::Unranked(StatisticsDType(x));
  Dim length = Dim::Unknown();
  if (x.ranked) {
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(attrs.begin_norm_axis, x.rank()));
    statistics = {statistics.dtype, Dims(x.dims.begin(), x.dims.begin() + axis)};
    length = Product(absl::MakeConstSpan(x.dims).subspan(axis));
  }
  for (const int input : {LayerNormAttrs::kScale, LayerNormAttrs::kBias}) {
    PROA_ASSIGN_OR_RETURN(length, UnifyVector(context, input, length));
  }
  context.AddOutput(x);
  context.AddOutput(statistics);
  context.AddOutput(statistics);
  return absl::OkStatus();
}

absl::Status FusedBiasResidualLayernormShape(const FusedBiasResidualLayernormAttrs& attrs,
                                             ShapeContext& context) {
  using A = FusedBiasResidualLayernormAttrs;
  TensorMeta x = context.input(A::kX);
  PROA_RETURN_IF_ERROR(CheckEpsilon(attrs.epsilon));
  if (attrs.quant_scale > 0) return Unsupported("a quantized output is not supported");
  if (context.has(A::kResidual)) {
    PROA_RETURN_IF_ERROR(CheckSameDType(context, A::kResidual, A::kX));
    PROA_ASSIGN_OR_RETURN(x, UnifyShapes(x, context.input(A::kResidual), "residual"));
  }
  if (x.has_rank(0)) return Invalid("input 'x' must have rank 1 or more, but has shape []");
  Dim rows = Dim::Unknown();
  Dim length = Dim::Unknown();
  if (x.ranked) {
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(attrs.begin_norm_axis, x.rank()));
    rows = Product(absl::MakeConstSpan(x.dims).first(axis));
    length = Product(absl::MakeConstSpan(x.dims).subspan(axis));
  }
  for (const int input : {A::kBias, A::kNormWeight, A::kNormBias}) {
    PROA_ASSIGN_OR_RETURN(length, UnifyVector(context, input, length));
  }
  context.AddOutput(x);
  context.AddOutput(x);
  context.AddOutput({DType::kFloat32, {rows}});
  context.AddOutput({DType::kFloat32, {rows}});
  return absl::OkStatus();
}

absl::Status BatchNormGradShape(const BatchNormGradAttrs& attrs, ShapeContext& context) {
  using A = BatchNormGradAttrs;
  return AddGradients(BatchNormAttrs::Def(), attrs, context,
                      {A::kX, A::kSavedMean, A::kSavedVariance, A::kScale, kAbsentInput},
                      {A::kX, A::kSavedMean, A::kSavedMean});
}

absl::Status LayerNormGradShape(const LayerNormGradAttrs& attrs, ShapeContext& context) {
  using A = LayerNormGradAttrs;
  PROA_ASSIGN_OR_RETURN(
      const OutputInfos outputs,
      InferForward(LayerNormAttrs::Def(), attrs, context, {A::kX, A::kScale, kAbsentInput}));
  const TensorMeta& x = context.input(A::kX);
  const TensorMeta& statistics = outputs.flat[LayerNormAttrs::kMean].meta;
  PROA_RETURN_IF_ERROR(CheckInputIs(context, A::kMean, statistics));
  PROA_RETURN_IF_ERROR(CheckInputIs(context, A::kVariance, statistics));
  PROA_RETURN_IF_ERROR(CheckInputIs(context, A::kOutGrad, x));
  Dim length =
      x.ranked ? Product(absl::MakeConstSpan(x.dims).subspan(statistics.rank())) : Dim::Unknown();
  if (context.has(A::kScale) && !length.is_number()) length = context.input(A::kScale).dim(0);
  context.AddOutput(x);
  context.AddOutput({DTypeOf(context, A::kScale), {length}});
  context.AddOutput({DTypeOf(context, A::kScale), {length}});
  return absl::OkStatus();
}

}  // namespace proa::phi
