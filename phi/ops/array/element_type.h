// The types of a tensor array and of its elements, as rules, kernels and importers all see them.

#ifndef PROA_PHI_OPS_ARRAY_ELEMENT_TYPE_H_
#define PROA_PHI_OPS_ARRAY_ELEMENT_TYPE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/core/tensor_meta.h"
#include "proa/phi/ops/array_ops.h"

namespace proa::phi {

// Its elements are 8-byte words, not numbers. It is a float so that a gradient that reaches an
// array is an error: through integers it would silently be zero.
inline constexpr DType kArrayDType = DType::kFloat64;
// An array with no elements is this many words of zeros.
inline constexpr int64_t kArrayHeaderWords = 2;

// What array_read or array_to_tensor asks of an element.
template <typename Attrs>
TensorMeta ElementType(const Attrs& attrs) {
  if (!attrs.ranked) return TensorMeta::Unranked(attrs.dtype);
  TensorMeta meta(attrs.dtype, {});
  for (const int64_t dim : attrs.shape) meta.dims.push_back(dim < 0 ? Dim::Unknown() : dim);
  return meta;
}

// The axis of the result, counted from the front, along which elements of this rank follow each
// other.
inline absl::StatusOr<int> JoinedAxis(const ArrayToTensorAttrs& attrs, int rank) {
  if (rank == 0 && !attrs.use_stack) return Invalid("elements of rank 0 can only be stacked");
  return NormalizeAxis(attrs.axis, rank + (attrs.use_stack ? 1 : 0));
}

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_ARRAY_ELEMENT_TYPE_H_
