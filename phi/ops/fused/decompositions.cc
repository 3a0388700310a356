#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "proa/phi/ops/fused/chain.h"
#include "proa/phi/ops/fused_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using Opcode = Chain::Opcode;
using composite::Inputs;
using composite::Require;
using composite::RequireRank;
using composite::RequireShape;

Operand As(const Operand& x, DType dtype) {
  return x.dtype() == dtype ? x : math::Cast(x, {.dtype = dtype});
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
    case Opcode::kSoftplus:
      return math::Softplus(a, {.beta = step.alpha, .threshold = step.beta});
    case Opcode::kElu:
      return math::Elu(a, {.alpha = step.alpha});
    case Opcode::kMish:
      return math::Mish(a, {.lambda = step.alpha});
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
    case Opcode::kRsqrt:
      return math::Rsqrt(a);
    case Opcode::kLog:
      return math::Log(a);
    case Opcode::kToBfloat16:
      return As(As(a, DType::kBFloat16), DType::kFloat32);
    case Opcode::kToUint8:
      return As(As(math::RoundToRange(a, {.low = 0, .high = 255}), DType::kUint8), DType::kFloat32);
    case Opcode::kErf:
      break;
  }
  return math::Erf(a);
}

OperandLists ExpandChain(const Chain& chain, OperandList registers) {
  for (Operand& input : registers) input = As(input, DType::kFloat32);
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
  return {{As(result, chain.result_dtype())}};
}

// A number for each channel of x, which are on axis 1 or else on the last.
template <typename T>
Operand PerChannel(const std::vector<T>& numbers, const Operand& x, bool channels_first) {
  const std::vector<float> floats(numbers.begin(), numbers.end());
  const Operand vector = x.emitter().Constant(
      Tensor::Of<float>(floats, x.rank() == 0 ? Shape() : Shape{std::ssize(floats)}));
  return channels_first ? math::AlongChannels(vector, x) : vector;
}

template <typename Attrs>
OperandLists Finish(const Attrs& attrs, Inputs inputs, Operand result, bool channels_first) {
  if (!attrs.filter_scales.empty())
    result = result * PerChannel(attrs.filter_scales, result, channels_first);
  const Operand bias = math::First(inputs[Attrs::kBias]);
  OperandList registers = inputs[Attrs::kOperands];
  registers.insert(registers.begin(), result);
  if (bias) registers[0] = result + (channels_first ? math::AlongChannels(bias, result) : bias);
  return ExpandChain(attrs.epilogue, std::move(registers));
}

// The op's leading inputs, and its attributes, are those of `plain`.
template <typename Attrs>
Operand Unfused(const Attrs& attrs, const OpDef& plain, Inputs inputs, bool channels_first) {
  OperandLists leading(inputs.begin(), inputs.begin() + plain.inputs.size());
  Operand& x = leading[0][0];
  for (Operand* factor : {&x, leading[1].data()}) *factor = As(*factor, DType::kFloat32);
  if constexpr (requires { attrs.transpose_x; }) {
    if (!attrs.zero_points.empty()) {
      const Operand zeros = PerChannel(attrs.zero_points, x, false);
      x = x - (attrs.transpose_x && x.rank() > 1 ? math::Unsqueeze(zeros, {1}) : zeros);
    }
  } else if (!attrs.zero_points.empty()) {
    x = x - PerChannel(attrs.zero_points, x, channels_first);
  }
  return x.emitter().Emit(OrThrow(Op(attrs).As(plain)), leading, 1)[0][0];
}

template <typename Attrs>
OperandLists ExpandConv(const Attrs& attrs, const OpDef& plain, Inputs inputs) {
  const bool channels_first = attrs.data_format != "NHWC";
  return Finish(attrs, inputs, Unfused(attrs, plain, inputs, channels_first), channels_first);
}

