#ifndef PROA_PHI_KERNELS_CPU_ONEDNN_CONV_H_
#define PROA_PHI_KERNELS_CPU_ONEDNN_CONV_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu::onednn {

// Every convolution, plain or fused, in either layout.
void RegisterConvKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu::onednn

#endif  // PROA_PHI_KERNELS_CPU_ONEDNN_CONV_H_
