#include "proa/phi/ops/geometry/window.h"

#include <limits>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

constexpr int64_t kMaxAttribute = std::numeric_limits<int32_t>::max();
constexpr std::array<std::string_view, 2> kAxisNames = {"height", "width"};

absl::Status CheckNumbers(std::string_view name, absl::Span<const int64_t> values, size_t count,
                          int64_t least) {
  const auto fits = [&](int64_t value) { return value >= least && value <= kMaxAttribute; };
  if (values.size() == count && std::ranges::all_of(values, fits)) return absl::OkStatus();
  return Invalid(name, " must be ", count, " numbers from ", least, " to ", kMaxAttribute,
                 ", but is ", ToString(values));
}

absl::StatusOr<std::array<AxisSpec, 2>> ParseAxes(absl::Span<const int64_t> strides,
                                                  absl::Span<const int64_t> paddings,
                                                  absl::Span<const int64_t> dilations,
                                                  std::string_view algorithm) {
  if (algorithm != "EXPLICIT" && algorithm != "SAME" && algorithm != "VALID") {
    return Invalid("padding_algorithm must be EXPLICIT, SAME or VALID, but is '", algorithm, "'");
  }
  const bool four = paddings.size() == 4;
  PROA_RETURN_IF_ERROR(CheckNumbers("strides", strides, 2, 1));
  PROA_RETURN_IF_ERROR(CheckNumbers("dilations", dilations, 2, 1));
  PROA_RETURN_IF_ERROR(CheckNumbers("paddings", paddings, four ? 4 : 2, 0));
  std::array<AxisSpec, 2> axes;
  for (size_t i = 0; i < 2; ++i) {
    axes[i].stride = strides[i];
    if (algorithm == "SAME") {
      axes[i].algorithm = PaddingAlgorithm::kSame;
    } else {
      axes[i].dilation = dilations[i];
    }
    if (algorithm == "EXPLICIT") {
      axes[i].pad_begin = paddings[four ? 2 * i : i];
      axes[i].pad_end = paddings[four ? 2 * i + 1 : i];
    }
  }
  return axes;
}

// The padding of both ends together.
Dim Padding(const AxisSpec& spec, Dim input, Dim size) {
  if (spec.algorithm == PaddingAlgorithm::kExplicit) return spec.pad_begin + spec.pad_end;
  if (spec.stride == 1) return size - 1;
  const Dim padding = ((input + (spec.stride - 1)) / spec.stride - 1) * spec.stride + size - input;
  return Max(padding, 0);
}

Dim Extent(const AxisSpec& spec, Dim size) { return (size - 1) * spec.dilation + 1; }

// Paddle divides toward zero, so a window slightly larger than the padded input gives one output.
Dim SlidingOutput(const AxisSpec& spec, Dim input, Dim size, bool ceil_mode) {
  const int64_t stride = spec.stride;
  // What the general form comes to here, although symbols cannot show it.
  if (spec.algorithm == PaddingAlgorithm::kSame && !ceil_mode && AtLeast(size, stride)) {
    return (input + (stride - 1)) / stride;
  }
  const Dim slack = Padding(spec, input, size) - Extent(spec, size);
  const Dim output = stride == 1 ? input + (slack + 1)
                                 : (input + (slack + (ceil_mode ? stride - 1 : 0))) / stride + 1;
  // A negative output is an error, unless the input is empty.
  return input == 0 || !output.is_number() ? Max(output, 0) : output;
}

// Before output_padding or output_size.
Dim TransposedOutput(const AxisSpec& spec, Dim input, Dim size) {
  return input * spec.stride + (Extent(spec, size) - spec.stride - Padding(spec, input, size));
}

absl::Status CheckOutput(size_t axis, Dim input, Dim size, Dim output) {
  if (!output.is_number() || output.number() > 0 || (output == 0 && input == 0)) {
    return absl::OkStatus();
  }
  return Invalid("an input ", kAxisNames[axis], " of ", input, " is too small for a window of ",
                 size, ": the output's would be ", output);
}

absl::StatusOr<Dim> InferTransposed(const AxisSpec& spec, size_t axis, Dim input, Dim size,
                                    const std::optional<Dims>& output_size) {
  if (!output_size) return Dim::Unknown();
  const Dim least = TransposedOutput(spec, input, size);
  if (output_size->empty()) return least + spec.output_padding;
  const Dim wanted = (*output_size)[axis];
  const Dim extra = wanted - least;
  if (extra.is_number() && (extra.number() < 0 || extra.number() >= spec.stride)) {
    return Invalid("output_size gives a ", kAxisNames[axis], " of ", wanted,
                   ", but it must be from ", least, " to ", least + (spec.stride - 1));
  }
  return wanted;
}

WindowAxis Resolve(const AxisSpec& spec, int64_t input, int64_t size, Dim output) {
  const int64_t padding = Padding(spec, input, size).number();
  const int64_t begin = spec.algorithm == PaddingAlgorithm::kSame ? padding / 2 : spec.pad_begin;
  return {input, output.number(), size, spec.stride, spec.dilation, begin, padding - begin};
}

