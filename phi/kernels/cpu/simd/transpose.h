#ifndef PROA_PHI_KERNELS_CPU_SIMD_TRANSPOSE_H_
#define PROA_PHI_KERNELS_CPU_SIMD_TRANSPOSE_H_

#include <cstdint>

namespace proa::phi::cpu {

// to[i * to_stride + j] = from[j * from_stride + i], for the rows i and columns j of `to`, on the
// calling thread.
void TransposeMatrix(const float* from, int64_t from_stride, float* to, int64_t to_stride,
                     int64_t rows, int64_t columns);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_SIMD_TRANSPOSE_H_
