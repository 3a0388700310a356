#ifndef PROA_PHI_KERNELS_CUDA_FAMILIES_H_
#define PROA_PHI_KERNELS_CUDA_FAMILIES_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cuda {

void RegisterConvKernels(KernelRegistry& registry);
void RegisterElementwiseKernels(KernelRegistry& registry);
void RegisterImageKernels(KernelRegistry& registry);
void RegisterMatmulKernels(KernelRegistry& registry);
void RegisterMovementKernels(KernelRegistry& registry);
void RegisterNormKernels(KernelRegistry& registry);
void RegisterOptimizerKernels(KernelRegistry& registry);
void RegisterRecurrentKernels(KernelRegistry& registry);
void RegisterReductionKernels(KernelRegistry& registry);

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_FAMILIES_H_
