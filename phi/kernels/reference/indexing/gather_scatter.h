#ifndef PROA_PHI_KERNELS_REFERENCE_INDEXING_GATHER_SCATTER_H_
#define PROA_PHI_KERNELS_REFERENCE_INDEXING_GATHER_SCATTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

void RegisterGatherAndScatterKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_INDEXING_GATHER_SCATTER_H_
