#ifndef PROA_PHI_KERNELS_CPU_LAYER_NORM_H_
#define PROA_PHI_KERNELS_CPU_LAYER_NORM_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// layer_norm and fused_add_layer_norm in float32.
void RegisterLayerNormKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_LAYER_NORM_H_
