#include "proa/phi/kernels/reference/kernels.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/elements.h"
#include "proa/phi/kernels/reference/support/pixels.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/pool_ops.h"

namespace proa::phi::reference {
namespace {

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
  if (std::is_integral_v<T> && !spec.max) return Invalid("an average takes floats");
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

// Calls visit(input, output, slope) for each input on which an output depends.
template <typename T>
void ForEachPooled(const PoolSpec& spec, const KernelArgs& args, const TensorView& pooled,
                   absl::FunctionRef<void(int64_t, int64_t, double)> visit) {
  const TensorView& input = args.inputs[Pool2dGradAttrs::kX];
  if (input.numel() == 0) return;
  const T* values = input.as<const T>();
  const PoolGeometry g = spec.Geometry(input.shape, args.ints(Pool2dGradAttrs::kKernelSize));
  const Pixels from(input, g.layout);
  const Pixels to(pooled, g.layout);
  to.ForEach([&](int64_t n, int64_t c, int64_t y, int64_t x) {
    const Interval rows = g.Window(g.height, y);
    const Interval columns = g.Window(g.width, x);
    const double divisor =
        static_cast<double>(g.Divisor(g.height, y)) * static_cast<double>(g.Divisor(g.width, x));
    int64_t best = -1;
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      for (int64_t j = columns.begin; j < columns.end; ++j) {
        const int64_t at = from.at(n, c, i, j);
        if (!g.max) {
          visit(at, to.at(n, c, y, x), 1 / divisor);
        } else if (best < 0 || values[at] > values[best] || std::isnan(values[at])) {
          best = at;
        }
      }
    }
    if (best >= 0) visit(best, to.at(n, c, y, x), 1);
  });
}

template <typename T>
absl::Status Pool2dGrad(const Pool2dGradAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const PoolSpec spec, PoolSpec::Of(attrs));
  const TensorView& out_grad = args.inputs[Pool2dGradAttrs::kOutGrad];
  T* x_grad = Zeroed<T>(args.outputs[Pool2dGradAttrs::kXGrad]);
  ForEachPooled<T>(spec, args, out_grad, [&](int64_t input, int64_t output, double slope) {
    x_grad[input] += static_cast<T>(slope * out_grad.as<const T>()[output]);
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status Pool2dDoubleGrad(const Pool2dDoubleGradAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const PoolSpec spec, PoolSpec::Of(attrs));
  const T* seed = args.inputs[Pool2dDoubleGradAttrs::kXGradGrad].as<const T>();
  const TensorView& result = args.outputs[Pool2dDoubleGradAttrs::kOutGradGrad];
  T* out = Zeroed<T>(result);
  ForEachPooled<T>(spec, args, result, [&](int64_t input, int64_t output, double slope) {
    out[output] += static_cast<T>(slope * seed[input]);
  });
  return absl::OkStatus();
}

}  // namespace

void RegisterPoolKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Pool2d<T>);
    registry.Add(key, Pool2dGrad<T>);
    registry.Add(key, Pool2dDoubleGrad<T>);
  });
  registry.Add({.dtype = DType::kUint8}, Pool2d<uint8_t>);
}

}  // namespace proa::phi::reference
