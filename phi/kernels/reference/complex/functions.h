// The elementary functions, activations and comparisons of complex numbers.

#ifndef PROA_PHI_KERNELS_REFERENCE_COMPLEX_FUNCTIONS_H_
#define PROA_PHI_KERNELS_REFERENCE_COMPLEX_FUNCTIONS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// A part of RegisterComplexKernels.
void RegisterComplexFunctionKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_COMPLEX_FUNCTIONS_H_
