#ifndef PROA_PHI_KERNELS_CPU_NORM_SOFTMAX_H_
#define PROA_PHI_KERNELS_CPU_NORM_SOFTMAX_H_

namespace proa::phi::cpu {

// Of each row of a dense matrix, on the calling thread. `out` may be `x`.
void SoftmaxOfRows(const float* x, int64_t rows, int64_t length, float* out);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_NORM_SOFTMAX_H_
