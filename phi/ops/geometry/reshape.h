#ifndef PROA_PHI_OPS_GEOMETRY_RESHAPE_H_
#define PROA_PHI_OPS_GEOMETRY_RESHAPE_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {

// The dims that the reshape op gives `x` for `shape`, whose elements may be unknown, or symbols
// that are not negative.
//
// A 0 copies x's dim, and one -1 takes the rest. Where x is empty and copying would not give an
// empty tensor, each 0 means 0.
absl::StatusOr<Dims> ReshapeDims(const TensorMeta& x, absl::Span<const Dim> shape);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_GEOMETRY_RESHAPE_H_
