// The parts of RegisterSelectionKernels.

#ifndef PROA_PHI_KERNELS_REFERENCE_SELECTION_H_
#define PROA_PHI_KERNELS_REFERENCE_SELECTION_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// The ops that read or write at indices.
void RegisterGatherAndScatterKernels(KernelRegistry& registry);
// topk, argsort and searchsorted.
void RegisterSortKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SELECTION_H_
