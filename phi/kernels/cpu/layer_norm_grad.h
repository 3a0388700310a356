#ifndef PROA_PHI_KERNELS_CPU_LAYER_NORM_GRAD_H_
#define PROA_PHI_KERNELS_CPU_LAYER_NORM_GRAD_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// layer_norm_grad in float32.
void RegisterLayerNormGradKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_LAYER_NORM_GRAD_H_
