// Dim's arithmetic where an operand is not a number. It is apart from dim.cc so that the arithmetic
// of numbers, which every binding and eager call does, stays a few instructions.

#ifndef PROA_PHI_CORE_SYMBOLIC_H_
#define PROA_PHI_CORE_SYMBOLIC_H_

#include <cstdint>

#include "proa/phi/core/dim.h"

namespace proa::phi::symbolic {

Dim Sum(Dim a, Dim b);
Dim Difference(Dim a, Dim b);
Dim Product(Dim a, Dim b);
// Unknown unless `b` divides `a` whatever their variables are.
Dim ExactQuotient(Dim a, Dim b);
// Rounded down. `divisor` is positive.
Dim Quotient(Dim a, int64_t divisor);
// max(a, 0).
Dim PositivePart(Dim a);
bool IsAtLeast(Dim a, int64_t least);

}  // namespace proa::phi::symbolic

#endif  // PROA_PHI_CORE_SYMBOLIC_H_
