#ifndef PROA_PHI_CORE_DIM_H_
#define PROA_PHI_CORE_DIM_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"

namespace proa::phi {

// A size, or an element of a small integer tensor: a number, a symbol, or unknown.
//
// Equal symbols are equal numbers. Arithmetic that cannot give a number or an existing symbol gives
// Unknown(), and so does overflow or a division by zero; the IR then names it with a new symbol.
class Dim {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): rules read as arithmetic.
  constexpr Dim(int64_t number = 0) : Dim(Kind::kNumber, number) {}
  static constexpr Dim Symbol(int64_t id) { return {Kind::kSymbol, id}; }
  static constexpr Dim Unknown() { return {Kind::kUnknown, 0}; }

  constexpr bool is_number() const { return kind_ == Kind::kNumber; }
  constexpr bool is_symbol() const { return kind_ == Kind::kSymbol; }
  constexpr bool is_unknown() const { return kind_ == Kind::kUnknown; }
  constexpr int64_t number() const { return value_; }  // Only if is_number().
  constexpr int64_t symbol() const { return value_; }  // Only if is_symbol().

  // Whether they are surely equal. So `a != b` does not say that they differ: Differ() does.
  friend constexpr bool operator==(Dim a, Dim b) {
    return a.kind_ == b.kind_ && a.value_ == b.value_ && !a.is_unknown();
  }

  friend Dim operator+(Dim a, Dim b);
  friend Dim operator-(Dim a, Dim b);
  friend Dim operator*(Dim a, Dim b);
  friend Dim operator/(Dim a, Dim b);  // Toward zero.

  // A number, or "?".
  template <typename Sink>
  friend void AbslStringify(Sink& sink, Dim dim) {
    sink.Append(dim.is_number() ? std::to_string(dim.value_) : "?");
  }

 private:
  enum class Kind : uint8_t { kNumber, kSymbol, kUnknown };
  constexpr Dim(Kind kind, int64_t value) : value_(value), kind_(kind) {}

  int64_t value_;
  Kind kind_;
};

using Dims = absl::InlinedVector<Dim, 5>;
// Dims that are all numbers.
using Shape = absl::InlinedVector<int64_t, 5>;

// Whether they are surely not equal.
constexpr bool Differ(Dim a, Dim b) { return a.is_number() && b.is_number() && a != b; }

// The more telling of two dims that must be equal, or nothing if they differ.
std::optional<Dim> Unify(Dim a, Dim b);

Dim Product(absl::Span<const Dim> dims);
int64_t Product(absl::Span<const int64_t> dims);

Dims ToDims(absl::Span<const int64_t> numbers);
// Nothing unless all are numbers.
std::optional<Shape> ToNumbers(absl::Span<const Dim> dims);

// Such as "[2,?,5]".
std::string ToString(absl::Span<const Dim> dims);
std::string ToString(absl::Span<const int64_t> dims);

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_DIM_H_
