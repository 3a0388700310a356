// Axes as shape rules meet them: negative, perhaps unknown, and of a tensor that may be unranked.

#ifndef PROA_PHI_OPS_SUPPORT_AXES_H_
#define PROA_PHI_OPS_SUPPORT_AXES_H_

#include <bitset>
#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {

using AxisSet = std::bitset<kMaxRank>;

// One of the axes that `x` has, counted from the front, or nothing if it cannot be told which.
// Unlike NormalizeAxis, it refuses a 0-D tensor.
absl::StatusOr<std::optional<int>> ResolveAxis(Dim axis, const TensorMeta& x);

// Those of `axes` that are numbers. Each is normalized by NormalizeAxis, and must come only once.
absl::StatusOr<AxisSet> DistinctAxes(absl::Span<const Dim> axes, int rank);

inline Dims UnknownDims(size_t rank) {
  Dims dims(rank, Dim::Unknown());
  return dims;
}

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_AXES_H_
