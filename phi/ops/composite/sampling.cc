// Ops that read an image between its pixels.

#include "proa/phi/ops/composite/sampling.h"

#include <cstdint>
#include <vector>

#include "proa/phi/ops/composite/checks.h"
#include "proa/phi/ops/composite/geometry.h"
#include "proa/phi/ops/composite_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/shape_math.h"

namespace proa::phi {
namespace {

using composite::At;
using composite::Floats;
using composite::Inputs;
using composite::Require;
using composite::RequireRank;
using composite::RequireShape;
using composite::Sample;
using composite::Size;
using math::Like;
using math::Where;

// One of the pixels around each point. All are [batch, points], and the last two may be absent.
struct Corner {
  Operand row;  // Among the pixels of the whole batch.
  Operand inside;
  Operand weight;
};

// `corner`, taken on to pixel `at` of one more axis.
Corner Along(const Corner& corner, const Size& size, const Operand& at, const Operand& weight) {
  const Operand inside = math::LogicalAnd(at >= 0, at < size.As(at));
  const Operand index = math::Cast(Where(inside, at, Like(at, 0)), {.dtype = DType::kInt64});
  return {(corner.row * size.As(index)) + index,
          corner.inside ? math::LogicalAnd(corner.inside, inside) : inside,
          corner.weight ? corner.weight * weight : weight};
}

// It has no slope at its bounds.
Operand Clamp(const Operand& x, const Operand& last) {
  return Where(x <= 0, Like(x, 0), Where(x >= last, last, x));
}

// x, folded back and forth into [0, span].
Operand Reflect(const Operand& x, const Operand& span) {
  const Operand period = Where(span > 0, span * 2, Like(x, 1));
  const Operand phase = math::Remainder(math::Abs(x), period);
  return Where(phase > span, period - phase, phase);
}

Operand InPixels(const GridSampleAttrs& attrs, const Operand& coordinate, const Operand& size) {
  const Operand last = size - 1;
  Operand at = attrs.align_corners ? (coordinate + 1) * (last * 0.5)
                                   : ((coordinate + 1) * (size * 0.5)) - 0.5;
  if (attrs.padding_mode == "zeros") return at;
  if (attrs.padding_mode == "border") return Clamp(at, last);
  return Clamp(attrs.align_corners ? Reflect(at, last) : Reflect(at + 0.5, size) - 0.5, last);
}

}  // namespace

Operand composite::Sample(const Operand& x, const OperandList& coordinates, bool nearest) {
  std::vector<Corner> corners = {{math::Unsqueeze(composite::Iota(x.emitter(), Size(x, 0)), {1})}};
  for (int i = 0; i < std::ssize(coordinates); ++i) {
    const Size size(x, 2 + i);
    const Operand low = nearest ? math::Round(coordinates[i]) : math::Floor(coordinates[i]);
    const Operand fraction = coordinates[i] - low;
    std::vector<Corner> next;
    for (const Corner& corner : corners) {
      next.push_back(Along(corner, size, low, nearest ? Operand() : 1 - fraction));
      if (!nearest) next.push_back(Along(corner, size, low + 1, fraction));
    }
    corners = std::move(next);
  }
  const Operand pixels =
      math::Flatten(composite::MoveAxis(x, 1, -1), {.start_axis = 0, .stop_axis = -2});
  const auto column = [](const Operand& points) { return math::Unsqueeze(points, {-1}); };
  Operand sum;
  for (const Corner& corner : corners) {
    Operand term = math::GatherNd(pixels, column(corner.row));
    if (corner.weight) term = term * column(corner.weight);
    term = Where(column(corner.inside), term, Like(x, 0));
    sum = sum ? sum + term : term;
  }
  return composite::MoveAxis(sum, 2, 1);
}

OperandLists DecomposeGridSample(const GridSampleAttrs& attrs, Inputs inputs) {
  Require(attrs.mode == "bilinear" || attrs.mode == "nearest",
          "mode must be bilinear or nearest, but is '", attrs.mode, "'");
  Require(attrs.padding_mode == "zeros" || attrs.padding_mode == "border" ||
              attrs.padding_mode == "reflection",
          "padding_mode must be zeros, border or reflection, but is '", attrs.padding_mode, "'");
  const Operand& x = Floats(inputs[GridSampleAttrs::kX]);
  const Operand& grid = Floats(inputs[GridSampleAttrs::kGrid]);
  RequireRank(x, "x", 4, 5);
  const int axes = x.rank() - 2;
  Dims dims(x.rank(), Dim::Unknown());
  dims.front() = x.meta().dims[0];
  dims.back() = axes;
  RequireShape(grid, "grid", dims);

  const Operand points = math::Flatten(grid, {.start_axis = 1, .stop_axis = -2});
  OperandList coordinates;
  math::Ints shape = {Size(x, 0), Size(x, 1)};
  for (int i = 0; i < axes; ++i) {
    coordinates.push_back(InPixels(attrs, At(points, 2, axes - 1 - i), Size(x, 2 + i).As(grid)));
    shape.parts.push_back(Size(grid, 1 + i));
  }
  return {{math::Reshape(Sample(x, coordinates, attrs.mode == "nearest"), shape)}};
}

OperandLists DecomposeAffineGrid(const AffineGridAttrs& attrs, Inputs inputs) {
  const Operand& theta = Floats(inputs[AffineGridAttrs::kInput]);
  const Operand shape = math::Joined(theta.emitter(), inputs[AffineGridAttrs::kOutputShape]);
  const Dim rank = shape.meta().dims[0];
  if (!rank.is_number()) throw Error(Unsupported("the length of output_shape must be known"));
  Require(rank == 4 || rank == 5, "output_shape must be 4 or 5 numbers, but is ", rank);
  const int axes = static_cast<int>(rank.number()) - 2;
  RequireShape(theta, "input", {Dim::Unknown(), axes, axes + 1});

  const Operand spread = math::Unsqueeze(theta, math::AxisRange(1, 1 + axes));
  Operand grid = At(spread, -1, axes);
  for (int i = 0; i < axes; ++i) {
    const Operand ones =
        math::Fill(theta.emitter(), {math::Number(At(shape, 0, 2 + i))}, 1, theta.dtype());
    const Operand places = math::Cumsum(ones, 0, {.exclusive = true});
    const Operand size = Size(places, 0).As(places);
    const Operand line = attrs.align_corners
                             ? places * 2 / math::Maximum(size - 1, math::Like(size, 1)) - 1
                             : (places * 2 + 1) / size - 1;
    grid = grid +
           (math::Unsqueeze(line, math::AxisRange(1, 1 + axes - i)) * At(spread, -1, axes - 1 - i));
  }
  return {{grid}};
}

OperandLists DecomposeDeformableConv(const DeformableConvAttrs& attrs, Inputs inputs) {
  using A = DeformableConvAttrs;
  const Operand& filter = inputs[A::kFilter][0];
  const Operand columns = math::DeformableIm2col(
      Floats(inputs[A::kX]), inputs[A::kOffset][0], filter, math::First(inputs[A::kMask]),
      {attrs.strides, attrs.paddings, attrs.dilations, attrs.deformable_groups, attrs.groups});
  const Operand product = math::Matmul(math::Reshape(filter, {attrs.groups, -1, Size(columns, 2)}),
                                       math::Flatten(columns, {.start_axis = 3, .stop_axis = 4}));
  return {{math::Reshape(
      product, {Size(columns, 0), math::SizeOf(filter, 0), Size(columns, 3), Size(columns, 4)})}};
}

}  // namespace proa::phi
