#ifndef PROA_PHI_KERNELS_CPU_SOFTMAX_H_
#define PROA_PHI_KERNELS_CPU_SOFTMAX_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// softmax in float32, along any axis.
void RegisterSoftmaxKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_SOFTMAX_H_
