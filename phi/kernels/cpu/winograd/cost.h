// Rough times of Winograd's algorithm and of the direct sums, in multiply-adds of one vector.

#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_COST_H_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_COST_H_

#include <cstdint>

#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/winograd/tiling.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// `gemm` is that of the direct sums, and `channels` are the input's.
double Cost(const Tiling& tiling, int64_t channels, const Gemm& gemm);
// A little under that of the direct sums, since the estimates are rough and those round better.
double CostToBeat(const ConvGeometry& geometry, const Gemm& gemm);

// Whether the transformed filter is small enough to keep for as long as the model.
bool IsWorthStoring(const Tiling& tiling, int64_t channels, const Gemm& gemm);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_WINOGRAD_COST_H_
