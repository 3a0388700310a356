#ifndef PROA_PHI_KERNELS_REFERENCE_DETECTION_NMS_H_
#define PROA_PHI_KERNELS_REFERENCE_DETECTION_NMS_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

// Of the detection family, nms, multiclass_nms3 and matrix_nms.
void RegisterNmsKernels(KernelRegistry& registry);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_DETECTION_NMS_H_