absl::Status CheckImage(std::string_view name, const TensorMeta& meta) {
  if (!meta.ranked || meta.rank() == 4) return absl::OkStatus();
  return Invalid("the ", name, " must have rank 4, but has shape ", meta.ShapeString());
}

// The output's channels.
absl::StatusOr<Dim> InferChannels(const ConvSpec& spec, Dim channels, const TensorMeta& filter) {
  const Dim wanted = spec.transposed ? filter.dim(0) : filter.dim(1) * spec.groups;
  if (Differ(channels, wanted) || (channels.is_number() && channels.number() % spec.groups != 0)) {
    return Invalid("the input has ", channels, " channels, which does not fit a filter of shape ",
                   filter.ShapeString(), " with groups = ", spec.groups);
  }
  if (filter.dim(0).is_number() && filter.dim(0).number() % spec.groups != 0) {
    return Invalid("groups = ", spec.groups, " must divide dim 0 of the filter, of shape ",
                   filter.ShapeString());
  }
  return spec.transposed ? filter.dim(1) * spec.groups : filter.dim(0);
}

Dim PoolOutput(const PoolSpec& spec, size_t axis, Dim input, Dim size) {
  if (spec.global) return spec.adaptive ? input : 1;
  return spec.adaptive ? size : SlidingOutput(spec.axes[axis], input, size, spec.ceil_mode);
}

}  // namespace

absl::StatusOr<Layout> ParseImageFormat(std::string_view data_format) {
  if (data_format == "NCHW" || data_format == "AnyLayout") return Layout::kNchw;
  if (data_format == "NHWC") return Layout::kNhwc;
  return Invalid("data_format must be NCHW or NHWC, but is '", data_format, "'");
}

Image<Dim> ImageOf(const TensorMeta& meta, Layout layout) {
  return Image<Dim>::Of(meta.ranked ? meta.dims : Dims(4, Dim::Unknown()), layout);
}

TensorMeta MetaOf(DType dtype, const Image<Dim>& image, Layout layout) {
  const auto [batch, channels, height, width] = image;
  if (layout == Layout::kNhwc) return {dtype, {batch, height, width, channels}, layout};
  return {dtype, {batch, channels, height, width}, layout};
}

absl::StatusOr<ConvSpec> ConvSpec::Parse(const Attributes& attributes) {
  ConvSpec spec{.groups = attributes.groups, .transposed = attributes.output_padding.has_value()};
  if (spec.groups < 1) return Invalid("groups must be positive, but is ", spec.groups);
  PROA_ASSIGN_OR_RETURN(spec.layout, ParseImageFormat(attributes.data_format));
  PROA_ASSIGN_OR_RETURN(spec.axes, ParseAxes(attributes.strides, attributes.paddings,
                                             attributes.dilations, attributes.padding_algorithm));
  const auto extra = attributes.output_padding.value_or(absl::Span<const int64_t>());
  if (extra.empty()) return spec;
  PROA_RETURN_IF_ERROR(CheckNumbers("output_padding", extra, 2, 0));
  for (size_t i = 0; i < 2; ++i) {
    if (extra[i] >= std::max(spec.axes[i].stride, spec.axes[i].dilation)) {
      return Invalid("output_padding must be less than the stride or the dilation, but is ",
                     ToString(extra));
    }
    spec.axes[i].output_padding = extra[i];
  }
  return spec;
}

absl::StatusOr<TensorMeta> ConvSpec::Infer(const TensorMeta& input, const TensorMeta& filter,
                                           const std::optional<Dims>& output_size) const {
  PROA_RETURN_IF_ERROR(CheckImage("input", input));
  PROA_RETURN_IF_ERROR(CheckImage("filter", filter));
  if (input.dtype != filter.dtype) {
    return Invalid("the filter is ", filter.dtype, ", but must be ", input.dtype,
                   " as the input is");
  }
  if (output_size && !output_size->empty() && output_size->size() != 2) {
    return Invalid("output_size must be empty or 2 numbers, but is ", ToString(*output_size));
  }
  Image<Dim> image = ImageOf(input, layout);
  PROA_ASSIGN_OR_RETURN(image.channels, InferChannels(*this, image.channels, filter));
  for (size_t axis = 0; axis < 2; ++axis) {
    Dim& dim = axis == 0 ? image.height : image.width;
    const Dim from = dim;
    const Dim size = filter.dim(static_cast<int64_t>(2 + axis));
    if (size == 0) return Invalid("the filter, of shape ", filter.ShapeString(), ", has no taps");
    if (transposed) {
      PROA_ASSIGN_OR_RETURN(dim, InferTransposed(axes[axis], axis, from, size, output_size));
    } else {
      dim = SlidingOutput(axes[axis], from, size, /*ceil_mode=*/false);
    }
    PROA_RETURN_IF_ERROR(CheckOutput(axis, from, size, dim));
    if (transposed && from.is_number() && size.is_number() &&
        !TransposedOutput(axes[axis], from, size).is_number()) {
      return Invalid("the output's ", kAxisNames[axis], " overflows");
    }
  }
  return MetaOf(input.dtype, image, layout);
}

