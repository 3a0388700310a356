#include "proa/phi/ops/support/axes.h"

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"

namespace proa::phi {

absl::StatusOr<std::optional<int>> ResolveAxis(Dim axis, const TensorMeta& x) {
  if (!x.ranked) return std::nullopt;
  if (x.rank() == 0) return Invalid("axis ", axis, " is out of range for a tensor of rank 0");
  if (!axis.is_number()) return x.rank() == 1 ? std::optional(0) : std::nullopt;
  return NormalizeAxis(axis.number(), x.rank());
}

absl::StatusOr<AxisSet> DistinctAxes(absl::Span<const Dim> axes, int rank) {
  if (rank > kMaxRank) return Invalid("rank ", rank, " is past the limit of ", kMaxRank);
  AxisSet set;
  for (const Dim given : axes) {
    if (!given.is_number()) continue;
    PROA_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given.number(), rank));
    if (set[axis]) return Invalid("axis ", axis, " comes twice in ", ToString(axes));
    set[axis] = true;
  }
  return set;
}

}  // namespace proa::phi
