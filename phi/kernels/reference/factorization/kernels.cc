#include "proa/phi/kernels/reference/kernels.h"

#include "proa/phi/kernels/reference/factorization/solvers.h"

namespace proa::phi::reference {

void RegisterFactorizationKernels(KernelRegistry& registry) {
  matrices::RegisterEliminationKernels(registry);
  matrices::RegisterOrthogonalKernels(registry);
  matrices::RegisterEigenvalueKernels(registry);
}

}  // namespace proa::phi::reference
