// Polynomials with integer coefficients, in a canonical form: equal ones have equal terms. Their
// size is bounded, and arithmetic gives nothing past that bound or on overflow.

#ifndef PROA_PHI_CORE_POLYNOMIAL_H_
#define PROA_PHI_CORE_POLYNOMIAL_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"

namespace proa::phi {

class Polynomial {
 public:
  static constexpr int kMaxTerms = 8;
  static constexpr int kMaxDegree = 8;

  struct Term {
    friend bool operator==(const Term&, const Term&) = default;
    template <typename H>
    friend H AbslHashValue(H hash, const Term& term) {
      return H::combine(std::move(hash), term.coefficient, term.factors);
    }

    int64_t coefficient = 0;
    absl::InlinedVector<int64_t, 3> factors;  // The ids of variables, once for each power.
  };
  using Terms = absl::InlinedVector<Term, 2>;

  explicit Polynomial(int64_t constant = 0);
  static Polynomial Variable(int64_t id);
  // The sum of any terms.
  static std::optional<Polynomial> Sum(Terms terms);

  // The highest degree comes first, and so a constant last. No coefficient is 0.
  absl::Span<const Term> terms() const { return terms_; }
  absl::Span<const Term> variable_terms() const;
  int64_t constant() const;

  friend bool operator==(const Polynomial&, const Polynomial&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Polynomial& polynomial) {
    return H::combine(std::move(hash), polynomial.terms_);
  }

  friend std::optional<Polynomial> Add(const Polynomial& a, const Polynomial& b);
  friend std::optional<Polynomial> Subtract(const Polynomial& a, const Polynomial& b);
  friend std::optional<Polynomial> Multiply(const Polynomial& a, const Polynomial& b);
  // The polynomial that `b` must be multiplied by to give `a`, if there is one.
  friend std::optional<Polynomial> DivideExactly(const Polynomial& a, const Polynomial& b);

 private:
  Terms terms_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_POLYNOMIAL_H_
