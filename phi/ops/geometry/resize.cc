#include "proa/phi/ops/geometry/resize.h"

#include <algorithm>

namespace proa::phi {

Dim ScaledSize(Dim input, double scale, bool as_float32) {
  if (scale == 1) return input;
  if (!input.is_number()) return Dim::Unknown();
  if (!as_float32) return Convert<int64_t>(static_cast<double>(input.number()) * scale);
  return Convert<int64_t>(static_cast<float>(input.number()) * static_cast<float>(scale));
}

NearestGeometry NearestGeometry::Of(absl::Span<const int64_t> input,
                                    absl::Span<const int64_t> output, Layout layout,
                                    absl::Span<const double> scale, bool align_corners,
                                    bool float32_scale) {
  const bool last = layout == Layout::kNhwc;
  const size_t axes = input.size() - 2;
  const auto resolve = [&](size_t axis) -> NearestAxis {
    const int64_t in = input[(last ? 1 : 2) + axis];
    const int64_t out = output[(last ? 1 : 2) + axis];
    if (input == output || out <= 1) return {in, out};
    if (align_corners) {
      return {in, out, static_cast<float>(in - 1) / static_cast<float>(out - 1), 0.5};
    }
    if (scale.empty()) return {in, out, static_cast<float>(in) / static_cast<float>(out)};
    const double factor = float32_scale ? static_cast<float>(scale[axis]) : scale[axis];
    // A ratio past the input's size reads the same pixels, and infinity would make 0 * ratio NaN.
    return {in, out, static_cast<float>(std::min(1 / factor, static_cast<double>(in)))};
  };
  return {.batch = input[0],
          .channels = last ? input.back() : input[1],
          .depth = axes == 3 ? resolve(0) : NearestAxis(),
          .height = resolve(axes - 2),
          .width = resolve(axes - 1),
          .layout = layout};
}

InterpolatedAxis InterpolatedAxis::Of(int64_t input, int64_t output, double scale,
                                      bool align_corners, bool half_pixel) {
  InterpolatedAxis axis = {input, output, 0, half_pixel && !align_corners ? 0.5F : 0};
  if (output <= 1) return axis;
  if (align_corners) {
    axis.step = static_cast<float>(input - 1) / static_cast<float>(output - 1);
  } else if (scale > 0) {
    axis.step = static_cast<float>(1 / scale);
  } else {
    axis.step = static_cast<float>(input) / static_cast<float>(output);
  }
  return axis;
}

}  // namespace proa::phi