ConvGeometry ConvSpec::Geometry(absl::Span<const int64_t> input, absl::Span<const int64_t> filter,
                                absl::Span<const int64_t> output_size) const {
  const auto resolve = [&](size_t axis, int64_t from) {
    const AxisSpec& spec = axes[axis];
    const int64_t size = filter[2 + axis];
    if (!transposed) return Resolve(spec, from, size, SlidingOutput(spec, from, size, false));
    if (!output_size.empty()) return Resolve(spec, from, size, output_size[axis]);
    return Resolve(spec, from, size, TransposedOutput(spec, from, size) + spec.output_padding);
  };
  const auto image = Image<int64_t>::Of(input, layout);
  return {.batch = image.batch,
          .in_channels = image.channels,
          .out_channels = transposed ? filter[1] * groups : filter[0],
          .groups = groups,
          .height = resolve(0, image.height),
          .width = resolve(1, image.width),
          .layout = layout};
}

Interval PoolGeometry::Window(const WindowAxis& axis, int64_t step) const {
  if (uneven) {
    // Divided first, so that no product overflows.
    const int64_t whole = axis.input / axis.output;
    const int64_t rest = axis.input % axis.output;
    return {step * whole + step * rest / axis.output,
            (step + 1) * whole + ((step + 1) * rest + axis.output - 1) / axis.output};
  }
  const int64_t start = axis.Position(step, 0);
  return {std::clamp<int64_t>(start, 0, axis.input),
          std::clamp<int64_t>(start + axis.size, 0, axis.input)};
}

int64_t PoolGeometry::Divisor(const WindowAxis& axis, int64_t step) const {
  if (uneven) return Window(axis, step).size();
  // Paddle's own arithmetic: it takes the first padding for both ends, and lets a window that lies
  // outside the input have a negative size.
  const int64_t start = axis.Position(step, 0);
  if (!exclusive) return std::min(start + axis.size, axis.input + axis.pad_begin) - start;
  return std::min(start + axis.size, axis.input) - std::max<int64_t>(start, 0);
}

absl::StatusOr<PoolSpec> PoolSpec::Parse(const Attributes& attributes) {
  if (attributes.pooling_type != "max" && attributes.pooling_type != "avg") {
    return Invalid("pooling_type must be max or avg, but is '", attributes.pooling_type, "'");
  }
  PoolSpec spec{.max = attributes.pooling_type == "max",
                .ceil_mode = attributes.ceil_mode,
                .exclusive = attributes.exclusive,
                .global = attributes.global_pooling,
                .adaptive = attributes.adaptive};
  PROA_ASSIGN_OR_RETURN(spec.layout, ParseImageFormat(attributes.data_format));
  PROA_ASSIGN_OR_RETURN(spec.axes, ParseAxes(attributes.strides, attributes.paddings, {1, 1},
                                             attributes.padding_algorithm));
  return spec;
}

absl::StatusOr<TensorMeta> PoolSpec::Infer(const TensorMeta& input,
                                           const std::optional<Dims>& kernel_size) const {
  PROA_RETURN_IF_ERROR(CheckImage("input", input));
  const Dims sizes = kernel_size.value_or(Dims(2, Dim::Unknown()));
  const auto is_bad = [&](Dim size) {
    return !global && size.is_number() && (size.number() < 1 || size.number() > kMaxAttribute);
  };
  if (sizes.size() != 2 || std::ranges::any_of(sizes, is_bad)) {
    return Invalid("kernel_size must be 2 numbers from 1 to ", kMaxAttribute, ", but is ",
                   ToString(sizes));
  }
  Image<Dim> image = ImageOf(input, layout);
  for (size_t axis = 0; axis < 2; ++axis) {
    Dim& dim = axis == 0 ? image.height : image.width;
    const Dim from = dim;
    dim = PoolOutput(*this, axis, from, sizes[axis]);
    PROA_RETURN_IF_ERROR(CheckOutput(axis, from, sizes[axis], dim));
  }
  return MetaOf(input.dtype, image, layout);
}

PoolGeometry PoolSpec::Geometry(absl::Span<const int64_t> input,
                                absl::Span<const int64_t> kernel_size) const {
  PoolGeometry geometry{.layout = layout, .max = max, .exclusive = exclusive};
  const auto resolve = [&](size_t axis, int64_t from) {
    const int64_t output = PoolOutput(*this, axis, from, kernel_size[axis]).number();
    if (!global && !adaptive) return Resolve(axes[axis], from, kernel_size[axis], output);
    if (from == 0 || from % output != 0) {
      geometry.uneven = true;
      return WindowAxis{from, output};
    }
    return WindowAxis{from, output, from / output, from / output};
  };
  const auto image = Image<int64_t>::Of(input, layout);
  geometry.batch = image.batch;
  geometry.channels = image.channels;
  geometry.height = resolve(0, image.height);
  geometry.width = resolve(1, image.width);
  return geometry;
}

}  // namespace proa::phi
