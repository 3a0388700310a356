#include "proa/phi/kernels/reference/kernels.h"

namespace proa::phi::reference {

void RegisterKernels(KernelRegistry& registry) {
  RegisterActivationKernels(registry);
  RegisterBackwardKernels(registry);
  RegisterBroadcastKernels(registry);
  RegisterConvKernels(registry);
  RegisterCreationKernels(registry);
  RegisterCtcKernels(registry);
  RegisterDeformableKernels(registry);
  RegisterDetectionKernels(registry);
  RegisterElementwiseKernels(registry);
  RegisterFusedKernels(registry);
  RegisterIndexingKernels(registry);
  RegisterLinalgKernels(registry);
  RegisterLossKernels(registry);
  RegisterManipulationKernels(registry);
  RegisterNormKernels(registry);
  RegisterOptimizerKernels(registry);
  RegisterRandomKernels(registry);
  RegisterRecurrentKernels(registry);
  RegisterReduceKernels(registry);
  RegisterResampleKernels(registry);
  RegisterSelectionKernels(registry);
  RegisterSequenceKernels(registry);
  RegisterSpectralKernels(registry);
  RegisterUnaryKernels(registry);
  RegisterCompositeKernels(registry, Backend::kReference);
}

}  // namespace proa::phi::reference
