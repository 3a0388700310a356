// What the detection family's shape rules ask of their inputs.

#ifndef PROA_PHI_OPS_DETECTION_INPUT_CHECKS_H_
#define PROA_PHI_OPS_DETECTION_INPUT_CHECKS_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "proa/phi/core/shape_rule.h"

namespace proa::phi::detection {

inline constexpr Dim kAny = Dim::Unknown();

// The dims that the input must have, with whatever more it tells of them.
absl::StatusOr<Dims> Fit(const ShapeContext& context, int input, Dims dims);

absl::Status CheckIntegers(const ShapeContext& context, int input);

// The number of images, from an input that counts the boxes of each.
absl::StatusOr<Dim> CountImages(const ShapeContext& context, int input, Dim images);

// That an int32 can index so many boxes or scores.
absl::Status CheckIndexable(Dim count);

}  // namespace proa::phi::detection

#endif  // PROA_PHI_OPS_DETECTION_INPUT_CHECKS_H_
