// Math on shapes that may not be known until a program runs, for gradient rules and decompositions.

#ifndef PROA_PHI_OPS_SUPPORT_SHAPE_MATH_H_
#define PROA_PHI_OPS_SUPPORT_SHAPE_MATH_H_

#include <cstdint>
#include <vector>

#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/math_arguments.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::math {

// One part for each dim, a literal where it is known; a single part if the rank is not.
Ints SizesOf(const Operand& x);
// The same for one axis, counted from the front.
Number SizeOf(const Operand& x, int axis);

// The integers as one int64 tensor of rank 1.
Operand Joined(phi::Emitter& emitter, const Ints& ints);

// A tensor with `value` throughout.
Operand Fill(phi::Emitter& emitter, const Ints& shape, phi::Scalar value, phi::DType dtype);

// `axis` of `x`, counted from the front.
int AxisOf(const Operand& x, int64_t axis);
// first, first + 1... up to but without `end`.
std::vector<int64_t> AxisRange(int first, int end);

// A vector of one element for each channel, shaped to broadcast along axis 1 of `x`.
Operand AlongChannels(const Operand& vector, const Operand& x);

// Whether broadcasting `dims` with `other` surely gives `dims`.
bool Covers(absl::Span<const phi::Dim> dims, absl::Span<const phi::Dim> other);

// Sets the gradient of input 0 or 1 of an op that broadcasts the two, given it in the output's
// shape.
void SetUnbroadcast(phi::GradientContext& context, int input, const Operand& gradient);

}  // namespace proa::math

#endif  // PROA_PHI_OPS_SUPPORT_SHAPE_MATH_H_
