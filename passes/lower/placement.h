#ifndef PROA_PASSES_LOWER_PLACEMENT_H_
#define PROA_PASSES_LOWER_PLACEMENT_H_

#include "proa/passes/target/target.h"
#include "proa/phi/runtime/plan.h"

namespace proa::passes {

// Gives Backend::kCuda to each step that has such a kernel, and adds the copies between devices.
// Shape arithmetic, counters and conditions stay on the host, as do the operands that are
// attributes. The plan's own inputs and outputs are on the host unless `stays_on_gpu`.
//
// It needs no GPU: a constant that it places there still holds its elements on the host.
void PlaceOnGpu(phi::Plan& plan, const Target& target, bool stays_on_gpu);

}  // namespace proa::passes

#endif  // PROA_PASSES_LOWER_PLACEMENT_H_
