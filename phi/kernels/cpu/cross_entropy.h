#ifndef PROA_PHI_KERNELS_CPU_CROSS_ENTROPY_H_
#define PROA_PHI_KERNELS_CPU_CROSS_ENTROPY_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// cross_entropy_with_softmax and its gradient in float32, for hard labels along the last axis.
void RegisterCrossEntropyKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CROSS_ENTROPY_H_
