// What logsumexp's gradient and decomposition share.

#ifndef PROA_PHI_OPS_REDUCE_LOGSUMEXP_H_
#define PROA_PHI_OPS_REDUCE_LOGSUMEXP_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_geometry.h"

namespace proa::phi::logsumexp {

inline std::vector<int64_t> Axes(const LogsumexpAttrs& attrs) {
  return attrs.reduce_all ? std::vector<int64_t>() : attrs.axis;
}

// What to take from x so that exp cannot overflow: its greatest along the axes, which are kept, or
// 0 where that is not finite.
inline Operand Shift(const Operand& x, const std::vector<int64_t>& axes) {
  const Operand padded = composite::PadIfEmpty(x, axes, -std::numeric_limits<double>::infinity());
  const Operand greatest = math::Max(padded, axes, {.keepdim = true});
  return math::Where(math::Isfinite(greatest), greatest, math::Like(x, 0));
}

}  // namespace proa::phi::logsumexp

#endif  // PROA_PHI_OPS_REDUCE_LOGSUMEXP_H_
