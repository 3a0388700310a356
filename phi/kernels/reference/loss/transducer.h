#ifndef PROA_PHI_KERNELS_REFERENCE_LOSS_TRANSDUCER_H_
#define PROA_PHI_KERNELS_REFERENCE_LOSS_TRANSDUCER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

void RegisterTransducerKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_LOSS_TRANSDUCER_H_
