#include "proa/phi/core/dim.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proa/phi/core/symbolic.h"

namespace proa::phi {

Dim operator+(Dim a, Dim b) {
  if (a == 0) return b;
  if (b == 0) return a;
  if (!a.is_number() || !b.is_number()) return symbolic::Sum(a, b);
  int64_t sum = 0;
  return __builtin_add_overflow(a.value_, b.value_, &sum) ? Dim::Unknown() : sum;
}

Dim operator-(Dim a, Dim b) {
  if (b == 0) return a;
  if (a == b) return 0;
  if (!a.is_number() || !b.is_number()) return symbolic::Difference(a, b);
  int64_t rest = 0;
  return __builtin_sub_overflow(a.value_, b.value_, &rest) ? Dim::Unknown() : rest;
}

Dim operator*(Dim a, Dim b) {
  if (a == 1 || b == 0) return b;
  if (b == 1 || a == 0) return a;
  if (!a.is_number() || !b.is_number()) return symbolic::Product(a, b);
  int64_t product = 0;
  return __builtin_mul_overflow(a.value_, b.value_, &product) ? Dim::Unknown() : product;
}

Dim operator/(Dim a, Dim b) {
  if (b == 1) return a;
  if (b == -1) return 0 - a;
  if (b == 0) return Dim::Unknown();
  if (a.is_number() && b.is_number()) return a.value_ / b.value_;
  const Dim exact = symbolic::ExactQuotient(a, b);
  if (!exact.is_unknown() || !b.is_number()) return exact;
  // A dividend that is negative by less than the divisor gives 0, as 0 does.
  const bool like_floor = b.value_ > 0 && AtLeast(a, 1 - b.value_);
  return like_floor ? FloorDivide(Max(a, 0), b) : Dim::Unknown();
}

Dim FloorDivide(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) {
    const Dim quotient = a / b;
    const bool rounded_up = quotient * b != a && (a.value_ < 0) != (b.value_ < 0);
    return rounded_up ? quotient - 1 : quotient;
  }
  if (b.is_number() && b.value_ > 0) return symbolic::Quotient(a, b.value_);
  return symbolic::ExactQuotient(a, b);
}

Dim Max(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) return std::max(a.value_, b.value_);
  return symbolic::PositivePart(a - b) + b;
}

Dim Min(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) return std::min(a.value_, b.value_);
  return a - symbolic::PositivePart(a - b);
}

bool AtLeast(Dim dim, int64_t least) {
  return dim.is_number() ? dim.value_ >= least : symbolic::IsAtLeast(dim, least);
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
