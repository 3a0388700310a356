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
// Equal symbols are equal numbers. A symbol is a variable, which is some tensor's size and may be
// 0, or it stands for an expression of variables, such as `n - 1`, which may be negative too.
// Arithmetic on the symbols of one SymbolTable gives the symbol of the result's canonical form.
// Overflow, a division by zero, and a result that has no such form or too large a one give
// Unknown(); the IR then names it with a new variable.
class Dim {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): rules read as arithmetic.
  constexpr Dim(int64_t number = 0) : Dim(number, kNumber) {}
  // A variable has an id of 0 or more. One of no table takes part in no expression.
  static constexpr Dim Symbol(int64_t id, uint64_t table = kNoTable) { return {id, table}; }
  static constexpr Dim Unknown() { return {0, kUnknown}; }

  constexpr bool is_number() const { return table_ == kNumber; }
  constexpr bool is_symbol() const { return table_ >= kNoTable; }
  constexpr bool is_unknown() const { return table_ == kUnknown; }
  constexpr int64_t number() const { return value_; }  // Only if is_number().
  constexpr int64_t symbol() const { return value_; }  // Only if is_symbol().
  constexpr uint64_t table() const { return table_; }  // Only if is_symbol().

  // Whether they are surely equal. So `a != b` does not say that they differ: Differ() does.
  friend constexpr bool operator==(Dim a, Dim b) {
    return a.table_ == b.table_ && a.value_ == b.value_ && !a.is_unknown();
  }

  friend Dim operator+(Dim a, Dim b);
  friend Dim operator-(Dim a, Dim b);
  friend Dim operator*(Dim a, Dim b);
  // Toward zero. A symbol in `b` may cancel, so the result holds only where `b` is not 0.
  friend Dim operator/(Dim a, Dim b);
  friend Dim FloorDivide(Dim a, Dim b);  // The same, but rounded down.
  friend Dim Max(Dim a, Dim b);
  friend Dim Min(Dim a, Dim b);

  // Whether it is surely no less than `least`.
  friend bool AtLeast(Dim dim, int64_t least);

  // A number, or "?".
  template <typename Sink>
  friend void AbslStringify(Sink& sink, Dim dim) {
    sink.Append(dim.is_number() ? std::to_string(dim.value_) : "?");
  }

 private:
  friend class SymbolTable;

  // The values of `table_` that name no table.
  static constexpr uint64_t kNumber = 0;
  static constexpr uint64_t kUnknown = 1;
  static constexpr uint64_t kNoTable = 2;

  constexpr Dim(int64_t value, uint64_t table) : value_(value), table_(table) {}

  int64_t value_;
  uint64_t table_;
};

// Makes variables, and owns the expressions that arithmetic builds of them. Each Program has one.
//
// A Dim holds its table's number, which is never reused, and no pointer. So a symbol may outlive
// its table: it still compares equal to itself, and new arithmetic on it gives Unknown(). Any
// thread may do arithmetic on symbols; one at a time may call NewSymbol().
class SymbolTable {
 public:
  SymbolTable();
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;
  ~SymbolTable();

  Dim NewSymbol() { return Dim::Symbol(variables_++, id_); }

 private:
  uint64_t id_;
  int64_t variables_ = 0;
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
