#ifndef PROA_PASSES_SIMPLIFY_DEAD_CODE_H_
#define PROA_PASSES_SIMPLIFY_DEAD_CODE_H_

#include "proa/ir/core/program.h"
#include "proa/passes/manager/pass.h"

namespace proa::passes {

// Erases the operations whose results are unused and that have no effect.
Pass EliminateDeadCode();
// The same for one block and its regions. Returns whether it erased any.
bool EraseDeadCode(const ir::Block& block);

}  // namespace proa::passes

#endif  // PROA_PASSES_SIMPLIFY_DEAD_CODE_H_
