// Checks and steps that the shape rules of several families share.

#ifndef PROA_PHI_OPS_SUPPORT_SHAPE_CHECKS_H_
#define PROA_PHI_OPS_SUPPORT_SHAPE_CHECKS_H_

#include <cstdint>
#include <string_view>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/support/axes.h"

namespace proa::phi {

// Adds `out` as the next output, unless it is an error.
absl::Status AddOutput(absl::StatusOr<TensorMeta> out, ShapeContext& context);

inline bool IsNegative(Dim dim) { return dim.is_number() && dim.number() < 0; }

// An input that has one element for each of `count` axes.
absl::StatusOr<Dims> OnePerAxis(const ShapeContext& context, int input, size_t count);

absl::Status CheckAxes(absl::Span<const int64_t> axes, const TensorMeta& x);

absl::Status CheckIndices(DType dtype, std::string_view name);

// A complex `x`, with the dtype of its parts.
absl::StatusOr<TensorMeta> PartsOf(TensorMeta x);

// A real `x`, with the complex dtype of the same precision.
absl::StatusOr<TensorMeta> Complexified(TensorMeta x);

// After a change of rank, which no layout survives.
absl::Status AddPlain(TensorMeta out, ShapeContext& context);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_SHAPE_CHECKS_H_
