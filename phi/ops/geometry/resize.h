// The geometry of resizing, shared by the shape rules and by every kernel. It follows Paddle's
// float32 arithmetic, whose rounding decides which pixel is read.

#ifndef PROA_PHI_OPS_GEOMETRY_RESIZE_H_
#define PROA_PHI_OPS_GEOMETRY_RESIZE_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {

// `input` times a positive, finite scale, rounded down. The product is a float32 if `as_float32`.
Dim ScaledSize(Dim input, double scale, bool as_float32);

struct NearestAxis {
  // The input that output `index` copies.
  int64_t Source(int64_t index) const {
    const double position = static_cast<double>(ratio * static_cast<float>(index)) + offset;
    return position < static_cast<double>(input) ? static_cast<int64_t>(position) : input - 1;
  }

  int64_t input = 1;
  int64_t output = 1;
  float ratio = 1;
  double offset = 0;
};

// Of images, whose depth is 1, or of volumes.
struct NearestGeometry {
  // For shapes that the rule has accepted. `scale` is the attribute, or empty if the op has a
  // size_tensor: Paddle steps by the scale even when out_size has decided the size.
  static NearestGeometry Of(absl::Span<const int64_t> input, absl::Span<const int64_t> output,
                            Layout layout, absl::Span<const double> scale, bool align_corners,
                            bool float32_scale);

  // From a NearestInterpAttrs and a kernel's BindArgs.
  template <typename Attrs, typename Args>
  static NearestGeometry Of(const Attrs& attrs, const Args& args) {
    return Of(args.inputs[Attrs::kX].shape, args.outputs[Attrs::kOutput].shape,
              attrs.data_format == "NHWC" ? Layout::kNhwc : Layout::kNchw,
              args.inputs.has(Attrs::kSizeTensor) ? absl::Span<const double>() : attrs.scale,
              attrs.align_corners, attrs.float32_scale);
  }

  // Either layout is a list of rows of pixels. With channels first, a pixel is one element.
  int64_t pixel_size() const { return layout == Layout::kNhwc ? channels : 1; }
  int64_t output_rows() const {
    return batch * (layout == Layout::kNhwc ? 1 : channels) * depth.output * height.output;
  }
  // The input row that output row `row` copies from.
  int64_t SourceRow(int64_t row) const {
    int64_t plane = row / height.output;
    if (depth.input > 1 || depth.output > 1) {
      plane = plane / depth.output * depth.input + depth.Source(plane % depth.output);
    }
    return plane * height.input + height.Source(row % height.output);
  }

  int64_t batch = 0;
  int64_t channels = 0;
  NearestAxis depth;
  NearestAxis height;
  NearestAxis width;
  Layout layout = Layout::kNchw;
};

// One axis of linear or cubic resizing. Positions are worked out in T, the type of the elements.
struct InterpolatedAxis {
  // One input's share in an output.
  struct Tap {
    int64_t source;
    double weight;
  };

  // A positive `scale` sets the step, unless align_corners. Otherwise the sizes do.
  static InterpolatedAxis Of(int64_t input, int64_t output, double scale, bool align_corners,
                             bool half_pixel);

  template <typename T>
  std::array<Tap, 2> LinearTaps(int64_t index) const {
    const double position = std::max(Position<T>(index), 0.0);
    const double low = std::floor(position);
    const double t = position - low;
    return {{{Clamped(low), 1 - t}, {Clamped(low + 1), t}}};
  }

  // Keys' cubic convolution, with a = -0.75.
  template <typename T>
  std::array<Tap, 4> CubicTaps(int64_t index) const {
    const auto near = [](double d) { return (1.25 * d - 2.25) * d * d + 1; };
    const auto far = [](double d) { return ((-0.75 * d + 3.75) * d - 6) * d + 3; };
    const double position = Position<T>(index);
    const double low = std::floor(position);
    const double t = position - low;
    return {{{Clamped(low - 1), far(t + 1)},
             {Clamped(low), near(t)},
             {Clamped(low + 1), near(1 - t)},
             {Clamped(low + 2), far(2 - t)}}};
  }

  template <typename T>
  double Position(int64_t index) const {
    return step * (static_cast<T>(index) + centre) - centre;
  }
  int64_t Clamped(double at) const {
    return std::clamp<int64_t>(Convert<int64_t>(at), 0, input - 1);
  }

  int64_t input = 1;
  int64_t output = 1;
  float step = 0;
  float centre = 0;  // Of a pixel, from its start.
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_GEOMETRY_RESIZE_H_
