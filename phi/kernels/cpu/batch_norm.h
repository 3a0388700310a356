#ifndef PROA_PHI_KERNELS_CPU_BATCH_NORM_H_
#define PROA_PHI_KERNELS_CPU_BATCH_NORM_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// batch_norm with its statistics, and batch_norm_grad, in float32.
void RegisterBatchNormKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_BATCH_NORM_H_
