#include "proa/phi/kernels/reference/kernels.h"

namespace proa::phi::reference {

void RegisterSpecialKernels(KernelRegistry& registry) {}

}  // namespace proa::phi::reference
