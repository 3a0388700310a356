// The reference kernels: plain, single-threaded C++ for every op that is not composite, and the
// oracle for all others.

#ifndef PROA_PHI_KERNELS_REFERENCE_KERNELS_H_
#define PROA_PHI_KERNELS_REFERENCE_KERNELS_H_

#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/kernels/reference/families.h"  // IWYU pragma: export

namespace proa::phi::reference {

// Every family's. To link less, call one family's, such as RegisterActivationKernels, and depend on
// that family's target.
void RegisterKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_KERNELS_H_
