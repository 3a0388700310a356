// Writes the ops on float16 and bfloat16 that have no kernel as float32 ops between casts. See
// phi/ops/support/widening.h.

#ifndef PROA_PASSES_DECOMPOSE_WIDEN_H_
#define PROA_PASSES_DECOMPOSE_WIDEN_H_

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/passes/manager/pass.h"
#include "proa/passes/target/target.h"

namespace proa::passes {

// Each op keeps its rounding, so the program gives what eager mode gives. Returns whether any op
// was widened.
absl::StatusOr<bool> WidenEachOp(ir::Program& program, const Target& target);

// For inference. Results stay in float32 from one widened op to the next, through the ops that only
// move them too, and constants are widened now. So the passes that follow see a float32 model. A
// result is rounded where it is fetched or leaves a region, and the model's own casts to a half
// type all stay.
Pass WidenHalves(const Target& target);

}  // namespace proa::passes

#endif  // PROA_PASSES_DECOMPOSE_WIDEN_H_
