#ifndef PROA_PHI_OPS_CONV_DEFORMABLE_SPEC_H_
#define PROA_PHI_OPS_CONV_DEFORMABLE_SPEC_H_

#include "absl/status/statusor.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi {

// The convolution that a deformable op would be, were its offsets all 0.
template <typename Attrs>
absl::StatusOr<ConvSpec> UndeformedSpec(const Attrs& attrs) {
  return ConvSpec::Parse(
      {attrs.strides, attrs.paddings, attrs.dilations, "EXPLICIT", "NCHW", attrs.groups});
}

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_CONV_DEFORMABLE_SPEC_H_
