#ifndef PROA_PHI_KERNELS_REFERENCE_ARRAY_PRINT_H_
#define PROA_PHI_KERNELS_REFERENCE_ARRAY_PRINT_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

void RegisterPrintKernel(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_ARRAY_PRINT_H_
