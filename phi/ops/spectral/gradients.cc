#include <cstdint>
#include <string>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/spectral_rules.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

// The normalization that scales the opposite direction as `normalization` scales this one.
std::string Opposite(const std::string& normalization) {
  if (normalization == "ortho") return normalization;
  return normalization == "forward" ? "backward" : "forward";
}

// `x`, cut or padded with zeros at the end of one axis to the shape of the op's input.
Operand FitToInput(const GradientContext& context, const Operand& x, int axis) {
  const Dim given = x.meta().dim(axis);
  const Dim wanted = context.meta(0).dim(axis);
  if (given == wanted) return x;
  const SliceAttrs along{.axes = {axis}, .infer_flags = {1}};
  if (given.is_number() && wanted.is_number()) {
    if (given.number() > wanted.number()) return math::Slice(x, {0}, {wanted.number()}, along);
    std::vector<int64_t> paddings(int64_t{2} * x.rank());
    paddings[2 * axis + 1] = wanted.number() - given.number();
    return math::Pad(x, 0, {.paddings = paddings});
  }
  const math::Ints shape = context.shape(0);
  const Operand end = math::Slice(math::Joined(context.emitter(), shape), {axis}, {axis + 1},
                                  {.axes = {0}, .infer_flags = {1}});
  const Operand padded =
      math::Concat({x, math::Fill(context.emitter(), shape, 0, x.dtype())}, axis);
  return math::Reshape(math::Slice(padded, {0}, end, along), shape);
}

int64_t Known(Dim dim, const char* what) {
  if (!dim.is_number()) throw Error(Unsupported("its gradient needs to know the ", what));
  return dim.number();
}

}  // namespace

void FrameGradient(const FrameAttrs& attrs, GradientContext& context) {
  const Operand covered =
      math::OverlapAdd(context.grad(0), {.hop_length = attrs.hop_length, .axis = attrs.axis});
  context.Set(0, FitToInput(context, covered, math::AxisOf(covered, attrs.axis)));
}

void OverlapAddGradient(const OverlapAddAttrs& attrs, GradientContext& context) {
  const TensorMeta x = context.meta(0);
  const int64_t length = Known(x.dim(attrs.axis == 0 ? 1 : x.rank() - 2), "frame length");
  context.Set(0, math::Frame(context.grad(0), {.frame_length = static_cast<int32_t>(length),
                                               .hop_length = attrs.hop_length,
                                               .axis = attrs.axis}));
}

void FftC2cGradient(const FftC2cAttrs& attrs, GradientContext& context) {
  context.Set(0, math::FftC2c(context.grad(0), {.axes = attrs.axes,
                                                .normalization = Opposite(attrs.normalization),
                                                .forward = !attrs.forward}));
}

void FftR2cGradient(const FftR2cAttrs& attrs, GradientContext& context) {
  Operand grad = context.grad(0);
  if (attrs.onesided) grad = FitToInput(context, grad, math::AxisOf(grad, attrs.axes.back()));
  context.Set(0, math::Real(math::FftC2c(grad, {.axes = attrs.axes,
                                                .normalization = Opposite(attrs.normalization),
                                                .forward = !attrs.forward})));
}

void FftC2rGradient(const FftC2rAttrs& attrs, GradientContext& context) {
  const Operand grad = context.grad(0);
  const int axis = math::AxisOf(grad, attrs.axes.back());
  const int64_t size = Known(grad.meta().dim(axis), "length of the transform");
  const Operand half = math::FftR2c(grad, {.axes = attrs.axes,
                                           .normalization = Opposite(attrs.normalization),
                                           .forward = !attrs.forward});
  // A bin counts twice unless it is its own mirror image.
  std::vector<double> counts(size / 2 + 1, 2);
  counts.front() = 1;
  if (size % 2 == 0) counts.back() = 1;
  Shape shape(grad.rank() - axis, 1);
  shape[0] = std::ssize(counts);
  const Operand weights = math::Cast(context.emitter().Constant(Tensor::Of<double>(counts, shape)),
                                     {.dtype = half.dtype()});
  context.Set(0, FitToInput(context, half * weights, axis));
}

}  // namespace proa::phi
