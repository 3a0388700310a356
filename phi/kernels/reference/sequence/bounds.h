// Where the sequences of a batch start and end. These come from data, so they are checked.

#ifndef PROA_PHI_KERNELS_REFERENCE_SEQUENCE_BOUNDS_H_
#define PROA_PHI_KERNELS_REFERENCE_SEQUENCE_BOUNDS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "proa/phi/core/kernel.h"

namespace proa::phi::reference {

// The elements of `input`, for a padded batch that is input 0.
absl::StatusOr<Shape> PaddedLengths(const KernelArgs& args, int input);

// The elements of input 1, for a packed batch that is input 0.
absl::StatusOr<Shape> PackedOffsets(const KernelArgs& args);

// 0 if there are none.
int64_t Longest(const Shape& lengths);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SEQUENCE_BOUNDS_H_
