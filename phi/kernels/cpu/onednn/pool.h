#ifndef PROA_PHI_KERNELS_CPU_ONEDNN_POOL_H_
#define PROA_PHI_KERNELS_CPU_ONEDNN_POOL_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu::onednn {

// Average pooling, wherever oneDNN divides as Paddle does. Its maximum would drop a NaN.
void RegisterPoolKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu::onednn

#endif  // PROA_PHI_KERNELS_CPU_ONEDNN_POOL_H_
