#include "proa/phi/core/symbolic.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/hash/hash.h"
#include "proa/phi/core/dim_expression.h"
#include "proa/phi/core/polynomial.h"

namespace proa::phi::symbolic {
namespace {

using Kind = DimExpression::Kind;
using Term = Polynomial::Term;

std::optional<Polynomial> ToPolynomial(Dim dim) {
  if (dim.is_number()) return Polynomial(dim.number());
  if (IsVariable(dim)) return Polynomial::Variable(dim.symbol());
  std::optional<DimExpression> definition = DefinitionOf(dim);
  if (!definition) return std::nullopt;
  if (definition->kind != Kind::kPolynomial) return Polynomial::Variable(dim.symbol());
  return std::move(definition->operand);
}

// The symbol `s`, if the polynomial is `s` plus a number.
std::optional<Dim> LoneSymbol(const Polynomial& polynomial, uint64_t table) {
  const absl::Span<const Term> terms = polynomial.variable_terms();
  if (terms.size() != 1 || terms[0].coefficient != 1 || terms[0].factors.size() != 1) {
    return std::nullopt;
  }
  return Dim::Symbol(terms[0].factors[0], table);
}

// What that symbol stands for, if it is of this kind.
std::optional<DimExpression> Lone(Kind kind, const Polynomial& polynomial, uint64_t table) {
  std::optional<DimExpression> inner = DefinitionOf(LoneSymbol(polynomial, table).value_or(0));
  return inner && inner->kind == kind ? inner : std::nullopt;
}

Dim ToDim(std::optional<Polynomial> polynomial, uint64_t table) {
  if (!polynomial) return Dim::Unknown();
  if (polynomial->variable_terms().empty()) return polynomial->constant();
  const std::optional<Dim> symbol = LoneSymbol(*polynomial, table);
  if (symbol && polynomial->constant() == 0) return *symbol;
  return SymbolFor({Kind::kPolynomial, *std::move(polynomial)}, table);
}

template <typename Operation>
Dim Combine(Dim a, Dim b, Operation operation) {
  if (a.is_symbol() && b.is_symbol() && a.table() != b.table()) return Dim::Unknown();
  const std::optional<Polynomial> x = ToPolynomial(a);
  const std::optional<Polynomial> y = ToPolynomial(b);
  if (!x || !y) return Dim::Unknown();
  return ToDim(operation(*x, *y), a.is_symbol() ? a.table() : b.table());
}

// `rest / divisor`, where the coefficients of `rest` are from 1 to divisor - 1.
Dim ProperQuotient(const Polynomial& rest, int64_t divisor, uint64_t table) {
  if (rest.variable_terms().empty()) return 0;
  int64_t common = divisor;
  for (const Term& term : rest.variable_terms()) common = std::gcd(common, term.coefficient);
  if (common > 1) {  // (2n + 1) / 4 is n / 2.
    Polynomial::Terms terms(rest.terms().begin(), rest.terms().end());
    for (Term& term : terms) term.coefficient /= common;
    return FloorDivide(ToDim(Polynomial::Sum(std::move(terms)), table), divisor / common);
  }
  // (n / 2 + 1) / 3 is (n + 2) / 6.
  if (const std::optional<DimExpression> inner = Lone(Kind::kQuotient, rest, table)) {
    return FloorDivide(ToDim(inner->operand, table) + (Dim(inner->divisor) * rest.constant()),
                       Dim(inner->divisor) * divisor);
  }
  return SymbolFor({Kind::kQuotient, rest, divisor}, table);
}

// Each one doubles the work of a proof.
constexpr int kMaxCaseSplits = 3;

bool ProvesAtLeast(Dim a, int64_t least, int splits) {
  const std::optional<Polynomial> polynomial = ToPolynomial(a);
  if (!polynomial) return false;
  const absl::Span<const Term> terms = polynomial->variable_terms();
  const auto* falling =
      std::ranges::find_if(terms, [](const Term& t) { return t.coefficient < 0; });
  if (falling == terms.end()) return polynomial->constant() >= least;
  // p - max(q, 0), which is how a minimum is kept, is either p or p - q.
  const Dim part = Dim::Symbol(falling->factors[0], a.table());
  const std::optional<DimExpression> inner = DefinitionOf(part);
  if (splits == 0 || falling->factors.size() > 1 || !inner || inner->kind != Kind::kPositivePart) {
    return false;
  }
  const Dim without = a - (part * falling->coefficient);
  return ProvesAtLeast(without, least, splits - 1) &&
         ProvesAtLeast(without + (ToDim(inner->operand, a.table()) * falling->coefficient), least,
                       splits - 1);
}

Dim ComputeSum(Dim a, Dim b) {
  return Combine(a, b, [](const auto& x, const auto& y) { return Add(x, y); });
}

Dim ComputeDifference(Dim a, Dim b) {
  return Combine(a, b, [](const auto& x, const auto& y) { return Subtract(x, y); });
}

Dim ComputeProduct(Dim a, Dim b) {
  return Combine(a, b, [](const auto& x, const auto& y) { return Multiply(x, y); });
}

Dim ComputeExactQuotient(Dim a, Dim b) {
  return Combine(a, b, [](const auto& x, const auto& y) { return DivideExactly(x, y); });
}

// Whole multiples of the divisor come out of the quotient: (5n + 7) / 2 is 2n + 3 + (n + 1) / 2.
Dim ComputeQuotient(Dim a, Dim b) {
  const int64_t divisor = b.number();
  const std::optional<Polynomial> dividend = ToPolynomial(a);
  if (!dividend) return Dim::Unknown();
  Polynomial::Terms wholes;
  Polynomial::Terms remainders;
  for (const Term& term : dividend->terms()) {
    const int64_t remainder = term.coefficient % divisor;
    wholes.push_back({(term.coefficient / divisor) - (remainder < 0 ? 1 : 0), term.factors});
    remainders.push_back({remainder < 0 ? remainder + divisor : remainder, term.factors});
  }
  const std::optional<Polynomial> rest = Polynomial::Sum(std::move(remainders));
  if (!rest) return Dim::Unknown();
  return ToDim(Polynomial::Sum(std::move(wholes)), a.table()) +
         ProperQuotient(*rest, divisor, a.table());
}

Dim ComputePositivePart(Dim a, Dim) {
  if (IsAtLeast(a, 0)) return a;
  std::optional<Polynomial> operand = ToPolynomial(a);
  if (!operand) return Dim::Unknown();
  if (a.is_number()) return 0;
  // max(3 - n, 0) is 3 - n + max(n - 3, 0), so that max(n, 3) and max(3, n) have one form.
  const auto falls = [](const Term& term) { return term.coefficient < 0; };
  if (std::ranges::all_of(operand->variable_terms(), falls)) return a + PositivePart(0 - a);
  // max(max(n - 1, 0) - 2, 0) is max(n - 3, 0).
  if (const std::optional<DimExpression> inner = Lone(Kind::kPositivePart, *operand, a.table())) {
    return Max(ToDim(inner->operand, a.table()) + operand->constant(), 0);
  }
  return SymbolFor({Kind::kPositivePart, *std::move(operand)}, a.table());
}

// 1 if so, and otherwise 0.
Dim ComputeAtLeast(Dim a, Dim least) {
  return ProvesAtLeast(a, least.number(), kMaxCaseSplits) ? 1 : 0;
}

// Every pass infers every type again, so the same few dozen results are asked for thousands of
// times. Each thread keeps the latest ones, until a table is destroyed.
Dim Memoized(Dim (*compute)(Dim, Dim), Dim a, Dim b) {
  struct Entry {
    Dim (*compute)(Dim, Dim) = nullptr;
    Dim a;
    Dim b;
    uint64_t epoch = 0;
    Dim result;
  };
  thread_local constinit std::array<Entry, 256> entries;
  if (a.is_unknown() || b.is_unknown()) return compute(a, b);
  const auto value = [](Dim dim) { return dim.is_number() ? dim.number() : dim.symbol(); };
  Entry& entry = entries[absl::HashOf(compute, value(a), value(b)) % entries.size()];
  const uint64_t epoch = TablesDestroyed();
  if (entry.compute != compute || entry.a != a || entry.b != b || entry.epoch != epoch) {
    entry = {compute, a, b, epoch, compute(a, b)};
  }
  return entry.result;
}

}  // namespace

Dim Sum(Dim a, Dim b) { return Memoized(ComputeSum, a, b); }
Dim Difference(Dim a, Dim b) { return Memoized(ComputeDifference, a, b); }
Dim Product(Dim a, Dim b) { return Memoized(ComputeProduct, a, b); }
Dim ExactQuotient(Dim a, Dim b) { return Memoized(ComputeExactQuotient, a, b); }
Dim Quotient(Dim a, int64_t divisor) { return Memoized(ComputeQuotient, a, divisor); }
Dim PositivePart(Dim a) { return Memoized(ComputePositivePart, a, 0); }

bool IsAtLeast(Dim a, int64_t least) {
  return IsVariable(a) ? least <= 0 : Memoized(ComputeAtLeast, a, least) == 1;
}

}  // namespace proa::phi::symbolic
