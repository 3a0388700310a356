#include "proa/phi/kernels/cuda/kernels.h"

#include "proa/phi/kernels/cuda/families.h"

namespace proa::phi::cuda {

void RegisterKernels(KernelRegistry& registry) {
  RegisterConvKernels(registry);
  RegisterElementwiseKernels(registry);
  RegisterImageKernels(registry);
  RegisterMatmulKernels(registry);
  RegisterMovementKernels(registry);
  RegisterNormKernels(registry);
  RegisterOptimizerKernels(registry);
  RegisterRecurrentKernels(registry);
  RegisterReductionKernels(registry);
}

}  // namespace proa::phi::cuda
