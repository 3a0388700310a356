#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/resize_rules.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/sampling.h"
#include "proa/phi/ops/support/shape_math.h"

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

// The size of each spatial axis, or -1 where the scale decides it.
template <typename Attrs>
std::vector<math::Number> ResizedSizes(const Attrs& attrs, Inputs inputs, int count) {
  const bool listed = !inputs[Attrs::kSizeTensor].empty();
  if (!listed && !inputs[Attrs::kScaleTensor].empty()) {
    throw Error(
        Unsupported("a scale that is computed at run time is not supported: give a "
                    "constant scale, or the output's size"));
  }
  const OperandList& given = inputs[listed ? Attrs::kSizeTensor : Attrs::kOutSize];
  std::vector<math::Number> sizes;
  if (!given.empty()) {
    const Operand row = math::Joined(given[0].emitter(), given);
    composite::RequireShape(row, "size", {count});
    for (int i = 0; i < count; ++i) sizes.emplace_back(composite::At(row, 0, i));
    return sizes;
  }
  const std::array<int64_t, 3> all = {attrs.out_d, attrs.out_h, attrs.out_w};
  for (const int64_t size : absl::MakeConstSpan(all).last(count)) {
    sizes.emplace_back(attrs.scale.empty() ? size : -1);
  }
  return sizes;
}

template <typename Attrs>
OperandLists Resize(const Attrs& attrs, Inputs inputs, int count, std::string_view method) {
  Require(attrs.interp_method == method, "interp_method must be ", method, ", but is '",
          attrs.interp_method, "'");
  const Operand& given = inputs[Attrs::kX][0];
  const bool bytes = given.dtype() == DType::kUint8;
  Operand x = bytes ? math::Cast(given, {.dtype = DType::kFloat32}) : Floats(inputs[Attrs::kX]);
  // As after the squeeze of an unknown dim. Only one rank can be right, which binding checks.
  if (!x.meta().ranked) x = math::Reshape(x, math::Reshape(math::Shape64(x), {count + 2}));
  RequireRank(x, "x", count + 2, count + 2);
  const bool scaled = inputs[Attrs::kSizeTensor].empty() && !attrs.scale.empty();
  Require(!scaled || (std::ssize(attrs.scale) == count &&
                      std::ranges::all_of(attrs.scale, [](double scale) { return scale > 0; })),
          "scale must be empty or ", count, " positive numbers");
  const std::vector<math::Number> sizes = ResizedSizes(attrs, inputs, count);
  const int first = composite::ChannelsLast(attrs.data_format) ? 1 : 2;
  const bool cubic = method == "bicubic";
  // The last axis is the slowest to resize, and images are mostly enlarged, so it goes first.
  for (int i = count - 1; i >= 0; --i) {
    x = math::ResizeAxis(x, sizes[i],
                         {.axis = first + i,
                          .scale = scaled ? attrs.scale[i] : 0,
                          .float32_scale = attrs.float32_scale,
                          .cubic = cubic,
                          .align_corners = attrs.align_corners,
                          .half_pixel = cubic || attrs.align_mode == 0,
                          .antialias = std::is_same_v<Attrs, InterpAntialiasAttrs>});
  }
  // As in Paddle, a byte is rounded down. The margin keeps an even area from losing a level.
  if (bytes) x = math::Cast(math::Clip(x + 1e-4, 0, 255), {.dtype = DType::kUint8});
  return {{x}};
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

OperandLists DecomposeLinearInterp(const LinearInterpAttrs& attrs, Inputs inputs) {
  return Resize(attrs, inputs, 1, "linear");
}

OperandLists DecomposeBilinearInterp(const BilinearInterpAttrs& attrs, Inputs inputs) {
  return Resize(attrs, inputs, 2, "bilinear");
}

OperandLists DecomposeTrilinearInterp(const TrilinearInterpAttrs& attrs, Inputs inputs) {
  return Resize(attrs, inputs, 3, "trilinear");
}

OperandLists DecomposeBicubicInterp(const BicubicInterpAttrs& attrs, Inputs inputs) {
  return Resize(attrs, inputs, 2, "bicubic");
}

OperandLists DecomposeInterpAntialias(const InterpAntialiasAttrs& attrs, Inputs inputs) {
  Require(attrs.interp_method == "bilinear" || attrs.interp_method == "bicubic",
          "interp_method must be bilinear or bicubic, but is '", attrs.interp_method, "'");
  return Resize(attrs, inputs, 2, attrs.interp_method);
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
    const Operand places = math::Cumsum(ones, 0) - 1;
    const Operand size = Size(places, 0).As(places);
    const Operand line = attrs.align_corners
                             ? places * 2 / math::Maximum(size - 1, math::Like(size, 1)) - 1
                             : (places * 2 + 1) / size - 1;
    grid = grid +
           (math::Unsqueeze(line, math::AxisRange(1, 1 + axes - i)) * At(spread, -1, axes - 1 - i));
  }
  return {{grid}};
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

}  // namespace proa::phi
