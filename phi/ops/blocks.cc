#include <bit>

#include "proa/phi/ops/blocks_rules.h"
#include "proa/phi/ops/composite/checks.h"
#include "proa/phi/ops/math.h"

namespace proa::phi {
namespace {

using composite::Inputs;
using composite::Require;
using composite::RequireRank;
using composite::RequireShape;

OperandList Enlarged(OperandList images, const std::vector<int64_t>& factors) {
  Require(factors.size() == images.size(), "takes a factor for each operand");
  for (size_t i = 0; i < images.size(); ++i) {
    Require(factors[i] > 0 && factors[i] <= 1024 &&
                std::has_single_bit(static_cast<uint64_t>(factors[i])),
            "a factor must be a power of 2 up to 1024, but is ", factors[i]);
    if (factors[i] == 1) continue;
    const auto scale = static_cast<double>(factors[i]);
    images[i] = math::NearestInterp(images[i], {}, {}, {},
                                    {.data_format = "NHWC", .scale = {scale, scale}});
  }
  return images;
}

Operand Joined(const OperandList& images, const std::vector<int64_t>& factors) {
  for (const Operand& image : images) {
    RequireRank(image, "an image", 4, 4);
    // A concat would leave it out, whatever its other sizes.
    Require(image.meta().dim(3) != 0, "an image must have channels");
  }
  return math::Concat(Enlarged(images, factors), 3);
}

}  // namespace

OperandLists DecomposeFusedSeparableConv2d(const FusedSeparableConv2dAttrs& attrs, Inputs inputs) {
  using A = FusedSeparableConv2dAttrs;
  Operand x = inputs[A::kInput][0];
  const bool projects = !inputs[A::kProjectFilter].empty();
  const auto convolve = [&](int filter, FusedConv2dAttrs stage, bool is_last) {
    stage.data_format = "NHWC";
    if (is_last) stage.epilogue = attrs.epilogue;
    x = math::FusedConv2d(x, inputs[filter][0], math::First(inputs[filter + 1]),
                          is_last ? inputs[A::kOperands] : OperandList(), stage);
  };
  const Dim any = Dim::Unknown();
  for (const int pointwise : {A::kExpandFilter, A::kProjectFilter}) {
    for (const Operand& filter : inputs[pointwise])
      RequireShape(filter, "a pointwise filter", {any, any, 1, 1});
  }
  const Operand& depthwise = inputs[A::kDepthwiseFilter][0];
  RequireShape(depthwise, "depthwise_filter", {any, 1, any, any});
  const Dim channels = depthwise.meta().dim(0);
  Require(channels.is_number() && std::in_range<int32_t>(channels.number()),
          "the channels of depthwise_filter must be known");

  if (!inputs[A::kExpandFilter].empty())
    convolve(A::kExpandFilter, {.epilogue = attrs.expand_epilogue}, false);
  convolve(A::kDepthwiseFilter,
           {attrs.strides, attrs.paddings, attrs.padding_algorithm, attrs.dilations,
            static_cast<int32_t>(channels.number()), "", attrs.depthwise_epilogue},
           !projects);
  if (projects) convolve(A::kProjectFilter, {}, true);
  return {{x}};
}

OperandLists DecomposeFusedSqueezedConv2d(const FusedSqueezedConv2dAttrs& attrs, Inputs inputs) {
  OperandLists stages(inputs.begin(), inputs.end());
  stages.resize(FusedSeparableConv2dAttrs::kOperands + 1);
  const Operand out =
      DecomposeFusedSeparableConv2d({attrs.strides, attrs.paddings, attrs.padding_algorithm,
                                     attrs.dilations, attrs.expand_epilogue, "", attrs.epilogue},
                                    stages)[0][0];
  return {{out},
          {math::Pool2d(out, {1, 1},
                        {.data_format = "NHWC", .pooling_type = "avg", .adaptive = true})}};
}

OperandLists DecomposeFusedGatheringConv2d(const FusedGatheringConv2dAttrs& attrs, Inputs inputs) {
  using A = FusedGatheringConv2dAttrs;
  Operand x = Joined(inputs[A::kImages], attrs.factors);
  for (const Operand& gate : inputs[A::kGate]) {
    Require(gate.dtype() == x.dtype(), "gate must have the dtype of the images");
    RequireShape(gate, "gate", {x.meta().dim(0), 1, 1, x.meta().dim(3)});
    x = x * gate;
  }
  return {{math::FusedConv2d(x, inputs[A::kFilter][0], math::First(inputs[A::kBias]),
                             inputs[A::kOperands],
                             {.strides = attrs.strides,
                              .paddings = attrs.paddings,
                              .padding_algorithm = attrs.padding_algorithm,
                              .data_format = "NHWC",
                              .epilogue = attrs.epilogue})}};
}

OperandLists DecomposeFusedUpsampledElementwise(const FusedUpsampledElementwiseAttrs& attrs,
                                                Inputs inputs) {
  return {{math::FusedElementwise(Enlarged(inputs[0], attrs.factors), {attrs.chain})}};
}

OperandLists DecomposeFusedUpsampledConcat(const FusedUpsampledConcatAttrs& attrs, Inputs inputs) {
  return {{Joined(inputs[0], attrs.factors)}};
}

OperandLists DecomposeFusedAttention(const FusedAttentionAttrs& attrs, Inputs inputs) {
  using A = FusedAttentionAttrs;
  for (const OperandList& input : inputs) {
    for (const Operand& x : input) RequireRank(x, "each input", 4, 4);
  }
  const auto swapped = [](const Operand& x) { return math::Transpose(x, {.perm = {0, 2, 1, 3}}); };
  Operand scores = math::Matmul(swapped(inputs[A::kQuery][0]), swapped(inputs[A::kKey][0]),
                                {.transpose_y = true}) *
                   attrs.scale;
  for (const Operand& mask : inputs[A::kMask]) scores = scores + mask;
  return {{swapped(math::Matmul(math::Softmax(scores), swapped(inputs[A::kValue][0])))}};
}

OperandLists DecomposeFusedAddLayerNorm(const FusedAddLayerNormAttrs& attrs, Inputs inputs) {
  using A = FusedAddLayerNormAttrs;
  const Operand& x = inputs[A::kX][0];
  const Operand& residual = inputs[A::kResidual][0];
  Require(residual.dtype() == x.dtype(), "residual must have the dtype of x");
  RequireRank(x, "x", 1, kMaxRank);
  RequireShape(residual, "residual", x.meta().dims);
  const Operand sum = x + residual;
  return {{math::LayerNorm(sum, math::First(inputs[A::kScale]), math::First(inputs[A::kBias]),
                           {attrs.epsilon, attrs.begin_norm_axis})},
          {sum}};
}

}  // namespace proa::phi
