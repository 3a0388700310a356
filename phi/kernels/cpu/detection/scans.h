// The vector loops of non-maximum suppression.

#ifndef PROA_PHI_KERNELS_CPU_DETECTION_SCANS_H_
#define PROA_PHI_KERNELS_CPU_DETECTION_SCANS_H_

#include <cstdint>

#include "proa/phi/kernels/boxes/overlap.h"

namespace proa::phi::cpu {

// A boxes::Overlaps that gives the very numbers of the plain one.
float VectorOverlaps(const boxes::BoxList<float>& list, const float* box, float last_pixel,
                     float* each);

// For each run of `block` scores, of which the last may be shorter, the greatest that is not NaN,
// or minus infinity.
void BlockMaxima(const float* scores, int64_t count, int64_t block, float* maxima);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_DETECTION_SCANS_H_
