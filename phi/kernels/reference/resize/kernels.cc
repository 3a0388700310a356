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
#include "proa/phi/ops/geometry/resize.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/resize_ops.h"

namespace proa::phi::reference {
namespace {

absl::Status NearestInterp(const NearestInterpAttrs& attrs, const KernelArgs& args) {
  const TensorView& input = args.inputs[NearestInterpAttrs::kX];
  const auto g = NearestGeometry::Of(attrs, args);
  const size_t pixel = g.pixel_size() * SizeOf(input.dtype);
  const auto* in = static_cast<const std::byte*>(input.data);
  auto* out = static_cast<std::byte*>(args.outputs[NearestInterpAttrs::kOutput].data);
  for (int64_t row = 0; row < g.output_rows(); ++row) {
    const int64_t first = g.SourceRow(row) * g.width.input;
    for (int64_t x = 0; x < g.width.output; ++x, out += pixel) {
      std::memcpy(out, in + (first + g.width.Source(x)) * pixel, pixel);
    }
  }
  return absl::OkStatus();
}

// A triangle, or Keys' cubic with a = -0.5, at this distance from its centre.
double FilterWeight(bool cubic, double d) {
  if (!cubic) return std::max(1 - d, 0.0);
  if (d < 1) return (1.5 * d - 2.5) * d * d + 1;
  return d < 2 ? ((-0.5 * d + 2.5) * d - 4) * d + 2 : 0;
}

// The filter is stretched to the step between samples, cut at the edges, and scaled to sum to 1.
std::vector<InterpolatedAxis::Tap> AntialiasedTaps(const InterpolatedAxis& axis, bool cubic,
                                                   int64_t index) {
  const double stretch = std::max<double>(axis.step, 1);
  const double reach = (cubic ? 2 : 1) * stretch;
  const double centre = axis.step * (static_cast<double>(index) + 0.5);
  const int64_t last = axis.Clamped(std::floor(centre + reach - 0.5));
  std::vector<InterpolatedAxis::Tap> taps;
  double total = 0;
  for (int64_t i = axis.Clamped(std::floor(centre - reach + 0.5)); i <= last; ++i) {
    const double distance = std::abs(static_cast<double>(i) + 0.5 - centre) / stretch;
    taps.push_back({i, FilterWeight(cubic, distance)});
    total += taps.back().weight;
  }
  if (total == 0) return {};
  for (InterpolatedAxis::Tap& tap : taps) tap.weight /= total;
  return taps;
}

// What each of `to` samples reads of `from`.
template <typename T>
auto Taps(const ResizeAxisAttrs& attrs, int64_t from, int64_t to) {
  auto axis = InterpolatedAxis::Of(from, to, attrs.scale, attrs.align_corners, attrs.half_pixel);
  // Otherwise a lone sample is the first pixel. Here it covers a whole step.
  if (attrs.antialias && to == 1 && !attrs.align_corners) {
    axis.step = static_cast<float>(attrs.scale > 0 ? 1 / attrs.scale : static_cast<double>(from));
  }
  std::vector<std::vector<InterpolatedAxis::Tap>> taps;
  const auto add = [&](const auto& own) { taps.emplace_back(own.begin(), own.end()); };
  for (int64_t i = 0; i < to; ++i) {
    if (attrs.antialias) {
      add(AntialiasedTaps(axis, attrs.cubic, i));
    } else {
      attrs.cubic ? add(axis.CubicTaps<T>(i)) : add(axis.LinearTaps<T>(i));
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
  const int64_t pixel = g.pixel_size();
  const T* from = out_grad.as<const T>();
  T* sums = Zeroed<T>(x_grad);
  for (int64_t row = 0; row < g.output_rows(); ++row) {
    const int64_t first = g.SourceRow(row) * g.width.input;
    for (int64_t x = 0; x < g.width.output; ++x) {
      T* to = sums + (first + g.width.Source(x)) * pixel;
      for (int64_t c = 0; c < pixel; ++c) to[c] += *from++;
    }
  }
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
