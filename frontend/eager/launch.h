// Runs kernels on Arrays. It knows nothing of handles or the tape.

#ifndef PROA_FRONTEND_EAGER_LAUNCH_H_
#define PROA_FRONTEND_EAGER_LAUNCH_H_

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/bound_op.h"

namespace proa::eager {

// Runs the kernel on the dense inputs of `call`, with a copy of any that is not where the kernel
// runs. There is one of `outputs` for each of the op's. One that has a buffer is written, and must
// be dense, fit, and be where the kernel runs; the others are made on the call's device, if they
// are used.
void Launch(const BoundOp& bound, const Call& call, absl::Span<Array> outputs);

// A copy of any array on its own device, in row-major order.
Array DenseCopy(const Array& array);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_LAUNCH_H_
