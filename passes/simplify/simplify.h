#ifndef PROA_PASSES_SIMPLIFY_SIMPLIFY_H_
#define PROA_PASSES_SIMPLIFY_SIMPLIFY_H_

#include <vector>

#include "proa/passes/manager/pass.h"
#include "proa/phi/core/kernel_registry.h"

namespace proa::passes {

// Folding, canonicalization, CSE and dead code, in the order that every pipeline has them.
// `kernels` must outlive them.
std::vector<Pass> Simplification(const phi::KernelRegistry& kernels);

}  // namespace proa::passes

#endif  // PROA_PASSES_SIMPLIFY_SIMPLIFY_H_
