#ifndef PROA_PHI_KERNELS_CPU_NORM_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_NORM_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// batch_norm with its statistics, and batch_norm_grad, in float32.
void RegisterBatchNormKernels(KernelRegistry& registry);

// cross_entropy_with_softmax and its gradient in float32, for hard labels along the last axis.
void RegisterCrossEntropyKernels(KernelRegistry& registry);

// group_norm in float32, in either layout.
void RegisterGroupNormKernels(KernelRegistry& registry);

// layer_norm and fused_add_layer_norm in float32.
void RegisterLayerNormKernels(KernelRegistry& registry);

// layer_norm_grad in float32.
void RegisterLayerNormGradKernels(KernelRegistry& registry);

// softmax and log_softmax in float32, along any axis.
void RegisterSoftmaxKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_NORM_REGISTER_H_
