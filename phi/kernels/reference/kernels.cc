#include "proa/phi/kernels/reference/kernels.h"

namespace proa::phi::reference {

void RegisterKernels(KernelRegistry& registry) {
  RegisterActivationKernels(registry);
  RegisterConvKernels(registry);
  RegisterCreationKernels(registry);
  RegisterElementwiseKernels(registry);
  RegisterFusedKernels(registry);
  RegisterIndexingKernels(registry);
  RegisterLinalgKernels(registry);
  RegisterManipulationKernels(registry);
  RegisterNormKernels(registry);
  RegisterRecurrentKernels(registry);
  RegisterReduceKernels(registry);
  RegisterResampleKernels(registry);
}

}  // namespace proa::phi::reference
