// The kernels that factor matrices, on Eigen.

#ifndef PROA_PHI_KERNELS_REFERENCE_LINALG_FACTORIZATIONS_H_
#define PROA_PHI_KERNELS_REFERENCE_LINALG_FACTORIZATIONS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// A part of RegisterLinalgKernels.
void RegisterFactorizationKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_LINALG_FACTORIZATIONS_H_
