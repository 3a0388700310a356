// The algorithms that run one packed convolution: pointwise, direct or Winograd, depthwise, narrow
// groups, and two for a transposed convolution.

#ifndef PROA_PHI_KERNELS_CPU_CONV_CONV_ALGORITHMS_H_
#define PROA_PHI_KERNELS_CPU_CONV_CONV_ALGORITHMS_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/types/span.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/cpu/conv/conv_input.h"
#include "proa/phi/kernels/cpu/conv/packed_conv.h"

namespace proa::phi::cpu {

// The op's image if `scales` is empty. Otherwise the op is a block, and this is its source.
ConvInput InputOf(const BindArgs& args, absl::Span<const int64_t> scales);

// `scales` is as for InputOf, and must be empty unless the method is kDirect. Both it and `conv`
// must outlive the result.
std::shared_ptr<const BoundKernel> BindConv(const PackedConv& conv,
                                            absl::Span<const int64_t> scales, const BindArgs& args);

// Computes some pixels of a pointwise convolution on the calling thread. `out` is at the first of
// them, and `band` is PointwiseBandBytes of space in which to assemble the input.
void ConvolvePointwise(const PackedConv& conv, const ConvInput& input, Interval pixels,
                       Interval panels, const GemmOutput& out, float* band);
size_t PointwiseBandBytes(const ConvInput& input);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_CONV_ALGORITHMS_H_
