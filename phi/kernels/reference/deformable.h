#ifndef PROA_PHI_KERNELS_REFERENCE_DEFORMABLE_H_
#define PROA_PHI_KERNELS_REFERENCE_DEFORMABLE_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// deformable_conv itself is composite: see RegisterCompositeKernels.
void RegisterDeformableKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_DEFORMABLE_H_
