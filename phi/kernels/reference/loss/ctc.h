#ifndef PROA_PHI_KERNELS_REFERENCE_LOSS_CTC_H_
#define PROA_PHI_KERNELS_REFERENCE_LOSS_CTC_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

void RegisterCtcKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_LOSS_CTC_H_
