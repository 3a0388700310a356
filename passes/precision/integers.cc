#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/affine.h"
#include "proa/passes/fuse/linear.h"
#include "proa/passes/precision/conversions.h"
#include "proa/passes/precision/precision.h"
#include "proa/passes/precision/weight_matrix.h"
#include "proa/passes/simplify/permutation.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/quantization_ops.h"

namespace proa::passes {
namespace {

using ::proa::phi::Chain;
using ::proa::phi::DType;
using Opcode = Chain::Opcode;

// How far from an integer a level may be, after the rounding of the scales that were folded in.
constexpr float kLevelTolerance = 1e-3F;

// For a small number. std::rint is a call, unless the build asks for SSE4.
float Rounded(float number) {
  constexpr float kRounder = 0x1.8p23F;
  return (number + kRounder) - kRounder;
}

bool IsLevel(float number) { return std::abs(number - Rounded(number)) <= kLevelTolerance; }

// What a round_to_range's levels are stored as, in a uint8: level + offset.
std::optional<int> OffsetOfLevels(const ir::Operation& round) {
  const auto& attrs = round.op().as<phi::RoundToRangeAttrs>();
  if (round.result().meta().dtype != DType::kFloat32) return std::nullopt;
  if (attrs.low >= -128 && attrs.high <= 127) return 128;
  return attrs.low >= 0 && attrs.high <= 255 ? std::optional(0) : std::nullopt;
}

Chain ChainOfLevels(const ir::Operation& round, int offset) {
  const auto& attrs = round.op().as<phi::RoundToRangeAttrs>();
  Chain chain{1, {{Opcode::kAffine, 0, 0, 1, static_cast<float>(offset)}}};
  if (attrs.high - attrs.low < 255) {
    chain.steps.push_back({Opcode::kClip, 1, 0, static_cast<float>(attrs.low + offset),
                           static_cast<float>(attrs.high + offset)});
  }
  chain.steps.push_back({Opcode::kToUint8, chain.result()});
  return chain;
}

// A product's input, as levels that have been moved about and then mapped.
struct QuantizedInput {
  static std::optional<QuantizedInput> Of(ir::Value x, int axis, int64_t channels) {
    QuantizedInput input{.map = Affine::Identity(channels)};
    for (const ir::Operation* op = x.defining_op(); op != nullptr; op = x.defining_op()) {
      if (op->is<phi::RoundToRangeAttrs>()) {
        const std::optional<int> offset = OffsetOfLevels(*op);
        if (!offset) return std::nullopt;
        input.round = op;
        input.offset = *offset;
        return input;
      }
      const std::optional<std::vector<int64_t>> order = PermutationOf(x);
      if (order || (op->def().has(phi::Trait::kView) && x.index() == 0)) {
        axis = order && axis >= 0 ? static_cast<int>((*order)[axis]) : -1;
        input.moves.push_back(op);
        x = op->operand(0);
        continue;
      }
      const std::optional<Expression> expression = ExpressionOf(*op);
      x = expression ? SoleVariable(*expression) : ir::Value();
      if (!expression || !x || !SameShape(x.meta(), op->result().meta())) break;
      const std::optional<Affine> affine = AffineOf(*expression, x, axis, channels);
      if (!affine) break;
      input.map.Follow(*affine);
    }
    return std::nullopt;
  }

  // The stored level that stands for 0 in each channel, if each has one.
  std::optional<std::vector<int64_t>> ZeroPoints() const {
    std::vector<int64_t> points;
    for (size_t c = 0; c < map.scale.size(); ++c) {
      const float point =
          static_cast<float>(offset) - (map.shift[c] == 0 ? 0 : map.shift[c] / map.scale[c]);
      if (!IsLevel(point) || point < -0.5F || point > 255.5F) return std::nullopt;
      points.push_back(std::lrint(point));
    }
    return points;
  }

  absl::StatusOr<ir::Value> Build(ir::Builder& builder) const {
    PROA_ASSIGN_OR_RETURN(
        ir::Value levels,
        BuildChain({ChainOfLevels(*round, offset), {round->operand(0)}}, builder));
    for (const ir::Operation* move : std::views::reverse(moves)) {
      std::vector<ir::Value> operands = move->operands();
      operands[0] = levels;
      PROA_ASSIGN_OR_RETURN(levels, builder.Apply(move->op(), operands));
    }
    return levels;
  }

