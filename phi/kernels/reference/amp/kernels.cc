#include "proa/phi/kernels/reference/kernels.h"

namespace proa::phi::reference {

// Every op of the family is a composite.
void RegisterAmpKernels(KernelRegistry& registry) {}

}  // namespace proa::phi::reference
