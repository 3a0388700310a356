#include "proa/phi/core/dim.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace proa::phi {

Dim operator+(Dim a, Dim b) {
  if (a == 0) return b;
  if (b == 0) return a;
  int64_t sum = 0;
  if (!a.is_number() || !b.is_number() || __builtin_add_overflow(a.value_, b.value_, &sum)) {
    return Dim::Unknown();
  }
  return sum;
}

Dim operator-(Dim a, Dim b) {
  if (b == 0) return a;
  if (a == b) return 0;
  int64_t rest = 0;
  if (!a.is_number() || !b.is_number() || __builtin_sub_overflow(a.value_, b.value_, &rest)) {
    return Dim::Unknown();
  }
  return rest;
}

Dim operator*(Dim a, Dim b) {
  if (a == 1 || b == 0) return b;
  if (b == 1 || a == 0) return a;
  int64_t product = 0;
  if (!a.is_number() || !b.is_number() || __builtin_mul_overflow(a.value_, b.value_, &product)) {
    return Dim::Unknown();
  }
  return product;
}

Dim operator/(Dim a, Dim b) {
  if (b == 1) return a;
  if (b == -1) return 0 - a;
  if (!a.is_number() || !b.is_number() || b == 0) return Dim::Unknown();
  return a.value_ / b.value_;
}

std::optional<Dim> Unify(Dim a, Dim b) {
  if (Differ(a, b)) return std::nullopt;
  return b.is_number() || a.is_unknown() ? b : a;
}

Dim Product(absl::Span<const Dim> dims) {
  Dim product = 1;
  for (const Dim dim : dims) product = product * dim;
  return product;
}

int64_t Product(absl::Span<const int64_t> dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product *= dim;
  return product;
}

Dims ToDims(absl::Span<const int64_t> numbers) { return {numbers.begin(), numbers.end()}; }

std::optional<Shape> ToNumbers(absl::Span<const Dim> dims) {
  Shape numbers;
  for (const Dim dim : dims) {
    if (!dim.is_number()) return std::nullopt;
    numbers.push_back(dim.number());
  }
  return numbers;
}

std::string ToString(absl::Span<const Dim> dims) {
  return absl::StrCat("[", absl::StrJoin(dims, ","), "]");
}

std::string ToString(absl::Span<const int64_t> dims) { return ToString(ToDims(dims)); }

}  // namespace proa::phi
