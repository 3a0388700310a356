#ifndef PROA_PHI_KERNELS_CPU_DETECTION_REGISTER_H_
#define PROA_PHI_KERNELS_CPU_DETECTION_REGISTER_H_

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::cpu {

// nms, multiclass_nms3, matrix_nms and generate_proposals, in float32.
void RegisterSuppressionKernels(KernelRegistry& registry);

// roi_align in float32, in either layout.
void RegisterRoiAlignKernels(KernelRegistry& registry);

// yolo_box in float32.
void RegisterYoloBoxKernels(KernelRegistry& registry);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_DETECTION_REGISTER_H_
