#ifndef PROA_PHI_KERNELS_CPU_SUM_TO_H_
#define PROA_PHI_KERNELS_CPU_SUM_TO_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// sum_to in float32.
void RegisterSumToKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_SUM_TO_H_
