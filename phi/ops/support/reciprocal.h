#ifndef PROA_PHI_OPS_SUPPORT_RECIPROCAL_H_
#define PROA_PHI_OPS_SUPPORT_RECIPROCAL_H_

#include <cmath>

namespace proa::phi {

// Whether x * (1 / number) is x / number for every float32 or float64 x: whether the number is a
// power of two that float32 holds both ways up. Any other division must stay one, or a quotient
// that should be whole may fall short, and lose 1 when it is cast.
inline bool HasExactReciprocal(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5 && std::abs(exponent - 1) <= 126;
}

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_RECIPROCAL_H_
