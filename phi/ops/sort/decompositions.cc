#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/sort_rules.h"
#include "proa/phi/ops/support/axes.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Flat;
using composite::Inputs;
using composite::Require;
using math::Like;
using math::Where;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// For each row, its elements at that row of `places`.
Operand Pick(const Operand& rows, const Operand& places) {
  return math::TakeAlongAxis(rows, places, {.axis = rows.rank() - 1});
}

// The listed axes, or all if none is listed, counted from the front and in order.
std::vector<int64_t> ReducedAxes(const Operand& x, const std::vector<int64_t>& listed) {
  const AxisSet set = OrThrow(DistinctAxes(ToDims(listed), x.rank()));
  std::vector<int64_t> axes = math::AxisRange(0, x.rank());
  if (!listed.empty()) std::erase_if(axes, [&](int64_t axis) { return !set[axis]; });
  return axes;
}

// x with these axes joined into a last one.
Operand AsRows(const Operand& x, const std::vector<int64_t>& axes) {
  if (std::ssize(axes) == x.rank()) return Flat(x);
  std::vector<int64_t> perm = math::AxisRange(0, x.rank());
  for (const int64_t axis : axes) std::erase(perm, axis);
  const auto kept = static_cast<int32_t>(perm.size());
  perm.insert(perm.end(), axes.begin(), axes.end());
  return math::Flatten(math::Transpose(x, {.perm = perm}), {.start_axis = kept, .stop_axis = -1});
}

// Halfway between the two elements of each row of `values`, which came from `indices`.
Operand Midpoint(const Operand& values, const Operand& indices) {
  const Operand low = composite::At(values, -1, 0);
  const Operand high = composite::At(values, -1, 1);
  const Operand middle = IsFloat(low.dtype()) ? (low * 0.5) + (high * 0.5) : (low + high) / 2;
  // Halving would round the least floats.
  return Where(math::Equal(composite::At(indices, -1, 0), composite::At(indices, -1, 1)), low,
               middle);
}

template <typename Attrs>
OperandLists Median(const Attrs& attrs, const Operand& x, bool skip_nan) {
  const bool average = attrs.mode == "avg";
  Require(average || attrs.mode == "min", "mode must be 'avg' or 'min', but is '", attrs.mode, "'");
  const std::vector<int64_t> axes = ReducedAxes(x, attrs.axis);
  Operand rows = AsRows(x, axes);
  const Operand numbers = math::Sum(math::LogicalNot(math::Isnan(rows)), {-1}, {.keepdim = true});
  // Where the middle ones are in a sorted row, which has the numbers first and then any NaN.
  Operand places = (numbers - 1) / 2;
  if (average) places = math::Concat({places, numbers / 2}, -1);
  if (!skip_nan) places = Where(numbers < composite::Size(rows, -1).As(numbers), numbers, places);
  if (IsFloat(x.dtype())) {
    rows = composite::PadIfEmpty(rows, {-1}, std::numeric_limits<double>::quiet_NaN());
  }
  Operand indices = Pick(math::ArgsortAll(rows).indices, places);
  Operand out = Pick(rows, indices);
  // A row without numbers has no median, so none of its elements gets a gradient.
  if (skip_nan && IsFloat(x.dtype())) {
    out = Where(numbers > 0, out, Like(x, std::numeric_limits<double>::quiet_NaN()));
  }
  if (average) {
    out = Midpoint(out, indices);
  } else {
    out = math::Squeeze(out, {-1});
    indices = math::Squeeze(indices, {-1});
  }
  if (!attrs.keepdim || axes.empty()) return {{out}, {indices}};
  return {{math::Unsqueeze(out, axes)}, {math::Unsqueeze(indices, axes)}};
}

// The greatest finite element of a vector, or minus infinity if it has none.
Operand GreatestFinite(const Operand& x) {
  return math::Max(
      composite::PadIfEmpty(Where(math::Isfinite(x), x, Like(x, -kInfinity)), {}, -kInfinity), {});
}

}  // namespace

