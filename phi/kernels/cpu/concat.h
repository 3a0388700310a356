#ifndef PROA_PHI_KERNELS_CPU_CONCAT_H_
#define PROA_PHI_KERNELS_CPU_CONCAT_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// concat, split and split_with_num, for any dtype.
void RegisterConcatKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONCAT_H_
