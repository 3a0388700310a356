#ifndef PROA_PHI_KERNELS_CUDA_KERNELS_H_
#define PROA_PHI_KERNELS_CUDA_KERNELS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cuda {

// The kernels of Backend::kCuda. They only describe work to a stream, so every build has them.
void RegisterKernels(KernelRegistry& registry);

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_KERNELS_H_
