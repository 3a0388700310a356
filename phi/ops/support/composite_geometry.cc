#include "proa/phi/ops/support/composite_geometry.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/axes.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi::composite {
namespace {

Size Combine(const Size& a, const Size& b, Dim (*known)(Dim, Dim), const Op& unknown) {
  if (!a.tensor && !b.tensor) {
    const Dim result = known(a.literal.as<int64_t>(), b.literal.as<int64_t>());
    Require(result.is_number(), "a size overflows, or is divided by 0");
    return result.number();
  }
  Emitter& emitter = (a.tensor ? a : b).tensor.emitter();
  const OperandLists inputs = {{math::Joined(emitter, {a})}, {math::Joined(emitter, {b})}};
  return Size(emitter.Emit(unknown, inputs, 1)[0][0]);
}

}  // namespace

Size::Size(const Operand& x, int axis) : Number(math::SizeOf(x, math::AxisOf(x, axis))) {}

Operand Size::As(const Operand& like) const {
  if (!tensor) return math::Like(like, literal);
  return math::Cast(math::Reshape(tensor, {}), {.dtype = like.dtype()});
}

Size operator+(const Size& a, const Size& b) {
  return Combine(a, b, [](Dim x, Dim y) { return x + y; }, AddAttrs{});
}

Size operator-(const Size& a, const Size& b) {
  return Combine(a, b, [](Dim x, Dim y) { return x - y; }, SubtractAttrs{});
}

Size operator*(const Size& a, const Size& b) {
  return Combine(a, b, [](Dim x, Dim y) { return x * y; }, MultiplyAttrs{});
}

Size operator/(const Size& a, const Size& b) {
  return Combine(a, b, [](Dim x, Dim y) { return x / y; }, DivideAttrs{});
}

Size Least(const Size& a, const Size& b) {
  return Combine(
      a, b, [](Dim x, Dim y) { return Dim(std::min(x.number(), y.number())); }, MinimumAttrs{});
}

Size SizeFrom(const Operand& x, int first) {
  if (first >= x.rank()) return 1;
  Size product(x, first);
  for (int axis = first + 1; axis < x.rank(); ++axis) product = product * Size(x, axis);
  return product;
}

Operand Iota(Emitter& emitter, const Size& count, DType dtype) {
  // Not an exclusive sum, for which Paddle's in-place kernel gives zeros when it runs an export.
  const Operand indices = math::Cumsum(math::Fill(emitter, {count}, 1, DType::kInt64), 0) - 1;
  return dtype == DType::kInt64 ? indices : math::Cast(indices, {.dtype = dtype});
}

Operand At(const Operand& x, int64_t axis, int64_t index) {
  axis = math::AxisOf(x, axis);
  return math::Slice(x, {index}, {index + 1},
                     {.axes = {axis}, .infer_flags = {1}, .decrease_axis = {axis}});
}

Operand MoveAxis(const Operand& x, int from, int to) {
  from = math::AxisOf(x, from);
  to = math::AxisOf(x, to);
  if (from == to) return x;
  std::vector<int64_t> perm = math::AxisRange(0, x.rank());
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  return math::Transpose(x, {.perm = std::move(perm)});
}

Operand Flat(const Operand& x) { return math::Flatten(x, {.start_axis = 0, .stop_axis = -1}); }

void RequireMultiple(const Operand& x, int axis, int64_t divisor) {
  const Dim size = x.meta().dim(axis);
  if (size.is_number()) {
    return Require(size.number() % divisor == 0, "a size of ", size, " is not a multiple of ",
                   divisor);
  }
  // Only shapes are checked at binding, so the remainder becomes the length of a tensor.
  const Size whole(x, axis);
  RequireShape(math::Fill(x.emitter(), {whole - (whole / divisor * divisor)}, false, DType::kBool),
               absl::StrCat("dim ", axis, " modulo ", divisor), {0});
}

Operand WithSize(const Operand& x, int axis, int64_t size) {
  const Dim own = x.meta().dim(axis);
  Require(!Differ(own, size), "axis ", axis, " of shape ", x.meta().ShapeString(),
          " must have size ", size);
  if (own.is_number()) return x;
  Dims wanted(x.rank(), Dim::Unknown());
  wanted[axis] = size;
  RequireShape(x, "x", wanted);
  Dims dims = x.meta().dims;
  dims[axis] = size;
  RequireShape(x, "x", dims);  // A reshape checks only the product.
  math::Ints shape = math::SizesOf(x);
  shape.parts[axis] = size;
  return math::Reshape(x, shape);
}

Operand PadIfEmpty(const Operand& x, absl::Span<const int64_t> axes, double value) {
  const TensorMeta meta = x.meta();
  if (!meta.ranked) return x;
  const AxisSet listed = OrThrow(DistinctAxes(ToDims(axes), meta.rank()));
  std::vector<int64_t> paddings;
  for (int axis = 0; axis < meta.rank(); ++axis) {
    const bool may_be_empty = (axes.empty() || listed[axis]) && !Differ(meta.dims[axis], 0);
    paddings.insert(paddings.end(), {0, may_be_empty ? 1 : 0});
  }
  if (std::ranges::count(paddings, 1) == 0) return x;
  return math::Pad(x, value, {.paddings = std::move(paddings)});
}

bool ChannelsLast(std::string_view data_format) {
  for (const std::string_view name : {"NCHW", "NCL", "NCW", "NCDHW", "AnyLayout"}) {
    if (data_format == name) return false;
  }
  for (const std::string_view name : {"NHWC", "NLC", "NWC", "NDHWC"}) {
    if (data_format == name) return true;
  }
  throw Error(Invalid("data_format must be such as NCHW or NHWC, but is '", data_format, "'"));
}

Operand FromFormat(const Operand& x, std::string_view data_format) {
  return ChannelsLast(data_format) ? MoveAxis(x, -1, 1) : x;
}

Operand ToFormat(const Operand& x, std::string_view data_format) {
  return ChannelsLast(data_format) ? MoveAxis(x, 1, -1) : x;
}

Operand Windows(const Operand& x, int axis, const Window& window, int tap_axis) {
  Require(window.size >= 1 && window.size <= kMaxIntArray, "a window must have 1 to ", kMaxIntArray,
          " taps, but has ", window.size);
  const int64_t reach = (window.size - 1) * window.dilation;
  const Dim size = x.meta().dim(axis);
  Require(!size.is_number() || size.number() > reach, "a padded size of ", size,
          " is too small for a window that spans ", reach + 1);
  if (!AtLeast(size, reach + 1)) {
    Dims least(x.rank(), Dim::Unknown());
    least[axis] = -2 - reach;
    x.emitter().CheckLater(x, "padded x", least);
  }
  OperandList taps;
  for (int64_t start = 0; start <= reach; start += window.dilation) {
    taps.push_back(math::StridedSlice(x, {start}, {start == reach ? kToTheEnd : start - reach},
                                      {window.stride}, {.axes = {axis}}));
  }
  return math::Stack(taps, {.axis = tap_axis});
}

}  // namespace proa::phi::composite
