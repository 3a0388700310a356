// Sizes and rearrangements that composite ops share. All of it works under unknown dims.

#ifndef PROA_PHI_OPS_SUPPORT_COMPOSITE_GEOMETRY_H_
#define PROA_PHI_OPS_SUPPORT_COMPOSITE_GEOMETRY_H_

#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include "absl/types/span.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/ops/support/math_arguments.h"

namespace proa::phi::composite {

inline constexpr int64_t kToTheEnd = std::numeric_limits<int64_t>::max();

// An integer that is a literal if it is known, and otherwise an int64 tensor of shape [1].
struct Size : math::Number {
  // NOLINTNEXTLINE(google-explicit-constructor): sizes read as arithmetic.
  Size(int64_t known) : Number(known) {}
  explicit Size(Number number) : Number(std::move(number)) {}
  // `axis` may count from the end.
  Size(const Operand& x, int axis);

  // As a 0-D tensor of `like`'s dtype.
  Operand As(const Operand& like) const;
};

Size operator+(const Size& a, const Size& b);
Size operator-(const Size& a, const Size& b);
Size operator*(const Size& a, const Size& b);
Size operator/(const Size& a, const Size& b);  // Toward zero.
Size Least(const Size& a, const Size& b);
// The product of x's dims from axis `first` on.
Size SizeFrom(const Operand& x, int first);

// 0, 1... up to but without `count`.
Operand Iota(Emitter& emitter, const Size& count, DType dtype = DType::kInt64);

// The slice at `index` of `axis`, without that axis.
Operand At(const Operand& x, int64_t axis, int64_t index);

// Axis `from` of x, moved to be axis `to`. Either may count from the end.
Operand MoveAxis(const Operand& x, int from, int to);

// All of x's elements, as a vector.
Operand Flat(const Operand& x);

// That the size of an axis is a multiple of `divisor`, which is positive.
void RequireMultiple(const Operand& x, int axis, int64_t divisor);

// x, whose size along `axis` must be `size`. If that is not known yet, a run checks it.
Operand WithSize(const Operand& x, int axis, int64_t size);

// x with one more slice of `value` along each of `axes` (all, if none is listed) that may be empty,
// for a reduction that has no answer without elements.
Operand PadIfEmpty(const Operand& x, absl::Span<const int64_t> axes, double value);

// Whether a format such as NCHW or NLC has the channels last.
bool ChannelsLast(std::string_view data_format);
// From that format to channels first, and back.
Operand FromFormat(const Operand& x, std::string_view data_format);
Operand ToFormat(const Operand& x, std::string_view data_format);

// The windows that slide along `axis`, which becomes their place, with their taps as a new axis.
struct Window {
  int64_t size;
  int64_t stride;
  int64_t dilation;
};
Operand Windows(const Operand& x, int axis, const Window& window, int tap_axis);

}  // namespace proa::phi::composite

#endif  // PROA_PHI_OPS_SUPPORT_COMPOSITE_GEOMETRY_H_
