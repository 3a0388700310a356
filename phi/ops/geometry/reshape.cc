#include "proa/phi/ops/geometry/reshape.h"

#include <algorithm>
#include <utility>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

// A reshape with the dims that it copies cancelled on both sides, so that they may be symbols or 0.
struct Cancelled {
  Dims out;
  Dims from;                          // The dims of x that are not copied.
  Dim to = 1;                         // The product of the sizes given as numbers.
  Dim to_symbols = 1;                 // That of the symbols that are surely not 0.
  Dim copied = 1;                     // The product of the copied dims.
  absl::InlinedVector<int, 2> open;   // Where `shape` has -1, or what might be -1 or 0.
  absl::InlinedVector<int, 5> zeros;  // Where it has 0.
};

// What the symbol at place `i` of the shape gives. As 0 it would copy x's dim, so it gives itself
// only if there is no such dim, or that is a multiple of it.
Dim SizeFromSymbol(const TensorMeta& x, int i, Dim symbol) {
  const bool nothing_to_copy = x.ranked && i >= x.rank();
  return nothing_to_copy || !(x.dim(i) / symbol).is_unknown() ? symbol : Dim::Unknown();
}

Cancelled Cancel(const TensorMeta& x, absl::Span<const Dim> shape) {
  Cancelled cancelled{.from = x.ranked ? Dims{} : Dims{Dim::Unknown()}};
  for (int i = 0; i < std::ssize(shape); ++i) {
    const Dim size = shape[i];
    const bool in_x = !x.ranked || i < x.rank();
    if (size == 0) cancelled.zeros.push_back(i);
    // A symbol that is x's own dim gives that dim, even if it turns out to be 0.
    if (in_x && (size == 0 || (size.is_symbol() && size == x.dim(i)))) {
      cancelled.out.push_back(x.dim(i));
      cancelled.copied = cancelled.copied * x.dim(i);
      continue;
    }
    if (i < x.rank()) cancelled.from.push_back(x.dims[i]);
    if (size.is_number() ? size != -1 : AtLeast(size, 1)) {
      cancelled.out.push_back(size);
      Dim& product = size.is_number() ? cancelled.to : cancelled.to_symbols;
      product = product * size;
    } else {
      cancelled.out.push_back(size.is_symbol() ? SizeFromSymbol(x, i, size) : Dim::Unknown());
      cancelled.open.push_back(i);
    }
  }
  for (size_t i = shape.size(); i < x.dims.size(); ++i) cancelled.from.push_back(x.dims[i]);
  return cancelled;
}

// Gives the one open dim what the others leave. False if that surely leaves a remainder.
bool TakeTheRest(Cancelled& c) {
  const Dim count = Product(c.from);
  if (count.is_number() && count.number() % c.to.number() != 0) return false;
  const Dim rest = FloorDivide(count / c.to_symbols, c.to);
  Dim& open = c.out[c.open[0]];
  if (open.is_unknown() || rest.is_number()) open = rest;
  return true;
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
  if (!c.zeros.empty() && c.copied != 0 && !AtLeast(from, 1)) {
    const bool literal = from == 0 && c.open.empty() && c.copied.is_number();
    for (const int i : c.zeros) {
      if (c.to != 0) c.out[i] = literal ? Dim(0) : Dim::Unknown();
    }
    return c.out;
  }
  if (c.open.empty()) {
    if (Differ(x.numel(), Product(c.out))) return Mismatch(x, shape);
  } else if (c.open.size() == 1 && AtLeast(c.copied, 1) && c.to != 0) {
    // Whatever the one unknown element is, the count of elements decides that dim.
    if (!TakeTheRest(c)) return Mismatch(x, shape);
  }
  return c.out;
}

}  // namespace

absl::StatusOr<Dims> ReshapeDims(const TensorMeta& x, absl::Span<const Dim> shape) {
  PROA_RETURN_IF_ERROR(CheckSizes(shape));
  Cancelled c = Cancel(x, shape);
  if (!c.to.is_number()) return Mismatch(x, shape);
  if (std::ranges::count(shape, Dim(-1)) == 0) return WithoutRest(x, shape, std::move(c));
  if (c.to == 0 || (c.open.size() == 1 && !TakeTheRest(c))) return Mismatch(x, shape);
  return c.out;
}

}  // namespace proa::phi