Operand Enlarged(const Operand& piece, int64_t scale) {
  Require(scale > 0 && scale <= kMaxPieceScale && std::has_single_bit(static_cast<uint64_t>(scale)),
          "a scale must be a power of 2 up to ", kMaxPieceScale, ", but is ", scale);
  if (scale == 1) return piece;
  return math::NearestInterp(
      piece, {}, {}, {},
      {.data_format = "NHWC", .scale = std::vector(2, static_cast<double>(scale))});
}

Operand Joined(const OperandList& pieces, const Chain& join) {
  if (!join.steps.empty()) return math::FusedElementwise(pieces, {join});
  for (const Operand& piece : pieces) {
    RequireRank(piece, "a piece", 4, 4);
    Require(piece.meta().dim(3) != 0, "a piece must have channels");
  }
  return pieces.size() == 1 ? pieces[0] : math::Concat(pieces, 3);
}

Operand SourceOf(const FusedConvBlockAttrs& attrs, Inputs inputs) {
  OperandList pieces = inputs[FusedConvBlockAttrs::kPieces];
  Require(attrs.scales.size() == pieces.size(), "takes a scale for each of its ", pieces.size(),
          " pieces, but has ", attrs.scales.size());
  for (size_t i = 0; i < pieces.size(); ++i) pieces[i] = Enlarged(pieces[i], attrs.scales[i]);
  Operand x = Joined(pieces, attrs.join);
  for (const Operand& gate : inputs[FusedConvBlockAttrs::kGate]) {
    Require(gate.dtype() == x.dtype(), "gate must have the dtype of the pieces");
    RequireRank(x, "a source with a gate", 4, 4);
    RequireShape(gate, "gate", {x.meta().dim(0), 1, 1, x.meta().dim(3)});
    x = x * gate;
  }
  return x;
}

// Removes the first `count` members of one of a block's lists, and returns them.
OperandList Take(absl::Span<const Operand>& list, int count, const char* name) {
  Require(count >= 0 && count <= std::ssize(list), "has too few ", name, " for its stages");
  OperandList taken(list.begin(), list.begin() + count);
  list.remove_prefix(count);
  return taken;
}

}  // namespace

OperandLists DecomposeFusedElementwise(const FusedElementwiseAttrs& attrs, Inputs inputs) {
  return ExpandChain(attrs.chain, inputs[0]);
}

OperandLists DecomposeFusedConv2d(const FusedConv2dAttrs& attrs, Inputs inputs) {
  return ExpandConv(attrs, Conv2dAttrs::Def(), inputs);
}

OperandLists DecomposeFusedConv2dTranspose(const FusedConv2dTransposeAttrs& attrs, Inputs inputs) {
  return ExpandConv(attrs, Conv2dTransposeAttrs::Def(), inputs);
}

OperandLists DecomposeFusedMatmul(const FusedMatmulAttrs& attrs, Inputs inputs) {
  const Operand product = Unfused(attrs, MatmulAttrs::Def(), inputs, false);
  OperandLists shaped(inputs.begin(), inputs.end());
  // The product of two vectors has no axis for the bias's.
  for (Operand& bias : shaped[FusedMatmulAttrs::kBias]) {
    if (product.rank() == 0) bias = math::Reshape(bias, {});
  }
  return Finish(attrs, shaped, product, false);
}

OperandLists DecomposeFusedConvBlock(const FusedConvBlockAttrs& attrs, Inputs inputs) {
  absl::Span<const Operand> filters = inputs[FusedConvBlockAttrs::kFilters];
  absl::Span<const Operand> biases = inputs[FusedConvBlockAttrs::kBiases];
  absl::Span<const Operand> operands = inputs[FusedConvBlockAttrs::kOperands];
  Operand x = SourceOf(attrs, inputs);
  for (const ConvStage& stage : attrs.stages) {
    x = math::FusedConv2d(
        x, Take(filters, 1, "filters")[0],
        math::First(Take(biases, stage.has_bias ? 1 : 0, "biases")),
        Take(operands, stage.epilogue.inputs - 1, "operands"),
        {stage.strides, stage.paddings, stage.padding_algorithm, stage.dilations, stage.groups,
         "NHWC", stage.epilogue, stage.zero_points, stage.filter_scales});
  }
  Require(filters.empty() && biases.empty() && operands.empty(),
          "has a filter, a bias or an operand that no stage takes");
  if (!attrs.sums_channels) return {{x}, {}};
  return {
      {x},
      {math::Pool2d(x, {1, 1}, {.data_format = "NHWC", .pooling_type = "avg", .adaptive = true})}};
}

