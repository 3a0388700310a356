// The microkernels for uint8 and bfloat16.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_NARROW_SUMS_H_
#define PROA_PHI_KERNELS_CPU_GEMM_NARROW_SUMS_H_

#include <cstdint>

#include "proa/phi/kernels/cpu/gemm/gemm.h"

namespace proa::phi::cpu {

// The best that the CPU has now. The arguments are those of a Gemm.
Gemm::SumFunction NarrowSumsFor(DType dtype, int64_t depth, bool small_pairs);

// Whether it runs on AMX, whose tiles have 16 rows.
bool IsSumOnTiles(Gemm::SumFunction sum);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_NARROW_SUMS_H_
