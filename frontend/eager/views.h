// The ops that eager mode runs by changing an offset and strides.

#ifndef PROA_FRONTEND_EAGER_VIEWS_H_
#define PROA_FRONTEND_EAGER_VIEWS_H_

#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/kernel_cache.h"
#include "proa/phi/core/op.h"

namespace proa::eager {

// Whether the op needs no kernel. assign is one of them, though its result is a copy.
bool IsViewOp(const phi::OpDef& def);

// The output of such an op. A reshape that strides cannot express is a copy.
Array MakeView(const Step& step, const Call& call);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_VIEWS_H_
