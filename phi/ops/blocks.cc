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

OperandLists DecomposeFusedUpsampledElementwise(const FusedUpsampledElementwiseAttrs& attrs,
                                                Inputs inputs) {
  return {{math::FusedElementwise(Enlarged(inputs[0], attrs.factors), {attrs.chain})}};
}

OperandLists DecomposeFusedUpsampledConcat(const FusedUpsampledConcatAttrs& attrs, Inputs inputs) {
  for (const Operand& image : inputs[0]) RequireRank(image, "an operand", 4, 4);
  return {{math::Concat(Enlarged(inputs[0], attrs.factors), 3)}};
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

}  // namespace proa::phi
