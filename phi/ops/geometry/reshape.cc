#include "proa/phi/ops/geometry/reshape.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

// A reshape with the dims that it copies cancelled on both sides, so that they may be symbols or 0.
struct Cancelled {
  Dims out;
  Dims from;                          // The dims of x that are not copied.
  Dim to = 1;                         // The product of the sizes given as numbers.
  Dim copied = 1;                     // The product of the copied dims.
  absl::InlinedVector<int, 2> open;   // Where `shape` has -1, or what might be -1.
  absl::InlinedVector<int, 5> zeros;  // Where it has 0.
};

Cancelled Cancel(const TensorMeta& x, absl::Span<const Dim> shape) {
  Cancelled cancelled{.from = x.ranked ? Dims{} : Dims{Dim::Unknown()}};
  for (int i = 0; i < std::ssize(shape); ++i) {
    const bool in_x = !x.ranked || i < x.rank();
    // A symbol that is x's own dim gives that dim, even if it turns out to be 0.
    const bool copies = in_x && (shape[i] == 0 || (shape[i].is_symbol() && shape[i] == x.dim(i)));
    const bool given = !copies && shape[i].is_number() && shape[i] != -1;
    cancelled.out.push_back(copies ? x.dim(i) : (given ? shape[i] : Dim::Unknown()));
    if (shape[i] == 0) cancelled.zeros.push_back(i);
    if (copies) cancelled.copied = cancelled.copied * x.dim(i);
    if (given) cancelled.to = cancelled.to * shape[i];
    if (!copies && !given) cancelled.open.push_back(i);
    if (!copies && i < x.rank()) cancelled.from.push_back(x.dims[i]);
  }
  for (size_t i = shape.size(); i < x.dims.size(); ++i) cancelled.from.push_back(x.dims[i]);
  return cancelled;
}

// The product of `dims` over a positive number, or nothing if that surely leaves a remainder.
std::optional<Dim> Quotient(const Dims& dims, int64_t divisor) {
  Dim numbers = 1;
  Dim symbols = 1;
  for (const Dim dim : dims) {
    Dim& product = dim.is_number() ? numbers : symbols;
    product = product * dim;
  }
  if (!numbers.is_number()) return Dim::Unknown();
  if (numbers.number() % divisor == 0) return symbols * (numbers / divisor);
  return symbols == 1 ? std::nullopt : std::optional(Dim::Unknown());
}

absl::Status Mismatch(const TensorMeta& x, absl::Span<const Dim> shape) {
  const Dim count = x.numel();
  return Invalid("cannot reshape ", x.ShapeString(),
                 count.is_number() ? absl::StrCat(" (", count, " elements)") : "", " to ",
                 ToString(shape));
}

absl::Status CheckSizes(absl::Span<const Dim> shape) {
  if (std::ranges::count(shape, Dim(-1)) > 1) {
    return Invalid("shape ", ToString(shape), " has more than one -1");
  }
  if (std::ranges::any_of(shape, [](Dim dim) { return dim.is_number() && dim.number() < -1; })) {
    return Invalid("shape ", ToString(shape), " has a negative size other than -1");
  }
  return absl::OkStatus();
}

// For a shape with no -1 that is known of.
absl::StatusOr<Dims> WithoutRest(const TensorMeta& x, absl::Span<const Dim> shape, Cancelled c) {
  const Dim from = Product(c.from);
  if (!c.zeros.empty() && c.copied != 0 && !Differ(from, 0)) {
    const bool literal = from == 0 && c.open.empty() && c.copied.is_number();
    for (const int i : c.zeros) {
      if (c.to != 0) c.out[i] = literal ? Dim(0) : Dim::Unknown();
    }
    return c.out;
  }
  if (c.open.empty()) {
    if (Differ(x.numel(), Product(c.out))) return Mismatch(x, shape);
  } else if (c.open.size() == 1 && Differ(c.copied, 0) && c.to != 0) {
    // Whatever the one unknown element is, the count of elements decides that dim.
    const std::optional<Dim> rest = Quotient(c.from, c.to.number());
    if (!rest) return Mismatch(x, shape);
    c.out[c.open[0]] = *rest;
  }
  return c.out;
}

}  // namespace

absl::StatusOr<Dims> ReshapeDims(const TensorMeta& x, absl::Span<const Dim> shape) {
  PROA_RETURN_IF_ERROR(CheckSizes(shape));
  Cancelled c = Cancel(x, shape);
  if (!c.to.is_number()) return Mismatch(x, shape);
  if (std::ranges::count(shape, Dim(-1)) == 0) return WithoutRest(x, shape, std::move(c));
  if (c.to == 0) return Mismatch(x, shape);
  if (c.open.size() == 1) {
    const std::optional<Dim> rest = Quotient(c.from, c.to.number());
    if (!rest) return Mismatch(x, shape);
    c.out[c.open[0]] = *rest;
  }
  return c.out;
}

}  // namespace proa::phi
