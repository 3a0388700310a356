#ifndef PROA_PHI_KERNELS_CPU_REARRANGE_H_
#define PROA_PHI_KERNELS_CPU_REARRANGE_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// transpose, transfer_layout and slice, for any dtype.
void RegisterRearrangeKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_REARRANGE_H_
