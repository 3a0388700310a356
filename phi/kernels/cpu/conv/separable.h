// A depthwise convolution with the pointwise ones around it, a band of lines at a time, so that the
// tensors between them never leave the cache.

#ifndef PROA_PHI_KERNELS_CPU_CONV_SEPARABLE_H_
#define PROA_PHI_KERNELS_CPU_CONV_SEPARABLE_H_

#include <cstdint>
#include <memory>

#include "absl/types/span.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/kernels/cpu/conv/packed_conv.h"

namespace proa::phi::cpu {

// Binds a block with one kDepthwise stage, which a pointwise one may precede and another follow.
// `scales` is as for InputOf, and must be empty if the first stage is the depthwise one. Both it
// and `stages` must outlive the result.
std::shared_ptr<const BoundKernel> BindSeparable(absl::Span<const PackedConv> stages,
                                                 absl::Span<const int64_t> scales,
                                                 bool sums_channels, const BindArgs& args);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_SEPARABLE_H_
