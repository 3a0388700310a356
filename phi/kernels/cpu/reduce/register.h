#ifndef PROA_PHI_KERNELS_CPU_REDUCE_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_REDUCE_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// In float32: sum and mean over neighbouring axes, and argmax along the last one.
void RegisterReduceKernels(KernelRegistry& registry);

// sum_to in float32.
void RegisterSumToKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_REDUCE_REGISTER_H_