OperandLists DecomposeKthvalue(const KthvalueAttrs& attrs, Inputs inputs) {
  Require(attrs.k >= 1, "k must be at least 1, but is ", attrs.k);
  const Operand& x = inputs[0][0];
  const auto [values, indices] = math::TopkAll(x, attrs.k, {.axis = attrs.axis, .largest = false});
  const auto last = [&](const Operand& sorted) {
    if (x.rank() == 0) return sorted;
    const Operand kth = composite::At(sorted, attrs.axis, attrs.k - 1);
    return attrs.keepdim ? math::Unsqueeze(kth, {attrs.axis}) : kth;
  };
  return {{last(values)}, {last(indices)}};
}

OperandLists DecomposeMedian(const MedianAttrs& attrs, Inputs inputs) {
  return Median(attrs, inputs[0][0], /*skip_nan=*/false);
}

OperandLists DecomposeNanmedian(const NanmedianAttrs& attrs, Inputs inputs) {
  return Median(attrs, inputs[0][0], /*skip_nan=*/true);
}

OperandLists DecomposeMode(const ModeAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[0][0];
  const Operand rows = AsRows(x, ReducedAxes(x, {attrs.axis}));
  const auto [sorted, order] = math::ArgsortAll(rows);
  // Each element's run of equal ones starts and ends where a search for it would put it.
  const Operand ends = math::Searchsorted(sorted, sorted, {.right = true});
  const Operand counts =
      Where(math::Isnan(sorted), Like(ends, 1), ends - math::Searchsorted(sorted, sorted));
  const Operand index = Pick(order, Pick(ends, math::Argmax(counts, -1, {.keepdims = true})) - 1);
  const auto shaped = [&](const Operand& column) {
    return attrs.keepdim && x.rank() > 0 ? composite::MoveAxis(column, -1, attrs.axis)
                                         : math::Squeeze(column, {-1});
  };
  return {{shaped(Pick(rows, index))}, {shaped(index)}};
}

OperandLists DecomposeHistogram(const HistogramAttrs& attrs, Inputs inputs) {
  Require(attrs.bins >= 1 && attrs.min <= attrs.max && std::isfinite(attrs.max - attrs.min),
          "cannot make ", attrs.bins, " bins from ", attrs.min, " to ", attrs.max);
  const auto wide = [](const Operand& x) { return math::Cast(x, {.dtype = DType::kFloat64}); };
  const Operand x = wide(Flat(inputs[HistogramAttrs::kInput][0]));
  const Operand weight = math::First(inputs[HistogramAttrs::kWeight]);
  Operand low = Like(x, attrs.min);
  Operand high = Like(x, attrs.max);
  if (attrs.min == attrs.max) {
    low = -GreatestFinite(-x);
    high = GreatestFinite(x);
    const Operand margin = wide(math::Equal(low, high));
    low = low - margin;
    high = high + margin;
  }
  const auto bins = static_cast<double>(attrs.bins);
  const Operand inside = math::LogicalAnd(x >= low, x <= high);
  const Operand place = Where(inside, (x - low) * bins / (high - low), Like(x, 0));
  const Operand bin = math::Cast(math::Clip(place, 0, bins - 1), {.dtype = DType::kInt64});
  Operand shares = math::Cast(inside, {.dtype = DType::kInt64});
  if (weight) {
    composite::RequireShape(Flat(weight), "weight", x.meta().dims);
    shares = Where(inside, wide(Flat(weight)), Like(x, 0));
  }
  Operand counts = math::ScatterAxisAdd(math::Fill(x.emitter(), {attrs.bins}, 0, shares.dtype()),
                                        bin, shares, 0);
  if (!weight && !attrs.density) return {{counts}};
  if (attrs.density) counts = wide(counts) * bins / (wide(math::Sum(counts, {})) * (high - low));
  return {{math::Cast(counts, {.dtype = DType::kFloat32})}};
}

}  // namespace proa::phi
