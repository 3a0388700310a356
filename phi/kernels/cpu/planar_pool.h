#ifndef PROA_PHI_KERNELS_CPU_PLANAR_POOL_H_
#define PROA_PHI_KERNELS_CPU_PLANAR_POOL_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// Channels-first max pooling and pool2d_grad in float32.
void RegisterPlanarPoolKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_PLANAR_POOL_H_
