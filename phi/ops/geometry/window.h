// The geometry of convolution and pooling, shared by their shape rules and by every kernel.
//
// A spec is an op's attributes, checked. It infers the output's type from dims that may be symbols,
// and gives a geometry for shapes that this inference has accepted. All are plain values.

#ifndef PROA_PHI_OPS_GEOMETRY_WINDOW_H_
#define PROA_PHI_OPS_GEOMETRY_WINDOW_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/tensor_meta.h"
#include "proa/phi/ops/geometry/interval.h"

namespace proa::phi {

// "NCHW", "AnyLayout" or "NHWC".
absl::StatusOr<Layout> ParseImageFormat(std::string_view data_format);

// The sizes of a rank-4 tensor by meaning.
template <typename Size>
struct Image {
  static Image Of(absl::Span<const Size> dims, Layout layout) {
    if (layout == Layout::kNhwc) return {dims[0], dims[3], dims[1], dims[2]};
    return {dims[0], dims[1], dims[2], dims[3]};
  }

  Size batch, channels, height, width;
};

// Unknown sizes if `meta` is unranked. Otherwise its rank must be 4.
Image<Dim> ImageOf(const TensorMeta& meta, Layout layout);
TensorMeta MetaOf(DType dtype, const Image<Dim>& image, Layout layout);

// How a window slides along one axis. Tap t of output o reads input Position(o, t), if there is
// one. In a transposed convolution, tap t of input i adds to output Position(i, t).
//
// As in Paddle, the last window may reach beyond the padding, or stop short of it.
struct WindowAxis {
  int64_t Position(int64_t step, int64_t tap) const {
    return step * stride - pad_begin + tap * dilation;
  }
  // From the first tap to the last, inclusive.
  int64_t extent() const { return (size - 1) * dilation + 1; }
  // How far the last window reaches beyond the input. Not for a transposed convolution.
  int64_t overhang() const {
    return std::max<int64_t>(Position(output - 1, size - 1) + 1 - input, 0);
  }

  int64_t input = 1;
  int64_t output = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
};

// The i in [0, count) for which 0 <= first + i * step < limit. `step` is positive.
inline Interval StepsWithin(int64_t first, int64_t step, int64_t count, int64_t limit) {
  const int64_t begin = first >= 0 ? 0 : std::min(count, (step - 1 - first) / step);
  const int64_t end = first >= limit ? 0 : std::min(count, (limit - 1 - first) / step + 1);
  return {begin, std::max(begin, end)};
}

enum class PaddingAlgorithm : uint8_t { kExplicit, kSame };

// What the attributes say of one axis. VALID has become explicit zeros, and SAME a dilation of 1.
struct AxisSpec {
  PaddingAlgorithm algorithm = PaddingAlgorithm::kExplicit;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t output_padding = 0;
};

struct ConvGeometry {
  Shape OutputShape() const {
    if (layout == Layout::kNhwc) return {batch, height.output, width.output, out_channels};
    return {batch, out_channels, height.output, width.output};
  }

  int64_t batch = 0;
  int64_t in_channels = 0;  // Of all groups together.
  int64_t out_channels = 0;
  int64_t groups = 1;
  WindowAxis height;
  WindowAxis width;
  Layout layout = Layout::kNchw;
};

// Of conv2d, depthwise_conv2d, conv2d_transpose, or a fused form of one.
struct ConvSpec {
  struct Attributes {
    absl::Span<const int64_t> strides, paddings, dilations;
    std::string_view padding_algorithm, data_format;
    int64_t groups = 1;
    std::optional<absl::Span<const int64_t>> output_padding;  // Present if transposed.
  };
  static absl::StatusOr<ConvSpec> Parse(const Attributes& attributes);

  template <typename Attrs>
  static absl::StatusOr<ConvSpec> Of(const Attrs& attrs) {
    Attributes attributes{attrs.strides,           attrs.paddings,    attrs.dilations,
                          attrs.padding_algorithm, attrs.data_format, attrs.groups};
    if constexpr (requires { attrs.output_padding; }) {
      attributes.output_padding = absl::MakeConstSpan(attrs.output_padding);
    }
    return Parse(attributes);
  }

  // Only a transposed convolution reads `output_size`, which is nothing if its length is unknown.
  absl::StatusOr<TensorMeta> Infer(const TensorMeta& input, const TensorMeta& filter,
                                   const std::optional<Dims>& output_size) const;
  ConvGeometry Geometry(absl::Span<const int64_t> input, absl::Span<const int64_t> filter,
                        absl::Span<const int64_t> output_size = {}) const;

  std::array<AxisSpec, 2> axes;  // Height and width.
  int64_t groups = 1;
  Layout layout = Layout::kNchw;
  bool transposed = false;
};

struct PoolGeometry {
  // The inputs that output `step` of `axis` pools, which may be none.
  Interval Window(const WindowAxis& axis, int64_t step) const;
  // An average's divisor is the product of this over both axes.
  int64_t Divisor(const WindowAxis& axis, int64_t step) const;

  int64_t batch = 0;
  int64_t channels = 0;
  WindowAxis height;
  WindowAxis width;
  Layout layout = Layout::kNchw;
  bool max = false;  // Starts from the lowest finite number, and passes NaN on.
  bool exclusive = true;
  // Whether windows differ in size or spacing, so that an axis holds only `input` and `output`.
  // Adaptive pooling whose outputs divide its inputs is given as the plain pooling that it is.
  bool uneven = false;
};

struct PoolSpec {
  struct Attributes {
    absl::Span<const int64_t> strides, paddings;
    std::string_view padding_algorithm, data_format, pooling_type;
    bool ceil_mode = false, exclusive = true, global_pooling = false, adaptive = false;
  };
  static absl::StatusOr<PoolSpec> Parse(const Attributes& attributes);

  template <typename Attrs>
  static absl::StatusOr<PoolSpec> Of(const Attrs& attrs) {
    return Parse({attrs.strides, attrs.paddings, attrs.padding_algorithm, attrs.data_format,
                  attrs.pooling_type, attrs.ceil_mode, attrs.exclusive, attrs.global_pooling,
                  attrs.adaptive});
  }

  absl::StatusOr<TensorMeta> Infer(const TensorMeta& input,
                                   const std::optional<Dims>& kernel_size) const;
  PoolGeometry Geometry(absl::Span<const int64_t> input,
                        absl::Span<const int64_t> kernel_size) const;

  std::array<AxisSpec, 2> axes;
  Layout layout = Layout::kNchw;
  bool max = false;
  bool ceil_mode = false;
  bool exclusive = true;
  bool global = false;
  bool adaptive = false;
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_GEOMETRY_WINDOW_H_
