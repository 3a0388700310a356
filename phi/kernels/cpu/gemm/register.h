#ifndef PROA_PHI_KERNELS_CPU_GEMM_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_GEMM_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// float32 matmul, plain or fused, where y is a constant matrix or, as in
// attention, a batch of matrices.
void RegisterMatmulKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_REGISTER_H_
