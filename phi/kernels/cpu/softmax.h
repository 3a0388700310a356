#ifndef PROA_PHI_KERNELS_CPU_SOFTMAX_H_
#define PROA_PHI_KERNELS_CPU_SOFTMAX_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// Of each row of a dense matrix, on the calling thread. `out` may be `x`.
void SoftmaxOfRows(const float* x, int64_t rows, int64_t length, float* out);

// softmax in float32, along any axis.
void RegisterSoftmaxKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_SOFTMAX_H_
