// Paddle's rules for the dtype in which a binary operator computes.

#ifndef PROA_FRONTEND_API_PROMOTION_H_
#define PROA_FRONTEND_API_PROMOTION_H_

#include <string_view>
#include <utility>

#include "proa/phi/core/dtype.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/math_arguments.h"

namespace proa::api {

// Two tensors have dtypes that Paddle does not convert between unasked.
class PromotionError : public Error {
 public:
  using Error::Error;
};

// The least dtype that holds both, where any float is taken to hold any integer.
phi::DType PromoteTypes(phi::DType a, phi::DType b);

// At least one of x and y is a tensor. Kinds rank as bool, integer, float, complex.
// - A number counts only if its kind is higher than the tensor's, and then as int64 or float32.
// - A 0-D tensor beside one with dims counts only if it is of another kind.
// - Two tensors with dims mix only if both are floats, or one is complex. Otherwise it throws
//   PromotionError, naming `op`.
phi::DType ResultType(std::string_view op, const math::Number& x, const math::Number& y);

// x as a tensor of `dtype`: itself if it is one, and 0-D if it is a number.
phi::Operand ToOperand(const math::Number& x, phi::DType dtype, phi::Emitter& emitter);

// Both as tensors of their ResultType.
std::pair<phi::Operand, phi::Operand> Promote(std::string_view op, const math::Number& x,
                                              const math::Number& y);

}  // namespace proa::api

#endif  // PROA_FRONTEND_API_PROMOTION_H_
