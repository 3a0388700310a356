#include "proa/phi/testing/substitute.h"

#include <optional>

#include "proa/phi/core/dim_expression.h"

namespace proa::phi {

Dim Substitute(Dim dim, absl::Span<const int64_t> values) {
  if (IsVariable(dim)) return values.at(dim.symbol());
  const std::optional<DimExpression> expression = DefinitionOf(dim);
  if (!expression) return dim;
  Dim sum = 0;
  for (const Polynomial::Term& term : expression->operand.terms()) {
    Dim product = term.coefficient;
    for (const int64_t id : term.factors) {
      product = product * Substitute(Dim::Symbol(id, dim.table()), values);
    }
    sum = sum + product;
  }
  if (expression->kind == DimExpression::Kind::kPositivePart) return Max(sum, 0);
  return FloorDivide(sum, expression->divisor);
}

}  // namespace proa::phi
