#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/lines.h"
#include "proa/phi/ops/geometry/resize.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/resize_ops.h"

namespace proa::phi::reference {
namespace {

// Either layout is [images, height, width, depth]: channels-first has an image for each channel.
struct Stack {
  template <typename Geometry>
  explicit Stack(const Geometry& g)
      : images(g.layout == Layout::kNhwc ? g.batch : g.batch * g.channels),
        depth(g.layout == Layout::kNhwc ? g.channels : 1) {}

  int64_t images;
  int64_t depth;
};

template <typename T>
T PoolWindow(const PoolGeometry& g, const T* plane, int64_t depth, int64_t y, int64_t x) {
  const Interval rows = g.Window(g.height, y);
  const Interval columns = g.Window(g.width, x);
  T greatest = std::numeric_limits<T>::lowest();
  double sum = 0;
  for (int64_t i = rows.begin; i < rows.end; ++i) {
    for (int64_t j = columns.begin; j < columns.end; ++j) {
      const T value = plane[(i * g.width.input + j) * depth];
      if (value > greatest || std::isnan(value)) greatest = value;
      sum += value;
    }
  }
  if (g.max) return greatest;
  return static_cast<T>(sum / (static_cast<double>(g.Divisor(g.height, y)) *
                               static_cast<double>(g.Divisor(g.width, x))));
}

template <typename T>
absl::Status Pool2d(const Pool2dAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const PoolSpec spec, PoolSpec::Of(attrs));
  const TensorView& input = args.inputs[Pool2dAttrs::kX];
  const PoolGeometry g = spec.Geometry(input.shape, args.ints(Pool2dAttrs::kKernelSize));
  const auto [images, depth] = Stack(g);
  T* out = args.outputs[Pool2dAttrs::kOut].as<T>();
  for (int64_t n = 0; n < images; ++n) {
    const T* image = input.as<const T>() + n * g.height.input * g.width.input * depth;
    for (int64_t y = 0; y < g.height.output; ++y) {
      for (int64_t x = 0; x < g.width.output; ++x) {
        for (int64_t c = 0; c < depth; ++c) *out++ = PoolWindow(g, image + c, depth, y, x);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status NearestInterp(const NearestInterpAttrs& attrs, const KernelArgs& args) {
  const TensorView& input = args.inputs[NearestInterpAttrs::kX];
  const auto g = NearestGeometry::Of(attrs, args);
  const auto [images, depth] = Stack(g);
  const size_t pixel = depth * SizeOf(input.dtype);
  const auto* in = static_cast<const std::byte*>(input.data);
  auto* out = static_cast<std::byte*>(args.outputs[NearestInterpAttrs::kOutput].data);
  for (int64_t n = 0; n < images; ++n) {
    for (int64_t y = 0; y < g.height.output; ++y) {
      const int64_t row = (n * g.height.input + g.height.Source(y)) * g.width.input;
      for (int64_t x = 0; x < g.width.output; ++x, out += pixel) {
        std::memcpy(out, in + (row + g.width.Source(x)) * pixel, pixel);
      }
    }
  }
  return absl::OkStatus();
}

struct Tap {
  int64_t source;
  double weight;
};

// What each of `to` samples reads of `from`. The step is a float32, as in Paddle.
template <typename T>
std::vector<std::vector<Tap>> Taps(const ResizeAxisAttrs& attrs, int64_t from, int64_t to) {
  float step = attrs.scale > 0 ? static_cast<float>(1 / attrs.scale)
                               : static_cast<float>(from) / static_cast<float>(to);
  if (attrs.align_corners) step = static_cast<float>(from - 1) / static_cast<float>(to - 1);
  if (to == 1) step = 0;
  const auto near = [](double d) { return (1.25 * d - 2.25) * d * d + 1; };
  const auto far = [](double d) { return ((-0.75 * d + 3.75) * d - 6) * d + 3; };
  std::vector<std::vector<Tap>> taps(to);
  for (int64_t i = 0; i < to; ++i) {
    const T centre = attrs.half_pixel && !attrs.align_corners ? 0.5 : 0;
    double position = step * (static_cast<T>(i) + centre) - centre;
    if (!attrs.cubic) position = std::max(position, 0.0);
    const double t = position - std::floor(position);
    const auto at = [&](int offset) {
      return std::clamp<int64_t>(Convert<int64_t>(std::floor(position) + offset), 0, from - 1);
    };
    if (attrs.cubic) {
      taps[i] = {{at(-1), far(t + 1)}, {at(0), near(t)}, {at(1), near(1 - t)}, {at(2), far(2 - t)}};
    } else {
      taps[i] = {{at(0), 1 - t}, {at(1), t}};
    }
  }
  return taps;
}

template <typename T>
absl::Status ResizeAxis(const ResizeAxisAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[ResizeAxisAttrs::kX];
  const TensorView& out = args.outputs[ResizeAxisAttrs::kOut];
  const Lines in(x.shape, attrs.axis);
  const int64_t size = out.dim(attrs.axis);
  const auto taps =
      attrs.transposed ? Taps<T>(attrs, size, in.size) : Taps<T>(attrs, in.size, size);
  std::fill_n(out.as<T>(), out.numel(), T{0});
  for (int64_t block = 0; block < in.blocks; ++block) {
    for (int64_t i = 0; i < std::ssize(taps); ++i) {
      for (const auto& [source, weight] : taps[i]) {
        const T* from =
            x.as<const T>() + (block * in.size + (attrs.transposed ? i : source)) * in.stride;
        T* to = out.as<T>() + (block * size + (attrs.transposed ? source : i)) * in.stride;
        for (int64_t j = 0; j < in.stride; ++j) to[j] += static_cast<T>(weight) * from[j];
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterResampleKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, Pool2d<T>);
    registry.Add({.dtype = kDTypeOf<T>}, ResizeAxis<T>);
  });
  registry.Add({}, NearestInterp);
}

}  // namespace proa::phi::reference
