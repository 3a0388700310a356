// For shape rules whose inputs must agree in shape.

#ifndef PROA_PHI_OPS_SUPPORT_SAME_SHAPE_H_
#define PROA_PHI_OPS_SUPPORT_SAME_SHAPE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {

// `wanted`, with whatever more `given`, the input called `name`, tells of the shape that they
// share.
absl::StatusOr<TensorMeta> UnifyShapes(TensorMeta wanted, const TensorMeta& given,
                                       std::string_view name);

// Whether broadcasting may stretch `from` to exactly the shape of `to`.
bool MayBroadcastTo(const TensorMeta& from, const TensorMeta& to);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_SAME_SHAPE_H_
