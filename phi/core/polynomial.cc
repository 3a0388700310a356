#include "proa/phi/core/polynomial.h"

#include <algorithm>
#include <iterator>
#include <limits>

namespace proa::phi {
namespace {

using Term = Polynomial::Term;

// Graded lexicographic order. Multiplying by a term keeps it, as long division needs.
bool Precedes(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return a.factors < b.factors;
}

std::optional<Term> Quotient(const Term& a, const Term& b) {
  if (a.coefficient == std::numeric_limits<int64_t>::min() || a.coefficient % b.coefficient != 0 ||
      !std::ranges::includes(a.factors, b.factors)) {
    return std::nullopt;
  }
  Term quotient{a.coefficient / b.coefficient};
  std::ranges::set_difference(a.factors, b.factors, std::back_inserter(quotient.factors));
  return quotient;
}

}  // namespace

Polynomial::Polynomial(int64_t constant) {
  if (constant != 0) terms_.push_back({constant});
}

Polynomial Polynomial::Variable(int64_t id) {
  Polynomial variable;
  variable.terms_.push_back({1, {id}});
  return variable;
}

std::optional<Polynomial> Polynomial::Sum(Terms terms) {
  for (Term& term : terms) std::ranges::sort(term.factors);
  std::ranges::sort(terms, Precedes);
  Polynomial sum;
  for (Term& term : terms) {
    if (std::ssize(term.factors) > kMaxDegree) return std::nullopt;
    if (sum.terms_.empty() || sum.terms_.back().factors != term.factors) {
      sum.terms_.push_back(std::move(term));
    } else if (int64_t& total = sum.terms_.back().coefficient;
               __builtin_add_overflow(total, term.coefficient, &total)) {
      return std::nullopt;
    }
    if (sum.terms_.back().coefficient == 0) sum.terms_.pop_back();
  }
  if (std::ssize(sum.terms_) > kMaxTerms) return std::nullopt;
  return sum;
}

absl::Span<const Term> Polynomial::variable_terms() const {
  return terms().first(terms_.size() - (constant() != 0 ? 1 : 0));
}

int64_t Polynomial::constant() const {
  return !terms_.empty() && terms_.back().factors.empty() ? terms_.back().coefficient : 0;
}

std::optional<Polynomial> Add(const Polynomial& a, const Polynomial& b) {
  Polynomial::Terms terms = a.terms_;
  terms.insert(terms.end(), b.terms_.begin(), b.terms_.end());
  return Polynomial::Sum(std::move(terms));
}

std::optional<Polynomial> Subtract(const Polynomial& a, const Polynomial& b) {
  const std::optional<Polynomial> negated = Multiply(b, Polynomial(-1));
  return negated ? Add(a, *negated) : std::nullopt;
}

std::optional<Polynomial> Multiply(const Polynomial& a, const Polynomial& b) {
  Polynomial::Terms terms;
  for (const Term& x : a.terms_) {
    for (const Term& y : b.terms_) {
      Term& product = terms.emplace_back(x);
      product.factors.insert(product.factors.end(), y.factors.begin(), y.factors.end());
      if (__builtin_mul_overflow(x.coefficient, y.coefficient, &product.coefficient)) {
        return std::nullopt;
      }
    }
  }
  return Polynomial::Sum(std::move(terms));
}

// Long division. Each step takes away the rest's leading term, so the quotient comes out in order.
std::optional<Polynomial> DivideExactly(const Polynomial& a, const Polynomial& b) {
  if (b.terms_.empty()) return std::nullopt;
  Polynomial quotient;
  for (Polynomial rest = a; !rest.terms_.empty();) {
    const std::optional<Term> term = Quotient(rest.terms_.front(), b.terms_.front());
    if (!term || std::ssize(quotient.terms_) == Polynomial::kMaxTerms) return std::nullopt;
    quotient.terms_.push_back(*term);
    const std::optional<Polynomial> taken = Multiply(quotient, b);
    std::optional<Polynomial> left = taken ? Subtract(a, *taken) : std::nullopt;
    if (!left) return std::nullopt;
    rest = *std::move(left);
  }
  return quotient;
}

}  // namespace proa::phi
