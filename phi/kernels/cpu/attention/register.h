#ifndef PROA_PHI_KERNELS_CPU_ATTENTION_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_ATTENTION_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

void RegisterAttentionKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_ATTENTION_REGISTER_H_
