#ifndef PROA_PHI_KERNELS_CPU_RESIZE_H_
#define PROA_PHI_KERNELS_CPU_RESIZE_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// nearest_interp, for any dtype and either layout.
void RegisterResizeKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_RESIZE_H_
