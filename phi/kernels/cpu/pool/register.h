#ifndef PROA_PHI_KERNELS_CPU_POOL_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_POOL_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// pool2d in float32: any global average, and channels-last windows.
void RegisterPoolKernels(KernelRegistry& registry);

// Channels-first max pooling and pool2d_grad in float32.
void RegisterNchwPoolKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_POOL_REGISTER_H_
