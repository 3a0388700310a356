#include "proa/phi/kernels/cpu/kernels.h"

#include "proa/phi/kernels/cpu/elementwise.h"

namespace proa::phi::cpu {

void RegisterKernels(KernelRegistry& registry) { RegisterElementwiseKernels(registry); }

}  // namespace proa::phi::cpu
