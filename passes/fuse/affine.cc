#include "proa/passes/fuse/affine.h"

#include <algorithm>

#include "proa/ir/rewrite/match.h"
#include "proa/passes/fuse/numbers.h"
#include "proa/phi/ops/support/reciprocal.h"

namespace proa::passes {
namespace {

using Opcode = phi::Chain::Opcode;
using Numbers = std::vector<float>;

// A constant's number for each channel, if it varies along no other axis and enlarges nothing.
std::optional<Numbers> PerChannel(ir::Value value, int axis, int64_t channels, int rank) {
  const phi::Tensor* tensor = ir::ConstantOf(value);
  if (tensor == nullptr || tensor->rank() > rank) return std::nullopt;
  if (tensor->numel() == 1) return Numbers(channels, NumbersOf(*tensor)[0]);
  axis -= rank - tensor->rank();
  if (axis < 0 || tensor->dim(axis) != channels || tensor->numel() != channels) return std::nullopt;
  return NumbersOf(*tensor);
}

// x op other, or other op x.
std::optional<Affine> AffineOfBinary(Opcode opcode, Numbers other, bool x_first) {
  const auto all = [&](float number) { return Numbers(other.size(), number); };
  if (opcode == Opcode::kAdd) return Affine{all(1), other};
  if (opcode == Opcode::kMultiply) return Affine{other, all(0)};
  if (opcode == Opcode::kSubtract && !x_first) return Affine{all(-1), other};
  if (!x_first || (opcode != Opcode::kSubtract && opcode != Opcode::kDivide)) return std::nullopt;
  if (opcode == Opcode::kDivide && !std::ranges::all_of(other, phi::HasExactReciprocal))
    return std::nullopt;
  for (float& number : other) number = opcode == Opcode::kDivide ? 1 / number : -number;
  return opcode == Opcode::kDivide ? Affine{other, all(0)} : Affine{all(1), other};
}

}  // namespace

void Affine::Follow(const Affine& first) {
  for (size_t c = 0; c < scale.size(); ++c) {
    shift[c] += scale[c] * first.shift[c];
    scale[c] *= first.scale[c];
  }
}

std::optional<Affine> AffineOf(const Expression& expression, ir::Value x, int axis,
                               int64_t channels) {
  const phi::Chain& chain = expression.chain;
  std::vector<std::optional<Numbers>> constants;
  for (const ir::Value input : expression.inputs) {
    constants.push_back(PerChannel(input, axis, channels, x.meta().rank()));
    if (input != x && !constants.back()) return std::nullopt;
  }
  constants.resize(chain.result() + 1);
  std::optional<Affine> whole;
  auto current = std::ranges::find(expression.inputs, x) - expression.inputs.begin();
  int next = chain.inputs;
  for (const phi::Chain::Step& step : chain.steps) {
    const bool x_first = step.a == current;
    const std::optional<Numbers>& other = constants[x_first ? step.b : step.a];
    std::optional<Affine> affine;
    if (step.opcode == Opcode::kAffine && x_first) {
      affine = {Numbers(channels, step.alpha), Numbers(channels, step.beta)};
    } else if (step.binary() && x_first != (step.b == current) && other) {
      affine = AffineOfBinary(step.opcode, *other, x_first);
    }
    if (!affine) return std::nullopt;
    if (whole) affine->Follow(*whole);
    whole = std::move(affine);
    current = next++;
  }
  return whole;
}

ir::Value SoleVariable(const Expression& expression) {
  ir::Value found;
  for (const ir::Value input : expression.inputs) {
    if (ir::ConstantOf(input) != nullptr) continue;
    if (found && found != input) return {};
    found = input;
  }
  return found;
}

}  // namespace proa::passes
