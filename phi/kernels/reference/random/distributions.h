// The kernels that draw from a distribution whose parameters are a tensor's elements.

#ifndef PROA_PHI_KERNELS_REFERENCE_RANDOM_DISTRIBUTIONS_H_
#define PROA_PHI_KERNELS_REFERENCE_RANDOM_DISTRIBUTIONS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

void RegisterDistributionKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_RANDOM_DISTRIBUTIONS_H_
