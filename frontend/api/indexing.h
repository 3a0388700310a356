// NumPy's basic indexing, in either mode. An index that is out of range is an OutOfRange error if
// that can be known at the call.

#ifndef PROA_FRONTEND_API_INDEXING_H_
#define PROA_FRONTEND_API_INDEXING_H_

#include <cstdint>
#include <optional>
#include <variant>

#include "absl/types/span.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/math_arguments.h"

namespace proa::api {

// start:stop:step. Each is an integer, or an integer tensor of one element.
struct Slice {
  std::optional<math::Number> start;
  std::optional<math::Number> stop;
  std::optional<math::Number> step;
};

struct NewAxis {};
struct Ellipsis {};

// A number, or a tensor of one, picks one position and drops the axis.
using Index = std::variant<math::Number, Slice, NewAxis, Ellipsis>;

// x[indices]. In eager mode it is a view.
phi::Operand GetItem(const phi::Operand& x, absl::Span<const Index> indices);

// x[indices] = value, which is broadcast, and cast to x's dtype. See eager/in_place.h.
void SetItem(phi::Operand& x, absl::Span<const Index> indices, const math::Number& value);

}  // namespace proa::api

#endif  // PROA_FRONTEND_API_INDEXING_H_
