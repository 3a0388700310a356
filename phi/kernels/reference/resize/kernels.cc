#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/elements.h"
#include "proa/phi/kernels/reference/support/lines.h"
#include "proa/phi/kernels/reference/support/pixels.h"
#include "proa/phi/ops/geometry/resize.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/resize_ops.h"

namespace proa::phi::reference {
namespace {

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

template <typename T>
absl::Status NearestInterpGrad(const NearestInterpGradAttrs& attrs, const KernelArgs& args) {
  using A = NearestInterpGradAttrs;
  PROA_ASSIGN_OR_RETURN(const Layout layout, ParseImageFormat(attrs.data_format));
  const TensorView& out_grad = args.inputs[A::kOutGrad];
  const TensorView& x_grad = args.outputs[A::kXGrad];
  const auto g = NearestGeometry::Of(
      x_grad.shape, out_grad.shape, layout,
      args.inputs.has(A::kSizeTensor) ? absl::Span<const double>() : attrs.scale,
      attrs.align_corners, attrs.float32_scale);
  const Pixels from(x_grad, layout);
  const Pixels to(out_grad, layout);
  T* sums = Zeroed<T>(x_grad);
  to.ForEach([&](int64_t n, int64_t c, int64_t y, int64_t x) {
    sums[from.at(n, c, g.height.Source(y), g.width.Source(x))] +=
        out_grad.as<const T>()[to.at(n, c, y, x)];
  });
  return absl::OkStatus();
}

}  // namespace

void RegisterResizeKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, ResizeAxis<T>);
    registry.Add(key, NearestInterpGrad<T>);
  });
  registry.Add({}, NearestInterp);
}

}  // namespace proa::phi::reference
