#include "proa/phi/ops/geometry/resize.h"

#include <algorithm>

#include "proa/phi/ops/geometry/window.h"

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
  const auto from = Image<int64_t>::Of(input, layout);
  const auto to = Image<int64_t>::Of(output, layout);
  const auto resolve = [&](size_t axis, int64_t in, int64_t out) -> NearestAxis {
    if (input == output || out <= 1) return {in, out};
    if (align_corners) {
      return {in, out, static_cast<float>(in - 1) / static_cast<float>(out - 1), 0.5};
    }
    if (scale.empty()) return {in, out, static_cast<float>(in) / static_cast<float>(out)};
    const double factor = float32_scale ? static_cast<float>(scale[axis]) : scale[axis];
    // A ratio past the input's size reads the same pixels, and infinity would make 0 * ratio NaN.
    return {in, out, static_cast<float>(std::min(1 / factor, static_cast<double>(in)))};
  };
  return {from.batch, from.channels, resolve(0, from.height, to.height),
          resolve(1, from.width, to.width), layout};
}

}  // namespace proa::phi
