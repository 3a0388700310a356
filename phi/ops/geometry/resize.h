// The geometry of nearest-neighbour resizing, shared by its shape rule and by every kernel. It
// follows Paddle's float32 arithmetic, whose rounding decides which pixel is read.

#ifndef PROA_PHI_OPS_GEOMETRY_RESIZE_H_
#define PROA_PHI_OPS_GEOMETRY_RESIZE_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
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

  int64_t batch = 0;
  int64_t channels = 0;
  NearestAxis height;
  NearestAxis width;
  Layout layout = Layout::kNchw;
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_GEOMETRY_RESIZE_H_
