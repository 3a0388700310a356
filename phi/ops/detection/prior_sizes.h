#ifndef PROA_PHI_OPS_DETECTION_PRIOR_SIZES_H_
#define PROA_PHI_OPS_DETECTION_PRIOR_SIZES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "proa/phi/ops/detection_ops.h"

namespace proa::phi {

// In pixels of the image.
struct PriorSize {
  double width;
  double height;
};

// The boxes that prior_box centres on each cell, in order. It checks the sizes and the ratios.
absl::StatusOr<std::vector<PriorSize>> PriorSizes(const PriorBoxAttrs& attrs);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_DETECTION_PRIOR_SIZES_H_
