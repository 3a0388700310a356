// Channels-last convolution whose groups are so narrow that one vector holds several.

#ifndef PROA_PHI_KERNELS_CPU_CONV_NARROW_GROUPS_H_
#define PROA_PHI_KERNELS_CPU_CONV_NARROW_GROUPS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {

// Whether a vector holds the inputs of two groups, and their outputs.
bool HasNarrowGroups(const Tensor& filter, int64_t groups);

// From a filter of [out, in of a group, h, w] and a bias that may be null.
absl::StatusOr<Tensor> PackNarrowGroups(const Tensor& filter, int64_t groups, const float* bias);

// Writes these lines of the output, counted through all images, on the calling thread.
void ConvolveNarrowGroups(const ConvGeometry& geometry, const float* input, const float* packed,
                          Interval lines, const GemmOutput& out);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_NARROW_GROUPS_H_
