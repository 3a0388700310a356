// What the generated builders take. A mutable attribute is an operand in the IR, so a literal given
// for one becomes a `full` or a `full_int_array`, and a list becomes a `combine`.

#ifndef PROA_IR_OPS_ARGUMENTS_H_
#define PROA_IR_OPS_ARGUMENTS_H_

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/ir/core/builder.h"
#include "proa/phi/core/scalar.h"

namespace proa::ir {

// NOLINTBEGIN(google-explicit-constructor): these exist to be converted to.

// A number, or a tensor of one element.
struct ScalarArg {
  ScalarArg(Value value) : held(value) {}
  ScalarArg(phi::Scalar number) : held(number) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  ScalarArg(T number) : held(phi::Scalar(number)) {}

  std::variant<Value, phi::Scalar> held;
};

// One integer tensor, or a list of numbers and tensors in any mix.
struct IntArrayArg {
  IntArrayArg(Value whole) : whole(whole) {}
  IntArrayArg(std::initializer_list<ScalarArg> elements) : elements(elements) {}
  IntArrayArg(std::vector<ScalarArg> elements) : elements(std::move(elements)) {}
  IntArrayArg(absl::Span<const int64_t> numbers) : elements(numbers.begin(), numbers.end()) {}
  IntArrayArg(const std::vector<int64_t>& numbers) : elements(numbers.begin(), numbers.end()) {}

  Value whole;
  std::vector<ScalarArg> elements;
};

// A value of vector type, or tensors to pack into one. An empty list is an absent operand.
struct ListArg {
  ListArg(Value whole) : whole(whole) {}
  ListArg(std::initializer_list<Value> members) : members(members) {}
  ListArg(std::vector<Value> members) : members(std::move(members)) {}

  Value whole;
  std::vector<Value> members;
};

// NOLINTEND(google-explicit-constructor)

using Argument = std::variant<Value, ScalarArg, IntArrayArg, ListArg>;

// Builder::Create, after making a value of each argument.
absl::StatusOr<Operation*> BuildFromArgs(Builder& builder, phi::Op op,
                                         absl::Span<const Argument> arguments,
                                         std::vector<std::unique_ptr<Block>> regions = {});

}  // namespace proa::ir

#endif  // PROA_IR_OPS_ARGUMENTS_H_
