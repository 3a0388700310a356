// Brings the values that a gradient reads out of the regions that compute them. A new `if` or
// `while` takes over the regions' operations, so nothing is computed twice, and the old one passes
// its results on. Errors are thrown.

#ifndef PROA_PASSES_AUTODIFF_REGION_RESIDUALS_H_
#define PROA_PASSES_AUTODIFF_REGION_RESIDUALS_H_

#include <array>

#include "proa/ir/core/program.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/passes/autodiff/ir_emitter.h"

namespace proa::passes {

// Afterwards each block of `backward`, which read values of one branch, may stand after `forward`.
void KeepFromBranches(IrEmitter& emitter, ir::IfOp forward,
                      const std::array<ir::Block*, 2>& backward);

// Afterwards `backward`, which read values of the loop's body, reads those of the round `round`,
// which it defines before it reads any. Returns how many rounds ran. Both are int64 of shape [1].
ir::Value KeepFromRounds(IrEmitter& emitter, ir::WhileOp forward, ir::Block& backward,
                         ir::Value round);

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_REGION_RESIDUALS_H_
