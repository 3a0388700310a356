// Python's binary operators on tensors and numbers, as Paddle has them, in either mode.

#ifndef PROA_FRONTEND_API_OPERATORS_H_
#define PROA_FRONTEND_API_OPERATORS_H_

#include <cstdint>

#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/math_arguments.h"

namespace proa::api {

enum class Operator : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,  // Integers give float32.
  kFloorDivide,
  kRemainder,
  kPower,
  kMatmul,
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  kGreater,
  kGreaterEqual,
};

// At least one of x and y is a tensor. They are promoted as promotion.h says.
phi::Operand Apply(Operator op, const math::Number& x, const math::Number& y);

}  // namespace proa::api

#endif  // PROA_FRONTEND_API_OPERATORS_H_
