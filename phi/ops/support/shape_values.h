// How shape rules follow the elements of small integer tensors, in which models compute shapes.

#ifndef PROA_PHI_OPS_SUPPORT_SHAPE_VALUES_H_
#define PROA_PHI_OPS_SUPPORT_SHAPE_VALUES_H_

#include <optional>

#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {

// Whether such a tensor may have contents: it holds integers, and is known to hold few.
bool IsFollowed(const TensorMeta& meta);

// An element of an integer tensor as the integer type `to`; unknown unless it surely fits. A symbol
// passes as int32 or int64, because models compute their shapes in both, unless its coefficients
// are so large that it may well wrap around.
Dim CastElement(Dim element, DType to);

// The elements of `out`, where it is `operation` of the elements of x and y, which broadcast to it.
std::optional<Dims> MapContents(const TensorInfo& x, const TensorInfo& y, const TensorMeta& out,
                                Dim (*operation)(Dim, Dim));

// The elements of `tensors`, one tensor after another. Nothing if none of them has contents.
std::optional<Dims> JoinContents(absl::Span<const TensorInfo> tensors);

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_SHAPE_VALUES_H_
