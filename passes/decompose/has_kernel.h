#ifndef PROA_PASSES_DECOMPOSE_HAS_KERNEL_H_
#define PROA_PASSES_DECOMPOSE_HAS_KERNEL_H_

#include "absl/types/span.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/kernel_registry.h"

namespace proa::passes {

// Whether one of `backends` can run it other than by its decomposition.
bool HasKernelOfItsOwn(const ir::Operation& operation, const phi::KernelRegistry& kernels,
                       absl::Span<const phi::Backend> backends);

}  // namespace proa::passes

#endif  // PROA_PASSES_DECOMPOSE_HAS_KERNEL_H_
