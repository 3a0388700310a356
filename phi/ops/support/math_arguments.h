// What the generated math functions take for a mutable attribute: a literal or an Operand.

#ifndef PROA_PHI_OPS_SUPPORT_MATH_ARGUMENTS_H_
#define PROA_PHI_OPS_SUPPORT_MATH_ARGUMENTS_H_

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "proa/phi/core/scalar.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::math {

using phi::Operand;
using phi::OperandList;

// NOLINTBEGIN(google-explicit-constructor): these exist to be converted to.

// A number, or a tensor of one element.
struct Number {
  Number(Operand tensor) : tensor(std::move(tensor)) {}
  Number(phi::Scalar literal) : literal(literal) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Number(T literal) : literal(literal) {}

  Operand tensor;
  phi::Scalar literal;  // If there is no tensor.
};

// Integers, of which any run may be a tensor.
struct Ints {
  Ints() = default;
  Ints(Operand tensor) : parts{std::move(tensor)} {}
  Ints(const OperandList& tensors) : parts(tensors.begin(), tensors.end()) {}
  Ints(std::initializer_list<Number> parts) : parts(parts) {}
  Ints(std::vector<Number> parts) : parts(std::move(parts)) {}
  Ints(absl::Span<const int64_t> literals) : parts(literals.begin(), literals.end()) {}
  Ints(const std::vector<int64_t>& literals) : parts(literals.begin(), literals.end()) {}
  Ints(const phi::Shape& literals) : parts(literals.begin(), literals.end()) {}

  std::vector<Number> parts;
};

// NOLINTEND(google-explicit-constructor)

// A tensor with one value throughout.
phi::Tensor Filled(phi::Scalar value, phi::DType dtype, absl::Span<const int64_t> shape = {});

// Gathers the inputs of one op, in order.
class Call {
 public:
  Call(phi::Emitter& emitter, phi::Op op) : emitter_(emitter), op_(std::move(op)) {}

  Call& operator<<(const Operand& tensor);
  Call& operator<<(const OperandList& tensors);
  Call& operator<<(const Number& number);
  Call& operator<<(const Ints& ints);

  const phi::Op& op() const { return op_; }
  const phi::OperandLists& inputs() const { return inputs_; }

  phi::OperandLists Emit(phi::OutputSet wanted = 0) const {
    return emitter_.Emit(op_, inputs_, wanted);
  }

 private:
  phi::Emitter& emitter_;
  phi::Op op_;
  phi::OperandLists inputs_;
};

// The first tensor, or an absent one.
inline Operand First(const OperandList& list) { return list.empty() ? Operand() : list[0]; }

}  // namespace proa::math

#endif  // PROA_PHI_OPS_SUPPORT_MATH_ARGUMENTS_H_
