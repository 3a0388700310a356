#include "proa/ir/ops/arguments.h"

#include <algorithm>
#include <utility>

#include "proa/ir/ops/builtin.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/support/literal.h"

namespace proa::ir {
namespace {

using ::proa::phi::DType;
using ::proa::phi::Scalar;

// The input that an argument is for, and the dtype of the op's first.
struct Place {
  phi::OperandDef input;
  DType first = DType::kUndefined;
};

absl::StatusOr<Value> Make(Builder& builder, Value value, const Place& place) { return value; }

absl::StatusOr<Value> Make(Builder& builder, const ScalarArg& scalar, const Place& place) {
  if (const Value* value = std::get_if<Value>(&scalar.held)) return *value;
  const Scalar number = std::get<Scalar>(scalar.held);
  PROA_ASSIGN_OR_RETURN(const DType dtype, LiteralDType(place.input, place.first, number));
  return builder.Apply(phi::FullAttrs{.shape = {1}, .value = number, .dtype = dtype}, {});
}

absl::StatusOr<Value> Make(Builder& builder, const ListArg& list, const Place& place) {
  if (list.whole || list.members.empty()) return list.whole;
  return builder.Apply(CombineAttrs{}, list.members);
}

absl::StatusOr<Value> Make(Builder& builder, const IntArrayArg& array, const Place& place) {
  if (array.whole) return array.whole;
  std::vector<Scalar> numbers;
  for (const ScalarArg& element : array.elements) {
    if (const Scalar* number = std::get_if<Scalar>(&element.held)) numbers.push_back(*number);
  }
  if (numbers.size() == array.elements.size()) {
    phi::FullIntArrayAttrs attrs;
    PROA_RETURN_IF_ERROR(WithContext(FromAttribute(numbers, attrs.value), "a literal"));
    return builder.Apply(std::move(attrs), {});
  }
  std::vector<Value> members;
  for (const ScalarArg& element : array.elements) {
    PROA_ASSIGN_OR_RETURN(members.emplace_back(), Make(builder, element, place));
  }
  return builder.Apply(CombineAttrs{}, members);
}

}  // namespace

absl::StatusOr<Operation*> BuildFromArgs(Builder& builder, phi::Op op,
                                         absl::Span<const Argument> arguments,
                                         std::vector<std::unique_ptr<Block>> regions) {
  const absl::Span<const phi::OperandDef> inputs = op.def().inputs;
  std::vector<Value> operands;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool typed = i > 0 && operands[0] && !operands[0].type().is_vector();
    const Place place{i < inputs.size() ? inputs[i] : phi::OperandDef(),
                      typed ? operands[0].meta().dtype : DType::kUndefined};
    const auto make = [&](const auto& argument) { return Make(builder, argument, place); };
    PROA_ASSIGN_OR_RETURN(operands.emplace_back(), std::visit(make, arguments[i]));
  }
  return builder.Create(std::move(op), operands, std::move(regions));
}

}  // namespace proa::ir
