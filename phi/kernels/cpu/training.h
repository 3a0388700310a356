#ifndef PROA_PHI_KERNELS_CPU_TRAINING_H_
#define PROA_PHI_KERNELS_CPU_TRAINING_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// The tuned kernels for gradients, updates, and the forward ops as training uses them.
void RegisterTrainingKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_TRAINING_H_
