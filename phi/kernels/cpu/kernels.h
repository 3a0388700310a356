// The tuned CPU kernels, which choose their instruction set at run time.

#ifndef PROA_PHI_KERNELS_CPU_KERNELS_H_
#define PROA_PHI_KERNELS_CPU_KERNELS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// All of them, under Backend::kCpu. They cover the common uses of the costly ops, so register the
// reference kernels too.
void RegisterKernels(KernelRegistry& registry);

// Whether this CPU has instructions that multiply bfloat16. The kernels run without them, but more
// slowly than in float32.
bool HasBfloat16();
// The same for 8-bit integers.
bool HasVnni();

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_KERNELS_H_
