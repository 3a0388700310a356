// Products of uint8 or bfloat16 on AMX. A panel that is packed for vectors of 16 words is already
// in the form that its tiles load.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_AMX_H_
#define PROA_PHI_KERNELS_CPU_GEMM_AMX_H_

#include <cstdint>

#include "proa/phi/kernels/cpu/gemm/gemm.h"

namespace proa::phi::cpu {

// A tile has this many rows of this many words.
inline constexpr int64_t kTileSide = 16;

// A Gemm::SumFunction, for a depth of at least kTileSide.
void SumOnTiles(const Gemm& gemm, const GemmRows& rows, const float* packed, Interval panels,
                float* sums);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_AMX_H_
