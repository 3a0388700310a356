#ifndef PROA_PHI_KERNELS_REFERENCE_DETECTION_ROI_H_
#define PROA_PHI_KERNELS_REFERENCE_DETECTION_ROI_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// Of the detection family, roi_align, roi_pool and their gradients.
void RegisterRoiKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_DETECTION_ROI_H_
