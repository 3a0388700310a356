// Runs kernels on Arrays. It knows nothing of handles or the tape.

#ifndef PROA_FRONTEND_EAGER_LAUNCH_H_
#define PROA_FRONTEND_EAGER_LAUNCH_H_

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/kernel_cache.h"

namespace proa::eager {

// Runs the step's kernel on the dense inputs of `call`. There is one of `outputs` for each of the
// step's. One that has a buffer is written, and must be dense and fit; the others are allocated,
// if they are used.
void Launch(const Step& step, const Call& call, absl::Span<Array> outputs);

// A copy of any array, in row-major order.
Array DenseCopy(const Array& array);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_LAUNCH_H_
