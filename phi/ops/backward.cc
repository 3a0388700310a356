#include <initializer_list>
#include <utility>
#include <vector>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/backward_ops.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/resample_ops.h"

namespace proa::phi {
namespace {

constexpr int kAbsent = -1;

absl::Status CheckInput(const ShapeContext& context, int input, const TensorMeta& wanted) {
  TensorMeta given = context.input(input);
  given.layout = wanted.layout;
  if (Compatible(given, wanted)) return absl::OkStatus();
  return Invalid("input '", context.def().inputs[input].name, "' must be ", wanted.dtype,
                 " of shape ", wanted.ShapeString(), ", but is ", given.dtype, " of shape ",
                 given.ShapeString());
}

// The outputs of the forward op, given these of the gradient op's inputs. Its rule checks them.
absl::StatusOr<OutputInfos> InferForward(const OpDef& forward, const Op& op,
                                         const ShapeContext& context,
                                         std::initializer_list<int> inputs) {
  Arity arity;
  std::vector<TensorInfo> flat;
  for (const int input : inputs) {
    const auto tensors = input == kAbsent ? absl::Span<const TensorInfo>() : context.list(input);
    arity.Append(tensors.size());
    flat.insert(flat.end(), tensors.begin(), tensors.end());
  }
  PROA_ASSIGN_OR_RETURN(const Op forward_op, op.As(forward));
  return InferOutputs(forward_op, {arity, flat.data()});
}

// Checks out_grad against the forward op's output, and adds a gradient for each of `sources`.
template <typename Attrs>
absl::Status AddGradients(const OpDef& forward, const Attrs& attrs, ShapeContext& context,
                          std::initializer_list<int> inputs, std::initializer_list<int> sources) {
  PROA_ASSIGN_OR_RETURN(const OutputInfos outputs, InferForward(forward, attrs, context, inputs));
  PROA_RETURN_IF_ERROR(CheckInput(context, Attrs::kOutGrad, outputs.flat[0].meta));
  for (const int source : sources) context.AddOutput(context.input(source));
  return absl::OkStatus();
}

}  // namespace

absl::Status Conv2dGradShape(const Conv2dGradAttrs& attrs, ShapeContext& context) {
  using A = Conv2dGradAttrs;
  return AddGradients(Conv2dAttrs::Def(), attrs, context, {A::kInput, A::kFilter},
                      {A::kInput, A::kFilter});
}

absl::Status Conv2dTransposeGradShape(const Conv2dTransposeGradAttrs& attrs,
                                      ShapeContext& context) {
  using A = Conv2dTransposeGradAttrs;
  return AddGradients(Conv2dTransposeAttrs::Def(), attrs, context,
                      {A::kX, A::kFilter, A::kOutputSize}, {A::kX, A::kFilter});
}

absl::Status Pool2dGradShape(const Pool2dGradAttrs& attrs, ShapeContext& context) {
  using A = Pool2dGradAttrs;
  return AddGradients(Pool2dAttrs::Def(), attrs, context, {A::kX, A::kKernelSize}, {A::kX});
}

absl::Status Pool2dDoubleGradShape(const Pool2dDoubleGradAttrs& attrs, ShapeContext& context) {
  using A = Pool2dDoubleGradAttrs;
  PROA_ASSIGN_OR_RETURN(const OutputInfos outputs,
                        InferForward(Pool2dAttrs::Def(), attrs, context, {A::kX, A::kKernelSize}));
  PROA_RETURN_IF_ERROR(CheckInput(context, A::kXGradGrad, context.input(A::kX)));
  context.AddOutput(outputs.flat[0].meta);
  return absl::OkStatus();
}

absl::Status BatchNormGradShape(const BatchNormGradAttrs& attrs, ShapeContext& context) {
  using A = BatchNormGradAttrs;
  return AddGradients(BatchNormAttrs::Def(), attrs, context,
                      {A::kX, A::kSavedMean, A::kSavedVariance, A::kScale, kAbsent},
                      {A::kX, A::kSavedMean, A::kSavedMean});
}

absl::Status LayerNormGradShape(const LayerNormGradAttrs& attrs, ShapeContext& context) {
  using A = LayerNormGradAttrs;
  PROA_ASSIGN_OR_RETURN(
      const OutputInfos outputs,
      InferForward(LayerNormAttrs::Def(), attrs, context, {A::kX, A::kScale, kAbsent}));
  const TensorMeta& x = context.input(A::kX);
  const TensorMeta& statistics = outputs.flat[LayerNormAttrs::kMean].meta;
  PROA_RETURN_IF_ERROR(CheckInput(context, A::kMean, statistics));
  PROA_RETURN_IF_ERROR(CheckInput(context, A::kVariance, statistics));
  PROA_RETURN_IF_ERROR(CheckInput(context, A::kOutGrad, x));
  Dim length =
      x.ranked ? Product(absl::MakeConstSpan(x.dims).subspan(statistics.rank())) : Dim::Unknown();
  if (context.has(A::kScale) && !length.is_number()) length = context.input(A::kScale).dim(0);
  context.AddOutput(x);
  context.AddOutput({x.dtype, {length}});
  context.AddOutput({x.dtype, {length}});
  return absl::OkStatus();
}

absl::Status SoftmaxGradShape(const SoftmaxGradAttrs& attrs, ShapeContext& context) {
  using A = SoftmaxGradAttrs;
  return AddGradients(SoftmaxAttrs::Def(), attrs, context, {A::kOut}, {A::kOut});
}

absl::Status ReluGradShape(const ReluGradAttrs& attrs, ShapeContext& context) {
  using A = ReluGradAttrs;
  return AddGradients(ReluAttrs::Def(), attrs, context, {A::kOut}, {A::kOut});
}

absl::Status GeluGradShape(const GeluGradAttrs& attrs, ShapeContext& context) {
  using A = GeluGradAttrs;
  return AddGradients(GeluAttrs::Def(), attrs, context, {A::kX}, {A::kX});
}

absl::Status EmbeddingGradShape(const EmbeddingGradAttrs& attrs, ShapeContext& context) {
  using A = EmbeddingGradAttrs;
  return AddGradients(EmbeddingAttrs::Def(), attrs, context, {A::kX, A::kWeight}, {A::kWeight});
}

absl::Status NearestInterpGradShape(const NearestInterpGradAttrs& attrs, ShapeContext& context) {
  using A = NearestInterpGradAttrs;
  return AddGradients(NearestInterpAttrs::Def(), attrs, context,
                      {A::kX, A::kOutSize, A::kSizeTensor, A::kScaleTensor}, {A::kX});
}

}  // namespace proa::phi
