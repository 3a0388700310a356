#ifndef PROA_PHI_KERNELS_REFERENCE_ELEMENTWISE_FUNCTIONS_H_
#define PROA_PHI_KERNELS_REFERENCE_ELEMENTWISE_FUNCTIONS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

void RegisterFunctionKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_ELEMENTWISE_FUNCTIONS_H_
