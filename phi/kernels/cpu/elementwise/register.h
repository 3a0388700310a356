#ifndef PROA_PHI_KERNELS_CPU_ELEMENTWISE_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_ELEMENTWISE_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// relu_grad, gelu_grad, and softmax_grad along the last axis, in float32.
void RegisterActivationGradKernels(KernelRegistry& registry);

// In float32: fused_elementwise, each op that ChainOf covers, prelu, and batch_norm in inference.
void RegisterElementwiseKernels(KernelRegistry& registry);

// cast among the common dtypes, and comparisons with one number.
void RegisterRetypeKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_ELEMENTWISE_REGISTER_H_
