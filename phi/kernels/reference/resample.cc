#include <cmath>
#include <cstring>
#include <limits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/resample_ops.h"
#include "proa/phi/ops/resize.h"
#include "proa/phi/ops/window.h"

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

}  // namespace

void RegisterResampleKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Pool2d<T>); });
  registry.Add({}, NearestInterp);
}

}  // namespace proa::phi::reference
