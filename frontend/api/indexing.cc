#include "proa/frontend/api/indexing.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "proa/frontend/api/promotion.h"
#include "proa/frontend/eager/in_place.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"

namespace proa::api {
namespace {

constexpr int64_t kPastTheEnd = std::numeric_limits<int64_t>::max();
constexpr int64_t kBeforeTheStart = -kPastTheEnd;

// Indices, as the operands and attributes of the slicing ops.
struct Window {
  std::vector<int64_t> axes;
  math::Ints starts;
  math::Ints ends;
  math::Ints steps;
  bool strided = false;
  std::vector<int64_t> dropped;
  std::vector<int64_t> none_before;  // For each new axis, the axis of x that follows it.
  std::vector<int64_t> none_at;      // And its place in the result.
};

// An integer literal if its value can be had now, and otherwise a checked tensor.
math::Number Resolve(const math::Number& bound) {
  if (!bound.tensor) {
    int64_t whole = 0;
    OrThrow(WithContext(FromAttribute(bound.literal, whole), "an index"));
    return whole;
  }
  const phi::TensorMeta meta = bound.tensor.meta();
  if (!IsInteger(meta.dtype) || Differ(meta.numel(), 1)) {
    throw Error(Invalid("an index or a bound must be one integer, but is ", meta.dtype,
                        meta.ShapeString()));
  }
  if (eager::TracerFor(bound.tensor) != nullptr) {
    return ToOperand(bound, phi::DType::kInt64, bound.tensor.emitter());
  }
  return eager::Read(bound.tensor).view().ScalarAt(0);
}

void AddRange(int64_t axis, math::Number start, math::Number end, math::Number step,
              Window& window) {
  window.axes.push_back(axis);
  window.starts.parts.push_back(std::move(start));
  window.ends.parts.push_back(std::move(end));
  window.steps.parts.push_back(std::move(step));
}

void AddPosition(int64_t axis, phi::Dim size, const math::Number& index, Window& window) {
  window.dropped.push_back(axis);
  if (index.tensor) {
    return AddRange(axis, index, index.tensor + math::Like(index.tensor, 1), 1, window);
  }
  const auto at = index.literal.as<int64_t>();
  const int64_t limit = size.is_number() ? size.number() : phi::kMaxTensorBytes;
  if (at < -limit || at >= limit) {
    throw Error(absl::OutOfRangeError(
        absl::StrCat("index ", at, " is out of range for axis ", axis, " of size ", size)));
  }
  // A negative one stays so: a saved model may be run on another size.
  AddRange(axis, at, at == -1 ? kPastTheEnd : at + 1, 1, window);
}

void AddSlice(int64_t axis, const Slice& slice, Window& window) {
  const math::Number step = Resolve(slice.step.value_or(1));
  const auto known = step.literal.as<int64_t>();
  if (!step.tensor && known == 0) throw Error(Invalid("the step of a slice cannot be zero"));
  if (step.tensor && !(slice.start && slice.stop)) {
    throw Error(Unsupported("a slice whose step is a value in a program needs both of its bounds"));
  }
  const bool unit = !step.tensor && known == 1;
  if (unit && !slice.start && !slice.stop) return;
  window.strided |= !unit;
  AddRange(axis, Resolve(slice.start.value_or(known < 0 ? -1 : 0)),
           Resolve(slice.stop.value_or(known < 0 ? kBeforeTheStart : kPastTheEnd)), step, window);
}

template <typename Kind>
int64_t Count(absl::Span<const Index> indices) {
  return std::ranges::count_if(
      indices, [](const Index& index) { return std::holds_alternative<Kind>(index); });
}

Window ToWindow(const phi::Operand& x, absl::Span<const Index> indices) {
  const phi::TensorMeta meta = x.meta();
  const int64_t named = Count<math::Number>(indices) + Count<Slice>(indices);
  const int64_t ellipses = Count<Ellipsis>(indices);
  if (ellipses > 1) throw Error(absl::OutOfRangeError("an index can have only one ellipsis"));
  if (meta.ranked && named > meta.rank()) {
    throw Error(absl::OutOfRangeError(
        absl::StrCat("too many indices: ", named, " for a tensor of shape ", meta.ShapeString())));
  }
  Window window;
  int64_t axis = 0;
  for (const Index& index : indices) {
    if (const auto* position = std::get_if<math::Number>(&index)) {
      AddPosition(axis, meta.dim(axis), Resolve(*position), window);
      ++axis;
    } else if (const auto* slice = std::get_if<Slice>(&index)) {
      AddSlice(axis++, *slice, window);
    } else if (std::holds_alternative<NewAxis>(index)) {
      window.none_at.push_back(axis - std::ssize(window.dropped) + std::ssize(window.none_at));
      window.none_before.push_back(axis);
    } else {
      axis += x.rank() - named;
    }
  }
  return window;
}

// The ranges of the window that have dropped axes, or that do not.
Window Part(const Window& window, bool dropped) {
  Window part;
  for (size_t i = 0; i < window.axes.size(); ++i) {
    if ((std::ranges::count(window.dropped, window.axes[i]) > 0) != dropped) continue;
    AddRange(window.axes[i], window.starts.parts[i], window.ends.parts[i], window.steps.parts[i],
             part);
  }
  return part;
}

}  // namespace

phi::Operand GetItem(const phi::Operand& x, absl::Span<const Index> indices) {
  Window window = ToWindow(x, indices);
  phi::Operand result = x;
  if (window.strided) {
    const Window ranges = Part(window, false);
    result = math::StridedSlice(x, ranges.starts, ranges.ends, ranges.steps, {.axes = ranges.axes});
    Window rest = Part(window, true);
    window.axes = std::move(rest.axes);
    window.starts = std::move(rest.starts);
    window.ends = std::move(rest.ends);
  }
  if (!window.axes.empty()) {
    std::vector<int64_t> flags(window.axes.size(), 1);
    result = math::Slice(result, window.starts, window.ends,
                         {.axes = std::move(window.axes),
                          .infer_flags = std::move(flags),
                          .decrease_axis = std::move(window.dropped)});
  }
  if (!window.none_at.empty()) return math::Unsqueeze(result, window.none_at);
  if (result.state() != x.state()) return result;
  // The result is a tensor of its own, whose stop_gradient is not x's. A program needs no op for
  // it.
  const auto whole = [](const phi::Operand& base) { return math::Unsqueeze(base, {}); };
  eager::Tracer* tracer = eager::TracerFor(x);
  if (tracer == nullptr) return whole(x);
  result = tracer->Copy(x);
  tracer->MarkView(result, x, whole);
  return result;
}

void SetItem(phi::Operand& x, absl::Span<const Index> indices, const math::Number& value) {
  // Writing all of overlapping windows back would put old copies of an element over the new one.
  if (!indices.empty() && eager::TracerFor(x) == nullptr &&
      eager::Concrete(x).array().RepeatingAxis()) {
    phi::Operand part = GetItem(x, indices);
    return SetItem(part, {}, value);
  }
  Window window = ToWindow(x, indices);
  math::Call call(x.emitter(), phi::SetValueWithTensorAttrs{.axes = std::move(window.axes),
                                                            .decrease_axes = window.dropped,
                                                            .none_axes = window.none_before});
  call << x << ToOperand(value, x.dtype(), x.emitter()) << window.starts << window.ends
       << window.steps;
  phi::OperandList target = {x};
  eager::EmitInto(call.op(), call.inputs(), {&target, 1});
  x = target[0];
}

}  // namespace proa::api
