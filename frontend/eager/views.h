// The ops that eager mode runs by changing an offset and strides.

#ifndef PROA_FRONTEND_EAGER_VIEWS_H_
#define PROA_FRONTEND_EAGER_VIEWS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/bound_op.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

// Whether the op's results share the elements of its first input.
bool IsViewOp(const phi::OpDef& def);
// Whether it is assign or copy_to, which are views in a Plan, but copy here.
bool IsCopyOp(const phi::OpDef& def);

// The outputs of either kind, which need no kernel. A reshape or as_complex that strides cannot
// express is a copy.
void MakeViews(const BoundOp& bound, const Call& call, absl::Span<Array> outputs);

// These are views of an eager tensor that no op makes. They are recorded. Axes count from the
// front. A diagonal of the last two axes, in their place:
phi::Operand Diagonal(const phi::Operand& x, int64_t offset);
// Windows along an axis, which may overlap, with a new last axis for their elements:
phi::Operand Windows(const phi::Operand& x, int64_t axis, int64_t size, int64_t step);
// Any elements of the memory that x lies in, as `dtype`. The offset is in bytes from the start of
// that memory. Gradients pass only if the dtype is x's own.
phi::Operand Strided(const phi::Operand& x, absl::Span<const int64_t> shape,
                     absl::Span<const int64_t> strides, int64_t offset, phi::DType dtype);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_VIEWS_H_
