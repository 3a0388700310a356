// Joins the elements of two or four rows into words (dot-inl.h), for sums across those rows.

#ifndef PROA_PHI_KERNELS_CPU_SIMD_INTERLEAVE_H_
#define PROA_PHI_KERNELS_CPU_SIMD_INTERLEAVE_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "proa/phi/core/dtype.h"

namespace proa::phi::cpu {

// How many words InterleaveWords may write beyond its result.
inline constexpr int64_t kInterleaveSlack = 16;

// The first `count` rows, of uint8 or bfloat16, each have `runs` runs of `length` elements, which
// are `stride` apart. Element i of each row goes into word i of `to`, and zeros fill the word.
void InterleaveWords(DType dtype, int64_t count, const std::array<const std::byte*, 4>& rows,
                     int64_t runs, int64_t length, int64_t stride, float* to);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_SIMD_INTERLEAVE_H_
