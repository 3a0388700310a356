#ifndef PROA_PHI_KERNELS_CPU_OPTIMIZER_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_OPTIMIZER_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// sgd, momentum, adam, adamw, lamb and squared_l2_norm in float32.
void RegisterOptimizerKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_OPTIMIZER_REGISTER_H_
