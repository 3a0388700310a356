#include "proa/ir/text/dims.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "proa/phi/core/dim_expression.h"
#include "proa/phi/core/status.h"

namespace proa::ir {
namespace {

using ::absl::StrCat;
using ::proa::phi::Dim;
using Kind = phi::DimExpression::Kind;

// No expression that is printed has more brackets open at once.
constexpr int kMaxDepth = 2 * phi::kMaxExpressionSize;

absl::StatusOr<Dim> ParseSum(Lexer& lexer, VariableOfName variables, int depth);

absl::StatusOr<Dim> ParseFactor(Lexer& lexer, VariableOfName variables, int depth) {
  if (lexer.TakeIf("?")) return Dim::Unknown();
  if (lexer.peek().starts_with('?')) return variables(lexer.Take());
  if (int64_t number = 0; absl::SimpleAtoi(lexer.peek(), &number) && number >= 0) {
    lexer.Take();
    return number;
  }
  const bool is_max = lexer.TakeIf("max");
  if (!lexer.TakeIf("(")) return lexer.Unexpected(is_max ? "'('" : "a dim");
  if (depth == kMaxDepth) return Invalid("a dim nests deeper than the limit of ", kMaxDepth);
  PROA_ASSIGN_OR_RETURN(Dim inner, ParseSum(lexer, variables, depth + 1));
  if (is_max) {
    PROA_RETURN_IF_ERROR(lexer.Expect(","));
    PROA_ASSIGN_OR_RETURN(const Dim other, ParseSum(lexer, variables, depth + 1));
    inner = Max(inner, other);
  }
  PROA_RETURN_IF_ERROR(lexer.Expect(")"));
  return inner;
}

absl::StatusOr<Dim> ParseProduct(Lexer& lexer, VariableOfName variables, int depth) {
  PROA_ASSIGN_OR_RETURN(Dim product, ParseFactor(lexer, variables, depth));
  while (lexer.peek() == "*" || lexer.peek() == "/") {
    const bool divides = lexer.Take() == "/";
    PROA_ASSIGN_OR_RETURN(const Dim factor, ParseFactor(lexer, variables, depth));
    if (divides && factor == 0) return Invalid("a dim is divided by 0");
    product = divides ? FloorDivide(product, factor) : product * factor;
  }
  return product;
}

absl::StatusOr<Dim> ParseSum(Lexer& lexer, VariableOfName variables, int depth) {
  PROA_ASSIGN_OR_RETURN(Dim sum, ParseProduct(lexer, variables, depth));
  while (lexer.peek() == "+" || lexer.peek() == "-") {
    const bool subtracts = lexer.Take() == "-";
    PROA_ASSIGN_OR_RETURN(const Dim term, ParseProduct(lexer, variables, depth));
    sum = subtracts ? sum - term : sum + term;
  }
  return sum;
}

// Without its sign. Factors, like terms, are sorted as text, which parsing does not change.
std::string TermText(const phi::Polynomial::Term& term, uint64_t table, NameOfVariable names) {
  const std::string coefficient(absl::StripPrefix(StrCat(term.coefficient), "-"));
  const bool alone = coefficient == "1" && term.factors.size() == 1;
  std::vector<std::string> factors;
  for (const int64_t id : term.factors) {
    const Dim factor = Dim::Symbol(id, table);
    const std::optional<phi::DimExpression> inner = DefinitionOf(factor);
    const bool bracketed = !alone && inner && inner->kind == Kind::kQuotient;
    factors.push_back(StrCat(bracketed ? "(" : "", DimText(factor, names), bracketed ? ")" : ""));
  }
  std::ranges::sort(factors);
  if (coefficient != "1") factors.insert(factors.begin(), coefficient);
  return absl::StrJoin(factors, "*");
}

std::string SumText(const phi::Polynomial& sum, uint64_t table, NameOfVariable names) {
  std::vector<std::string> added;
  std::vector<std::string> subtracted;
  for (const phi::Polynomial::Term& term : sum.variable_terms())
    (term.coefficient > 0 ? added : subtracted).push_back(TermText(term, table, names));
  std::ranges::sort(added);
  std::ranges::sort(subtracted);
  if (sum.constant() != 0) {
    (sum.constant() > 0 ? added : subtracted)
        .emplace_back(absl::StripPrefix(StrCat(sum.constant()), "-"));
  }
  std::string text = added.empty() ? "0" : absl::StrJoin(added, " + ");
  for (const std::string& term : subtracted) absl::StrAppend(&text, " - ", term);
  return text;
}

}  // namespace

absl::StatusOr<Dim> ParseDim(Lexer& lexer, VariableOfName variables) {
  PROA_ASSIGN_OR_RETURN(const Dim dim, ParseSum(lexer, variables, 0));
  if (dim.is_number() && dim.number() < 0) return Invalid("a dim cannot be ", dim);
  return dim;
}

std::string DimText(Dim dim, NameOfVariable names) {
  const std::optional<phi::DimExpression> expression = DefinitionOf(dim);
  if (!expression) return dim.is_symbol() ? names(dim) : StrCat(dim);
  std::string operand = SumText(expression->operand, dim.table(), names);
  if (expression->kind == Kind::kPolynomial) return operand;
  if (expression->kind == Kind::kPositivePart) return StrCat("max(", operand, ", 0)");
  const bool is_sum = expression->operand.terms().size() > 1;
  return StrCat(is_sum ? "(" : "", operand, is_sum ? ")" : "", "/", expression->divisor);
}

}  // namespace proa::ir
