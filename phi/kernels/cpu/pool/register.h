#ifndef PROA_PHI_KERNELS_CPU_POOL_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_POOL_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// pool2d in float32, in either layout.
void RegisterPoolKernels(KernelRegistry& registry);

// max_pool2d_with_index and unpool in float32.
void RegisterIndexedPoolKernels(KernelRegistry& registry);
// Channels-first max pooling and pool2d_grad in float32.
void RegisterNchwPoolKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_POOL_REGISTER_H_
