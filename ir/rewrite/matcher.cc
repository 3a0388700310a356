#include "proa/ir/rewrite/matcher.h"

#include <algorithm>
#include <optional>

#include "absl/types/span.h"
#include "proa/ir/rewrite/match.h"

namespace proa::ir::m {
namespace {

using Rest = Matcher::Rest;

template <typename T>
bool Capture(T* capture, T value, Rest rest) {
  const T old = std::exchange(*capture, value);
  if (rest()) return true;
  *capture = old;
  return false;
}

// Matches the operands from `index` on. If `swapped`, the first two change places.
bool MatchOperands(const Operation& operation, absl::Span<const Matcher> operands, int index,
                   bool swapped, Rest rest) {
  if (index == std::ssize(operands)) return rest();
  return operands[index](operation.operand(swapped && index < 2 ? 1 - index : index), [&] {
    return MatchOperands(operation, operands, index + 1, swapped, rest);
  });
}

Matcher OpIf(std::function<bool(const phi::OpDef&)> test, std::vector<Matcher> operands) {
  return Matcher([test = std::move(test), operands = std::move(operands)](Value value, Rest rest) {
    const Operation* operation = value.defining_op();
    if (operation == nullptr || value.index() != 0 || !test(operation->def()) ||
        operation->operand_count() < std::ssize(operands)) {
      return false;
    }
    return MatchOperands(*operation, operands, 0, false, rest) ||
           (operation->def().has(phi::Trait::kCommutative) &&
            MatchOperands(*operation, operands, 0, true, rest));
  });
}

}  // namespace

Matcher::Matcher(Value* capture)
    : Matcher([capture](Value value, Rest rest) {
        return (!*capture || *capture == value) && Capture(capture, value, rest);
      }) {}

Matcher Matcher::And(Matcher other) const {
  return Matcher([first = *this, second = std::move(other)](Value value, Rest rest) {
    return first(value, [&] { return second(value, rest); });
  });
}

Matcher Matcher::As(Value* capture) const { return And(capture); }

Matcher Matcher::Where(std::function<bool(Value)> test) const {
  return And(Matcher(
      [test = std::move(test)](Value value, Rest rest) { return value && test(value) && rest(); }));
}

Matcher Matcher::Rank(int rank) const {
  return Where(
      [rank](Value value) { return !value.type().is_vector() && value.meta().has_rank(rank); });
}

Matcher Matcher::OneUse() const {
  return Where([](Value value) {
    return value.has_one_use() && value.defining_op() != nullptr &&
           value.all_users([&](const Operation* user) { return user->block() == value.block(); });
  });
}

Matcher Any() {
  return Matcher([](Value, Rest rest) { return rest(); });
}

Matcher Absent() {
  return Matcher([](Value value, Rest rest) { return !value && rest(); });
}

Matcher Constant() {
  return Matcher([](Value value, Rest rest) { return ConstantOf(value) != nullptr && rest(); });
}

Matcher Scalar(double* capture) {
  return Matcher([capture](Value value, Rest rest) {
    const std::optional<double> scalar = ConstantScalar(value);
    return scalar && Capture(capture, *scalar, rest);
  });
}

Matcher ScalarIs(double wanted) {
  return Matcher(
      [wanted](Value value, Rest rest) { return ConstantScalar(value) == wanted && rest(); });
}

Matcher AnyOf(std::vector<Matcher> alternatives) {
  return Matcher([alternatives = std::move(alternatives)](Value value, Rest rest) {
    return std::ranges::any_of(alternatives, [&](const Matcher& one) { return one(value, rest); });
  });
}

Matcher Optional(const Matcher& inner, absl::FunctionRef<Matcher(const Matcher&)> around) {
  return AnyOf({around(inner), inner});
}

Matcher OpOf(const phi::OpDef& def, std::vector<Matcher> operands) {
  return OpIf([wanted = &def](const phi::OpDef& found) { return &found == wanted; },
              std::move(operands));
}

Matcher OpWithTrait(phi::Trait trait, std::vector<Matcher> operands) {
  return OpIf([trait](const phi::OpDef& found) { return found.has(trait); }, std::move(operands));
}

}  // namespace proa::ir::m