  const ir::Operation* round = nullptr;
  int offset = 0;
  std::vector<const ir::Operation*> moves;  // The last comes first.
  Affine map;
};

// The greatest step of which all the numbers are multiples that fit an int8. They become those.
std::optional<float> DivideByStep(std::vector<float>& numbers) {
  float peak = 0;
  for (const float number : numbers) peak = std::abs(number) > std::abs(peak) ? number : peak;
  for (int level = 1; level <= 128; ++level) {
    // Only a negative level can be 128 in size.
    const float inverse = peak == 0 ? 1 : static_cast<float>(-level) / peak;
    const auto fits = [&](float x) { return IsLevel(x * inverse) && x * inverse < 127.5F; };
    if (!std::ranges::all_of(numbers, fits)) continue;
    for (float& number : numbers) number = Rounded(number * inverse);
    return 1 / inverse;
  }
  return std::nullopt;
}

// Writes the levels of the weights times their input's scales, and gives each channel's step.
std::optional<std::vector<double>> FindLevels(const WeightMatrix& matrix,
                                              const std::vector<float>& input_scales,
                                              int8_t* levels) {
  const auto* weights = matrix.tensor.data<const float>();
  std::vector<double> steps;
  std::vector<float> row(matrix.depth());
  for (int64_t out = 0; out < matrix.outs; ++out) {
    float* next = row.data();
    matrix.ForEachWeight(out,
                         [&](int64_t i, int64_t in) { *next++ = weights[i] * input_scales[in]; });
    const std::optional<float> step = DivideByStep(row);
    if (!step) return std::nullopt;
    next = row.data();
    matrix.ForEachWeight(out,
                         [&](int64_t i, int64_t) { levels[i] = static_cast<int8_t>(*next++); });
    steps.push_back(*step);
  }
  return steps;
}

absl::StatusOr<bool> MultiplyLevels(const Target& target, ir::Operation* root,
                                    ir::Rewriter& rewriter) {
  std::optional<Linear> linear =
      root->result_count() == 1 ? Linear::Of(root->result()) : std::nullopt;
  const std::optional<WeightMatrix> matrix = linear ? WeightMatrix::Of(*linear) : std::nullopt;
  if (!linear || !matrix) return false;
  const auto input = QuantizedInput::Of(linear->operands[0], matrix->input_axis, matrix->ins);
  const std::optional<std::vector<int64_t>> zero_points =
      input ? input->ZeroPoints() : std::nullopt;
  if (!input || !zero_points) return false;
  PROA_ASSIGN_OR_RETURN(const phi::Tensor levels,
                        phi::Tensor::Allocate(DType::kInt8, matrix->tensor.shape()));
  const auto steps = FindLevels(*matrix, input->map.scale, levels.data<int8_t>());
  if (!steps) return false;

  phi::TensorMeta x = linear->operands[0].meta();
  x.dtype = DType::kUint8;
  const bool transposes = TransposesInput(*linear);
  if (transposes) StopTransposingInput(*linear);
  PROA_ASSIGN_OR_RETURN(linear->op, linear->op.With("zero_points", phi::ToAttribute(*zero_points)));
  PROA_ASSIGN_OR_RETURN(linear->op, linear->op.With("filter_scales", phi::ToAttribute(*steps)));
  if (!linear->IsTunedFor(target, transposes ? Transposed(x) : x, levels)) return false;

  PROA_ASSIGN_OR_RETURN(linear->operands[0], input->Build(rewriter));
  if (transposes) {
    PROA_ASSIGN_OR_RETURN(linear->operands[0], Transposed(linear->operands[0], rewriter));
  }
  PROA_ASSIGN_OR_RETURN(linear->weights(), rewriter.Apply(ir::ConstantAttrs{levels}, {}));
  PROA_ASSIGN_OR_RETURN(const ir::Value product, linear->Build(rewriter));
  return rewriter.Replace(root, {product});
}

// What else reads the levels can read the same uint8 tensor.
absl::StatusOr<bool> StoreLevels(const Target& target, ir::Operation* round,
                                 ir::Rewriter& rewriter) {
  const std::optional<int> offset = OffsetOfLevels(*round);
  if (!offset) return false;
  const Chain chain = ChainOfLevels(*round, *offset);
  if (!target.Accepts(phi::FusedElementwiseAttrs{chain}, {round->operand(0)})) return false;
  PROA_ASSIGN_OR_RETURN(const ir::Value stored, BuildChain({chain, {round->operand(0)}}, rewriter));
  const Chain widening{1, {{Opcode::kAffine, 0, 0, 1, static_cast<float>(-*offset)}}};
  PROA_ASSIGN_OR_RETURN(const ir::Value levels, BuildChain({widening, {stored}}, rewriter));
  return rewriter.Replace(round, {levels});
}

}  // namespace

Pass UseIntegers(const Target& target) {
  const ir::Pattern products(nullptr, std::bind_front(MultiplyLevels, target));
  const ir::Pattern rest(&phi::RoundToRangeAttrs::Def(), std::bind_front(StoreLevels, target));
  return {"use-integers", "Runs the products of a quantized model on 8-bit integers.",
          [products, rest](ir::Program& program) -> absl::StatusOr<bool> {
            PROA_ASSIGN_OR_RETURN(const bool changed, ApplyPatterns(program, {products}));
            // With no product to gain, levels stay floats, which can hold a NaN.
            if (changed) PROA_RETURN_IF_ERROR(ApplyPatterns(program, {rest}).status());
            return changed;
          }};
}

}  // namespace proa::passes
