#ifndef PROA_PHI_KERNELS_CPU_ACTIVATION_GRAD_H_
#define PROA_PHI_KERNELS_CPU_ACTIVATION_GRAD_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// relu_grad, gelu_grad, and softmax_grad along the last axis, in float32.
void RegisterActivationGradKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_ACTIVATION_GRAD_H_
