#ifndef PROA_PHI_KERNELS_CPU_RESIZE_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_RESIZE_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// nearest_interp, for any dtype and either layout.
void RegisterNearestKernels(KernelRegistry& registry);

// bilinear_interp and bicubic_interp in float32, in either layout.
void RegisterInterpolationKernels(KernelRegistry& registry);

// grid_sample in float32.
void RegisterGridSampleKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_RESIZE_REGISTER_H_
