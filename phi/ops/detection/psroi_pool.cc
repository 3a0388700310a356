// Position-sensitive pooling, from a table of running sums: a bin costs four look-ups.

#include <cstdint>

#include "proa/phi/ops/detection_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"

namespace proa::phi {
namespace {

using composite::Iota;
using composite::Size;
using math::Like;

// The first pixel of each bin of each box along an axis, and the one after its last.
struct Bins {
  Operand first;
  Operand end;
};

// `near` and `far` are the boxes' sides. The result is [boxes, count].
Bins CutIntoBins(const Operand& near, const Operand& far, int count, float scale,
                 const Size& pixels) {
  const auto rounded = [](const Operand& side) {
    return math::Unsqueeze(math::Sign(side) * math::Floor(math::Abs(side) + 0.5), {1});
  };
  constexpr double kLeastSpan = 0.1;  // Paddle's.
  const Operand start = rounded(near) * scale;
  const Operand span = math::Maximum(((rounded(far) + 1) * scale) - start, Like(near, kLeastSpan));
  const Operand width = span / count;
  const Operand bins = Iota(near.emitter(), count, near.dtype());
  const auto inside = [&](const Operand& edge) {
    return math::Cast(math::Minimum(math::Maximum(edge, Like(edge, 0)), pixels.As(edge)),
                      {.dtype = DType::kInt64});
  };
  return {inside(math::Floor((bins * width) + start)),
          inside(math::Ceil(((bins + 1) * width) + start))};
}

}  // namespace

OperandLists DecomposePsroiPool(const PsroiPoolAttrs& attrs, composite::Inputs inputs) {
  using A = PsroiPoolAttrs;
  const Operand& x = composite::Floats(inputs[A::kX]);
  const Operand& boxes = composite::Floats(inputs[A::kBoxes]);
  const Operand counts = math::First(inputs[A::kBoxesNum]);
  composite::RequireNumbers({attrs.output_channels, attrs.pooled_height, attrs.pooled_width},
                            "output_channels and the pooled sizes", 3, 1);
  const Size channels = Size(attrs.output_channels) * attrs.pooled_height * attrs.pooled_width;
  composite::RequireShape(x, "x",
                          {counts ? Dim::Unknown() : Dim(1), channels.literal.as<int64_t>(),
                           Dim::Unknown(), Dim::Unknown()});
  composite::RequireShape(boxes, "boxes", {Dim::Unknown(), 4});
  composite::RequireShape(counts, "boxes_num", {x.meta().dims[0]});

  const auto side = [&](int index) { return composite::At(boxes, 1, index); };
  const Bins rows = CutIntoBins(side(1), side(3), attrs.pooled_height, attrs.spatial_scale, {x, 2});
  const Bins columns =
      CutIntoBins(side(0), side(2), attrs.pooled_width, attrs.spatial_scale, {x, 3});
  // In float64, since a bin's sum is a difference of much greater ones.
  const Operand table =
      math::Pad(math::Cumsum(math::Cumsum(math::Cast(x, {.dtype = DType::kFloat64}), 2), 3), 0,
                {.paddings = {0, 0, 0, 0, 1, 0, 1, 0}});
  const Operand numbers = Iota(x.emitter(), Size(boxes, 0));
  const Operand images =
      counts ? math::Searchsorted(math::Cumsum(math::Cast(counts, {.dtype = DType::kInt64}), 0),
                                  numbers, {.right = true})
             : math::FullLike(numbers, 0);
  const Operand planes =
      (math::Unsqueeze(images, {1, 2, 3}) * channels.As(numbers)) +
      math::Reshape(Iota(x.emitter(), channels),
                    {attrs.output_channels, attrs.pooled_height, attrs.pooled_width});
  const auto down = [](const Operand& each) { return math::Unsqueeze(each, {1, 3}); };
  const auto across = [](const Operand& each) { return math::Unsqueeze(each, {1, 2}); };
  const auto corner = [&](const Operand& row, const Operand& column) {
    const Operand line = (planes * Size(table, 2).As(planes)) + down(row);
    const Operand place = (line * Size(table, 3).As(planes)) + across(column);
    return math::GatherNd(composite::Flat(table), math::Unsqueeze(place, {-1}));
  };
  const Operand sums = (corner(rows.end, columns.end) - corner(rows.first, columns.end)) -
                       (corner(rows.end, columns.first) - corner(rows.first, columns.first));
  const Operand area = down(rows.end - rows.first) * across(columns.end - columns.first);
  const Operand divisor = math::Cast(math::Maximum(area, Like(area, 1)), {.dtype = sums.dtype()});
  return {{math::Cast(sums / divisor, {.dtype = x.dtype()})}};
}

}  // namespace proa::phi
