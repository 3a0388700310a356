#ifndef PROA_PHI_KERNELS_CPU_REDUCE_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_REDUCE_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// sum and mean in float32, over neighbouring axes.
void RegisterReduceKernels(KernelRegistry& registry);
// The same for max, min, argmax and argmin.
void RegisterExtremeKernels(KernelRegistry& registry);
// any and all of bools, over the last axes.
void RegisterAnyAllKernels(KernelRegistry& registry);
// topk and argsort in float32.
void RegisterSortKernels(KernelRegistry& registry);

// sum_to in float32.
void RegisterSumToKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_REDUCE_REGISTER_H_
