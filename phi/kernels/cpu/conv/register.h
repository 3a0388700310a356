#ifndef PROA_PHI_KERNELS_CPU_CONV_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_CONV_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// Channels-last float32 convolutions with a constant filter, plain or fused: ungrouped ones,
// depthwise ones, and transposed ones whose stride is their filter's size.
void RegisterConvKernels(KernelRegistry& registry);

// What training needs of convolution, in float32: channels-first with a filter that is not a
// constant, and the gradients.
void RegisterNchwConvKernels(KernelRegistry& registry);

// fused_conv_block in float32, in the forms that conv_block.cc lists.
void RegisterConvBlockKernels(KernelRegistry& registry);

// unfold in float32.
void RegisterUnfoldKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_REGISTER_H_
