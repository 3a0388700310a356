#ifndef PROA_PHI_KERNELS_CPU_ONEDNN_KERNELS_H_
#define PROA_PHI_KERNELS_CPU_ONEDNN_KERNELS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// Convolution and matmul in float32. These take nearly every case, but compile code for
// each new shape; so register them before the kernels that take the usual cases and compile
// nothing.
void RegisterOneDnnKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_ONEDNN_KERNELS_H_
