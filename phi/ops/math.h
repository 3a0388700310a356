// Every op as a function of Operands, such as math::Conv2d(x, w, {.groups = 2}), and operators. An
// op with several outputs gives its first, and has a second function, ...All, that gives them all.
// Nothing here promotes: two tensors have one dtype, and a number takes the tensor's.

#ifndef PROA_PHI_OPS_MATH_H_
#define PROA_PHI_OPS_MATH_H_

#include "proa/phi/ops/all_math.h"  // IWYU pragma: export

namespace proa::math {

// A 0-D tensor of `like`'s dtype.
inline Operand Like(const Operand& like, phi::Scalar value) {
  return like.emitter().Constant(Filled(value, like.dtype()));
}

}  // namespace proa::math

namespace proa::phi {

inline Operand operator+(const Operand& x, const Operand& y) { return math::Add(x, y); }
inline Operand operator-(const Operand& x, const Operand& y) { return math::Subtract(x, y); }
inline Operand operator*(const Operand& x, const Operand& y) { return math::Multiply(x, y); }
inline Operand operator/(const Operand& x, const Operand& y) { return math::Divide(x, y); }
inline Operand operator<(const Operand& x, const Operand& y) { return math::LessThan(x, y); }
inline Operand operator<=(const Operand& x, const Operand& y) { return math::LessEqual(x, y); }
inline Operand operator>(const Operand& x, const Operand& y) { return math::GreaterThan(x, y); }
inline Operand operator>=(const Operand& x, const Operand& y) { return math::GreaterEqual(x, y); }

inline Operand operator-(const Operand& x) { return math::Scale(x, -1); }
inline Operand operator+(const Operand& x, double y) { return math::Scale(x, 1, {.bias = y}); }
inline Operand operator+(double x, const Operand& y) { return y + x; }
inline Operand operator-(const Operand& x, double y) { return x + -y; }
inline Operand operator-(double x, const Operand& y) { return math::Scale(y, -1, {.bias = x}); }
inline Operand operator*(const Operand& x, double y) { return math::Scale(x, y); }
inline Operand operator*(double x, const Operand& y) { return y * x; }
inline Operand operator/(double x, const Operand& y) { return math::Like(y, x) / y; }
inline Operand operator/(const Operand& x, double y) { return x / math::Like(x, y); }
inline Operand operator<(const Operand& x, double y) { return x < math::Like(x, y); }
inline Operand operator<=(const Operand& x, double y) { return x <= math::Like(x, y); }
inline Operand operator>(const Operand& x, double y) { return x > math::Like(x, y); }
inline Operand operator>=(const Operand& x, double y) { return x >= math::Like(x, y); }

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_MATH_H_
