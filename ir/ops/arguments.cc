#include "proa/ir/ops/arguments.h"

#include <algorithm>
#include <utility>

#include "proa/ir/ops/builtin.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/creation_ops.h"

namespace proa::ir {
namespace {

using ::proa::phi::DType;
using ::proa::phi::Scalar;

absl::StatusOr<Value> Make(Builder& builder, Value value, DType literal) { return value; }

absl::StatusOr<Value> Make(Builder& builder, const ScalarArg& scalar, DType literal) {
  if (const Value* value = std::get_if<Value>(&scalar.held)) return *value;
  const Scalar number = std::get<Scalar>(scalar.held);
  if (IsInteger(literal)) {
    int64_t whole = 0;
    PROA_RETURN_IF_ERROR(WithContext(FromAttribute(number, whole), "a literal"));
    if (!std::in_range<int32_t>(whole)) literal = DType::kInt64;
  }
  return builder.Apply(phi::FullAttrs{.shape = {1}, .value = number, .dtype = literal}, {});
}

absl::StatusOr<Value> Make(Builder& builder, const ListArg& list, DType literal) {
  if (list.whole || list.members.empty()) return list.whole;
  return builder.Apply(CombineAttrs{}, list.members);
}

absl::StatusOr<Value> Make(Builder& builder, const IntArrayArg& array, DType literal) {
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
    PROA_ASSIGN_OR_RETURN(members.emplace_back(), Make(builder, element, DType::kInt64));
  }
  return builder.Apply(CombineAttrs{}, members);
}

// float32 suits a factor or a bound unless the tensor that it acts on has more precision.
DType LiteralDType(const phi::OperandDef& def, absl::Span<const Value> earlier) {
  if (def.literal_dtype != DType::kFloat32 || earlier.empty() || !earlier[0] ||
      earlier[0].type().is_vector()) {
    return def.literal_dtype;
  }
  const DType dtype = earlier[0].meta().dtype;
  return dtype == DType::kFloat64 || IsInteger(dtype) ? DType::kFloat64 : DType::kFloat32;
}

}  // namespace

absl::StatusOr<Operation*> BuildFromArgs(Builder& builder, phi::Op op,
                                         absl::Span<const Argument> arguments,
                                         std::vector<std::unique_ptr<Block>> regions) {
  const absl::Span<const phi::OperandDef> inputs = op.def().inputs;
  std::vector<Value> operands;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const DType literal = i < inputs.size() ? LiteralDType(inputs[i], operands) : DType::kInt64;
    const auto make = [&](const auto& argument) { return Make(builder, argument, literal); };
    PROA_ASSIGN_OR_RETURN(operands.emplace_back(), std::visit(make, arguments[i]));
  }
  return builder.Create(std::move(op), operands, std::move(regions));
}

}  // namespace proa::ir
