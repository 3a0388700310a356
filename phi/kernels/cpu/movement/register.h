#ifndef PROA_PHI_KERNELS_CPU_MOVEMENT_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_MOVEMENT_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// concat, stack, split, split_with_num and unbind, for any dtype.
void RegisterConcatKernels(KernelRegistry& registry);

// transpose, transfer_layout, slice, expand and tile, for any dtype.
void RegisterRearrangeKernels(KernelRegistry& registry);
// full_like and full_with_tensor, for any dtype.
void RegisterFillKernels(KernelRegistry& registry);
// gather, index_select, gather_nd, take_along_axis and embedding, for any dtype.
void RegisterGatherKernels(KernelRegistry& registry);
// pad3d and pad_image for any dtype, and pad for the real ones.
void RegisterPadKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_MOVEMENT_REGISTER_H_
