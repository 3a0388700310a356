#include <string_view>

#include "proa/phi/ops/chain.h"
#include "proa/phi/ops/fused_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using Inputs = absl::Span<const OperandList>;
using Opcode = Chain::Opcode;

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
  const Chain chain = OrThrow(Chain::Parse(text, static_cast<int>(registers.size())));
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

}  // namespace proa::phi
