// Runs ops at once, and records them on the tape. Any thread may call it.
//
// reshape, flatten, squeeze, unsqueeze, transpose, slice, strided_slice, unbind, as_complex,
// as_real, real and imag give views, which share their input's elements; assign copies. An op with
// no kernel, or with no gradient rule when it is recorded, runs as its decomposition.
// placement.h says on which device it runs.

#ifndef PROA_FRONTEND_EAGER_DISPATCHER_H_
#define PROA_FRONTEND_EAGER_DISPATCHER_H_

#include "absl/types/span.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

// The emitter of every concrete tensor; pass it to math functions that take no tensor. It hands a
// call on to this thread's Tracer, or else to the emitter of an operand that is not concrete.
phi::Emitter& Dispatcher();

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_DISPATCHER_H_
