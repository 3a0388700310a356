#include "proa/phi/kernels/reference/kernels.h"

namespace proa::phi::reference {

void RegisterFactorizationKernels(KernelRegistry& registry) {}

}  // namespace proa::phi::reference
