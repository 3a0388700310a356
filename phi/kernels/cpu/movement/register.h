#ifndef PROA_PHI_KERNELS_CPU_MOVEMENT_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_MOVEMENT_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// concat, split and split_with_num, for any dtype.
void RegisterConcatKernels(KernelRegistry& registry);

// transpose, transfer_layout and slice, for any dtype.
void RegisterRearrangeKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_MOVEMENT_REGISTER_H_
