#ifndef PROA_PHI_KERNELS_REFERENCE_SEQUENCE_CELLS_H_
#define PROA_PHI_KERNELS_REFERENCE_SEQUENCE_CELLS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// sequence_lstm and sequence_gru.
void RegisterSequenceCellKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SEQUENCE_CELLS_H_
