// A block with no stages. It reads small pieces as if they had been enlarged, so the large ones are
// never made.

#ifndef PROA_PHI_KERNELS_CPU_CONV_UPSAMPLED_H_
#define PROA_PHI_KERNELS_CPU_CONV_UPSAMPLED_H_

#include <memory>

#include "proa/phi/core/kernel.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {

// A concat takes any scales. A chain takes images of which the enlarged ones all have one scale.
bool CanBindUpsampled(const PrepareArgs& args);
// `attrs` must outlive the result.
std::shared_ptr<const BoundKernel> BindUpsampled(const FusedConvBlockAttrs& attrs,
                                                 const BindArgs& args);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_CONV_UPSAMPLED_H_
