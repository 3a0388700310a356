#ifndef PROA_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_
#define PROA_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_

#include "proa/passes/manager/pass.h"
#include "proa/phi/core/kernel_registry.h"

namespace proa::passes {

// Runs the operations whose operands are all constants, unless that would make a large tensor from
// small ones. One that fails is left to fail if it is ever reached. `kernels` must outlive the
// pass.
Pass FoldConstants(const phi::KernelRegistry& kernels);

}  // namespace proa::passes

#endif  // PROA_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_
