#ifndef PROA_PHI_KERNELS_REFERENCE_DETECTION_PROPOSALS_H_
#define PROA_PHI_KERNELS_REFERENCE_DETECTION_PROPOSALS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// Of the detection family, the ops that generate, distribute and collect proposals.
void RegisterProposalKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_DETECTION_PROPOSALS_H_
