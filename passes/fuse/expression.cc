#include "proa/passes/fuse/expression.h"

#include <algorithm>
#include <utility>

#include "proa/ir/rewrite/match.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/support/reciprocal.h"

namespace proa::passes {
namespace {

using ::proa::phi::Chain;
using Opcode = Chain::Opcode;

// Adding it changes no number, while adding 0 would turn -0 into 0.
constexpr float kNoBias = -0.0F;

// x op c, or c op x, as a step on x.
std::optional<Chain::Step> WithNumber(Opcode opcode, float c, bool number_first) {
  switch (opcode) {
    case Opcode::kAdd:
      return Chain::Step{Opcode::kAffine, 0, 0, 1, c};
    case Opcode::kSubtract:
      return number_first ? Chain::Step{Opcode::kAffine, 0, 0, -1, c}
                          : Chain::Step{Opcode::kAffine, 0, 0, 1, -c};
    case Opcode::kMultiply:
      return Chain::Step{Opcode::kAffine, 0, 0, c, kNoBias};
    case Opcode::kDivide:
      if (number_first || !phi::HasExactReciprocal(c)) return std::nullopt;
      return Chain::Step{Opcode::kAffine, 0, 0, 1 / c, kNoBias};
    default:
      return std::nullopt;
  }
}

Expression AbsorbNumber(Expression expression) {
  for (int i = 0; i < 2 && expression.inputs.size() == 2; ++i) {
    const ir::Value number = expression.inputs[i];
    const ir::Value x = expression.inputs[1 - i];
    const std::optional<double> c = ir::ConstantScalar(number);
    // A constant of a higher rank would add axes to the result.
    if (!c || number.meta().rank() > x.meta().rank()) continue;
    if (const auto step =
            WithNumber(expression.chain.steps[0].opcode, static_cast<float>(*c), i == 0)) {
      return {{1, {*step}}, {x}};
    }
  }
  return expression;
}

// Appends steps, reading `registers[i]` for their register i. Returns where their result is.
int Append(const Chain& from, std::vector<int> registers, Chain& to) {
  for (Chain::Step step : from.steps) {
    step.a = registers[step.a];
    step.b = step.binary() ? registers[step.b] : 0;
    to.steps.push_back(step);
    registers.push_back(to.result());
  }
  return registers[from.result()];
}

// (x * a) + b is one step.
void JoinScaleAndShift(Chain& chain) {
  if (chain.steps.size() < 2) return;
  const Chain::Step shift = chain.steps.back();
  Chain::Step& scale = chain.steps[chain.steps.size() - 2];
  if (shift.opcode == Opcode::kAffine && shift.alpha == 1 && shift.a == chain.result() - 1 &&
      scale.opcode == Opcode::kAffine && scale.beta == 0) {
    scale.beta += shift.beta;
    chain.steps.pop_back();
  }
}

}  // namespace

std::optional<Expression> ExpressionOf(const ir::Operation& operation) {
  if (!operation.def().has(phi::Trait::kElementwise) || operation.result().type().is_vector())
    return std::nullopt;
  if (operation.is<phi::FusedElementwiseAttrs>()) {
    const Chain& chain = operation.op().as<phi::FusedElementwiseAttrs>().chain;
    std::optional<std::vector<ir::Value>> inputs = ir::Members(operation.operand(0));
    if (!inputs || chain.steps.empty()) return std::nullopt;
    return Expression{chain, *std::move(inputs)};
  }
  std::optional<Chain> chain = ChainOf(
      operation.op(), [&](int input) { return ir::ConstantScalar(operation.operand(input)); });
  if (!chain) return std::nullopt;
  std::vector<ir::Value> inputs = operation.operands();
  inputs.resize(chain->inputs);
  // A chain computes in float32, whatever it reads.
  const auto is_float32 = [](ir::Value x) { return x.meta().dtype == phi::DType::kFloat32; };
  if (!is_float32(operation.result()) || !std::ranges::all_of(inputs, is_float32))
    return std::nullopt;
  return AbsorbNumber({*std::move(chain), std::move(inputs)});
}

std::optional<Expression> Substitute(const Expression& outer, ir::Value value,
                                     const Expression& inner) {
  Expression joined;
  const auto register_of = [&](ir::Value input) {
    return static_cast<int>(std::ranges::find(joined.inputs, input) - joined.inputs.begin());
  };
  const auto add = [&](ir::Value input) {
    if (register_of(input) == std::ssize(joined.inputs)) joined.inputs.push_back(input);
  };
  std::ranges::for_each(inner.inputs, add);
  for (const ir::Value input : outer.inputs) {
    if (input != value) add(input);
  }
  joined.chain.inputs = static_cast<int>(joined.inputs.size());

  std::vector<int> registers(inner.inputs.size());
  std::ranges::transform(inner.inputs, registers.begin(), register_of);
  const int result = Append(inner.chain, registers, joined.chain);
  registers.clear();
  for (const ir::Value input : outer.inputs)
    registers.push_back(input == value ? result : register_of(input));
  Append(outer.chain, registers, joined.chain);
  JoinScaleAndShift(joined.chain);
  if (joined.chain.inputs > Chain::kMaxInputs || joined.chain.steps.size() > Chain::kMaxSteps)
    return std::nullopt;
  return joined;
}

bool IsRepeatedIn(const phi::TensorMeta& part, const phi::TensorMeta& whole) {
  if (!part.ranked || !whole.ranked) return false;
  for (int i = 1; i <= whole.rank(); ++i) {
    if (whole.dims[whole.rank() - i] != 1 && (i > part.rank() || part.dims[part.rank() - i] == 1))
      return true;
  }
  return false;
}

}  // namespace proa::passes
