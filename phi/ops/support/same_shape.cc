#include "proa/phi/ops/support/same_shape.h"

#include "proa/phi/core/status.h"

namespace proa::phi {

absl::StatusOr<TensorMeta> UnifyShapes(TensorMeta wanted, const TensorMeta& given,
                                       std::string_view name) {
  if (!given.ranked) return wanted;
  if (!wanted.ranked) return TensorMeta(wanted.dtype, given.dims, given.layout);
  bool fits = given.rank() == wanted.rank();
  for (int i = 0; fits && i < wanted.rank(); ++i) fits = !Differ(wanted.dims[i], given.dims[i]);
  if (!fits) {
    return Invalid("input '", name, "' must have shape ", wanted.ShapeString(), ", but has ",
                   given.ShapeString());
  }
  for (int i = 0; i < wanted.rank(); ++i) {
    wanted.dims[i] = Unify(wanted.dims[i], given.dims[i]).value_or(Dim::Unknown());
  }
  return wanted;
}

bool MayBroadcastTo(const TensorMeta& from, const TensorMeta& to) {
  if (!from.ranked || !to.ranked) return true;
  const int added = to.rank() - from.rank();
  if (added < 0) return false;
  for (int i = 0; i < from.rank(); ++i) {
    if (from.dims[i] != 1 && Differ(from.dims[i], to.dims[added + i])) return false;
  }
  return true;
}

}  // namespace proa::phi
