// The ops that eager mode runs by changing an offset and strides.

#ifndef PROA_FRONTEND_EAGER_VIEWS_H_
#define PROA_FRONTEND_EAGER_VIEWS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/kernel_cache.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/emitter.h"

namespace proa::eager {

// Whether the op needs no kernel. assign is one of them, though its result is a copy.
bool IsViewOp(const phi::OpDef& def);

// The outputs of such an op. A reshape or as_complex that strides cannot express is a copy.
void MakeViews(const Step& step, const Call& call, absl::Span<Array> outputs);

// A view of an eager tensor that no op makes, such as a diagonal or overlapping windows. The
// strides and the offset count elements in memory, and must lead to x's own. It is recorded.
phi::Operand StridedView(const phi::Operand& x, phi::Shape shape, phi::Shape strides,
                         int64_t offset);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_VIEWS_H_
