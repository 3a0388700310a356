// What the symbols of a SymbolTable stand for. Shape rules need none of this: they use Dim's
// arithmetic, which keeps expressions in the forms described here.

#ifndef PROA_PHI_CORE_DIM_EXPRESSION_H_
#define PROA_PHI_CORE_DIM_EXPRESSION_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "proa/phi/core/dim.h"
#include "proa/phi/core/polynomial.h"

namespace proa::phi {

// The most factors in an expression, counting those of the expressions within it.
inline constexpr int kMaxExpressionSize = 48;

// The variables of `operand` are the ids of symbols in the same table: variables, quotients and
// positive parts. None of those is ever negative.
struct DimExpression {
  enum class Kind : uint8_t {
    kPolynomial,    // `operand` itself, which is more than a number or a single symbol.
    kQuotient,      // operand / divisor, rounded down. Each coefficient is from 1 to divisor - 1.
    kPositivePart,  // max(operand, 0).
  };

  friend bool operator==(const DimExpression&, const DimExpression&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const DimExpression& expression) {
    return H::combine(std::move(hash), expression.kind, expression.operand, expression.divisor);
  }

  Kind kind = Kind::kPolynomial;
  Polynomial operand;
  int64_t divisor = 1;
};

// Whether it is a symbol that stands for no expression.
constexpr bool IsVariable(Dim dim) { return dim.is_symbol() && dim.symbol() >= 0; }

// Nothing for a number, a variable, an unknown dim, or a symbol whose table is gone.
std::optional<DimExpression> DefinitionOf(Dim dim);

// The one symbol that `table` has for `expression`. Unknown if it is too large or the table is
// gone.
Dim SymbolFor(DimExpression expression, uint64_t table);

// How many tables have been destroyed so far. It takes no lock.
uint64_t TablesDestroyed();

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_DIM_EXPRESSION_H_
