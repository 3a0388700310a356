#ifndef PROA_PHI_KERNELS_CPU_FED_CONV_H_
#define PROA_PHI_KERNELS_CPU_FED_CONV_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// What training needs of convolution, in float32: channels-first with a filter that is not a
// constant, and the gradients.
void RegisterFedConvKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_FED_CONV_H_
