#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "proa/phi/ops/fused/chain.h"
#include "proa/phi/ops/fused_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using Opcode = Chain::Opcode;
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

Operand Apply(const Chain::Step& step, const Operand& a, const Operand& b) {
  switch (step.opcode) {
    case Opcode::kAdd:
      return a + b;
    case Opcode::kSubtract:
      return a - b;
    case Opcode::kMultiply:
      return a * b;
    case Opcode::kDivide:
      return a / b;
    case Opcode::kMaximum:
      return math::Maximum(a, b);
    case Opcode::kMinimum:
      return math::Minimum(a, b);
    case Opcode::kPrelu:
      return math::Where(a > 0, a, a * b);
    case Opcode::kAffine:
      return math::Scale(a, step.alpha, {.bias = step.beta});
    case Opcode::kClip:
      return math::Clip(a, step.alpha, step.beta);
    case Opcode::kHardsigmoid:
      return math::Hardsigmoid(a, {.slope = step.alpha, .offset = step.beta});
    case Opcode::kLeakyRelu:
      return math::LeakyRelu(a, {.negative_slope = step.alpha});
    case Opcode::kRelu:
      return math::Relu(a);
    case Opcode::kHardswish:
      return math::Hardswish(a);
    case Opcode::kSigmoid:
      return math::Sigmoid(a);
    case Opcode::kSwish:
      return math::Swish(a);
    case Opcode::kTanh:
      return math::Tanh(a);
    case Opcode::kGelu:
      return math::Gelu(a);
    case Opcode::kGeluTanh:
      return math::Gelu(a, {.approximate = true});
    case Opcode::kAbs:
      return math::Abs(a);
    case Opcode::kExp:
      return math::Exp(a);
    case Opcode::kSqrt:
      return math::Sqrt(a);
    case Opcode::kErf:
      break;
  }
  return math::Erf(a);
}

OperandLists ExpandChain(std::string_view text, OperandList registers) {
  const Chain chain =
      OrThrow(Chain::Parse(absl::StrCat(static_cast<int>(registers.size()), ":", text)));
  // For each register, a bit for each input that it depends on.
  std::vector<uint32_t> sources(chain.inputs);
  for (int i = 0; i < chain.inputs; ++i) sources[i] = 1U << i;
  for (const Chain::Step& step : chain.steps) {
    registers.push_back(Apply(step, registers[step.a], registers[step.b]));
    sources.push_back(sources[step.a] | (step.binary() ? sources[step.b] : 0));
  }
  // An input that the result does not depend on still broadcasts it.
  Operand result = registers[chain.result()];
  for (int i = 0; i < chain.inputs; ++i) {
    if (((sources[chain.result()] >> i) & 1U) != 0) continue;
    result = result * math::Fill(result.emitter(), math::SizesOf(registers[i]), 1, result.dtype());
  }
  return {{result}};
}

template <typename Attrs>
OperandLists Finish(const Attrs& attrs, Inputs inputs, const Operand& result, bool channels_first) {
  const Operand bias = math::First(inputs[Attrs::kBias]);
  OperandList registers = inputs[Attrs::kOperands];
  registers.insert(registers.begin(), result);
  if (bias) registers[0] = result + (channels_first ? math::AlongChannels(bias, result) : bias);
  return ExpandChain(attrs.epilogue, std::move(registers));
}

// The op's leading inputs, and its attributes, are those of `plain`.
Operand Unfused(const Op& op, const OpDef& plain, Inputs inputs) {
  return inputs[0][0].emitter().Emit(OrThrow(op.As(plain)), inputs.first(plain.inputs.size()),
                                     1)[0][0];
}

}  // namespace

OperandLists DecomposeFusedElementwise(const FusedElementwiseAttrs& attrs, Inputs inputs) {
  return ExpandChain(attrs.chain, inputs[0]);
}

OperandLists DecomposeFusedConv2d(const FusedConv2dAttrs& attrs, Inputs inputs) {
  return Finish(attrs, inputs, Unfused(attrs, Conv2dAttrs::Def(), inputs),
                attrs.data_format != "NHWC");
}

OperandLists DecomposeFusedConv2dTranspose(const FusedConv2dTransposeAttrs& attrs, Inputs inputs) {
  return Finish(attrs, inputs, Unfused(attrs, Conv2dTransposeAttrs::Def(), inputs),
                attrs.data_format != "NHWC");
}

OperandLists DecomposeFusedMatmul(const FusedMatmulAttrs& attrs, Inputs inputs) {
  const Operand product = Unfused(attrs, MatmulAttrs::Def(), inputs);
  OperandLists shaped(inputs.begin(), inputs.end());
  // The product of two vectors has no axis for the bias's.
  for (Operand& bias : shaped[FusedMatmulAttrs::kBias]) {
    if (product.rank() == 0) bias = math::Reshape(bias, {});
  }
  return Finish(attrs, shaped, product, false);
}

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
