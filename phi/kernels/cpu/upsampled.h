#ifndef PROA_PHI_KERNELS_CPU_UPSAMPLED_H_
#define PROA_PHI_KERNELS_CPU_UPSAMPLED_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

void RegisterUpsampledKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_UPSAMPLED_H_
