#ifndef PROA_PHI_KERNELS_REFERENCE_COMPLEX_MATH_H_
#define PROA_PHI_KERNELS_REFERENCE_COMPLEX_MATH_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// The ops that take complex numbers apart and make them, and the arithmetic of other families on
// complex numbers.
void RegisterComplexKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_COMPLEX_MATH_H_
