#ifndef PROA_PHI_KERNELS_REFERENCE_CONV_DEFORMABLE_H_
#define PROA_PHI_KERNELS_REFERENCE_CONV_DEFORMABLE_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

void RegisterDeformableKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_CONV_DEFORMABLE_H_