OperandLists DecomposeFusedAttention(const FusedAttentionAttrs& attrs, Inputs inputs) {
  using A = FusedAttentionAttrs;
  for (const OperandList& input : inputs) {
    for (const Operand& x : input) RequireRank(x, "each input", 4, 4);
  }
  const Operand& query = inputs[A::kQuery][0];
  if (query.dtype() == DType::kBFloat16) {
    OperandLists wide(inputs.begin(), inputs.end());
    for (const int input : {A::kQuery, A::kKey, A::kValue}) {
      Require(wide[input][0].dtype() == query.dtype(),
              "key and value must have the dtype of query");
      wide[input][0] = As(wide[input][0], DType::kFloat32);
    }
    for (Operand& mask : wide[A::kMask])
      mask = mask.dtype() == query.dtype() ? As(mask, DType::kFloat32) : mask;
    return {{As(DecomposeFusedAttention(attrs, wide)[0][0], query.dtype())}};
  }
  const auto swapped = [](const Operand& x) { return math::Transpose(x, {.perm = {0, 2, 1, 3}}); };
  const auto for_each_head = [&](const Operand& given) {
    Operand x = attrs.heads_first ? given : swapped(given);
    const Dim all = query.meta().dims[2];
    const Dim own = x.meta().dims[1];
    if (all == own || own == 1) return x;
    if (!all.is_number() || !own.is_number()) {
      using composite::Size;
      const auto positive = [](const Size& size) { return size + 1 - Least(size, 1); };
      const Size sharers = positive(Size(query, 2) / positive(Size(x, 1)));
      return math::Flatten(math::Tile(math::Unsqueeze(x, {2}), {1, 1, sharers, 1, 1}),
                           {.start_axis = 1, .stop_axis = 2});
    }
    if (own == 0 || all.number() < own.number()) return x;
    Require(all.number() % own.number() == 0, "the ", all, " heads of query cannot share ", own);
    return math::RepeatInterleave(
        x, {.repeats = static_cast<int32_t>(all.number() / own.number()), .axis = 1});
  };
  Operand scores =
      math::Matmul(swapped(query), for_each_head(inputs[A::kKey][0]), {.transpose_y = true}) *
      attrs.scale;
  for (const Operand& mask : inputs[A::kMask]) {
    scores = mask.dtype() == DType::kBool
                 ? math::Where(mask, scores, math::Like(scores, attrs.hidden))
                 : scores + mask;
  }
  const Operand weights =
      attrs.causal ? math::FusedSoftmaxMaskUpperTriangle(scores) : math::Softmax(scores);
  return {{swapped(math::Matmul(weights, for_each_head(inputs[A::kValue][0])))}};
}

OperandLists DecomposePadImage(const PadImageAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[PadImageAttrs::kX][0];
  RequireRank(x, "x", 4, 4);
  Require(attrs.paddings.size() == 4, "paddings must have 4 widths");
  const bool last = composite::ChannelsLast(attrs.data_format);
  const std::vector<int64_t>& pad = attrs.paddings;
  const Operand padded = math::Pad3d(
      math::Unsqueeze(x, {last ? 1 : 2}), {pad[0], pad[1], pad[2], pad[3], 0, 0},
      {.mode = attrs.mode, .pad_value = attrs.value, .data_format = last ? "NDHWC" : "NCDHW"});
  return {{math::Squeeze(padded, {last ? 1 : 2})}};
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
