#ifndef PROA_PHI_KERNELS_CPU_ONEDNN_MATMUL_H_
#define PROA_PHI_KERNELS_CPU_ONEDNN_MATMUL_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu::onednn {

// Every matmul whose output has a known rank of at most 10, plain or fused.
void RegisterMatmulKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu::onednn

#endif  // PROA_PHI_KERNELS_CPU_ONEDNN_MATMUL_H_
