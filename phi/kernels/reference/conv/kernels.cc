#include "proa/phi/kernels/reference/conv/kernels.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/conv/deformable.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/support/elements.h"
#include "proa/phi/kernels/reference/support/pixels.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::reference {
namespace {

// One channel of one image.
template <typename T>
struct Plane {
  T& at(int64_t y, int64_t x) const { return data[(y * width + x) * step]; }

  T* data;
  int64_t height;
  int64_t width;
  int64_t step;
};

template <typename T>
Plane<T> PlaneOf(T* data, const Image<int64_t>& image, Layout layout, int64_t n, int64_t channel) {
  const int64_t pixels = image.height * image.width;
  T* first = data + n * image.channels * pixels;
  if (layout == Layout::kNhwc) return {first + channel, image.height, image.width, image.channels};
  return {first + channel * pixels, image.height, image.width, 1};
}

// Adds what one input channel gives to one output channel.
template <typename T>
void AddPlane(const ConvGeometry& geometry, bool transposed, Plane<const T> in, const T* taps,
              Plane<T> out) {
  // The window takes one step for each pixel of the output or, if transposed, of the input.
  const auto steps = [&](const WindowAxis& axis, int64_t tap) {
    return StepsWithin(axis.Position(0, tap), axis.stride, transposed ? axis.input : axis.output,
                       transposed ? axis.output : axis.input);
  };
  const WindowAxis height = geometry.height;
  const WindowAxis width = geometry.width;
  for (int64_t i = 0; i < height.size; ++i) {
    const Interval rows = steps(height, i);
    for (int64_t j = 0; j < width.size; ++j) {
      const Interval columns = steps(width, j);
      const T weight = taps[i * width.size + j];
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        const int64_t row = height.Position(y, i);
        if (transposed) {
          for (int64_t x = columns.begin; x < columns.end; ++x) {
            out.at(row, width.Position(x, j)) += weight * in.at(y, x);
          }
        } else {
          for (int64_t x = columns.begin; x < columns.end; ++x) {
            out.at(y, x) += weight * in.at(row, width.Position(x, j));
          }
        }
      }
    }
  }
}

template <typename T, typename Attrs>
absl::Status Conv(const Attrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const ConvSpec spec, ConvSpec::Of(attrs));
  Convolve(spec, args, args.outputs[0].as<T>());
  return absl::OkStatus();
}

// Each product of a convolution joins a tap, a pixel where the window steps, and a pixel under it.
// The first pixel is the output's and the second the input's, or the reverse if it is transposed.
template <typename T, typename Attrs>
absl::Status ConvGrad(const Attrs& attrs, const KernelArgs& args) {
  using A = Conv2dGradAttrs;
  PROA_ASSIGN_OR_RETURN(const ConvSpec spec, ConvSpec::Of(attrs));
  const TensorView& input = args.inputs[A::kInput];
  const TensorView& filter = args.inputs[A::kFilter];
  const TensorView& out_grad = args.inputs[A::kOutGrad];
  T* x_grad = Zeroed<T>(args.outputs[A::kInputGrad]);
  T* filter_grad = Zeroed<T>(args.outputs[A::kFilterGrad]);
  if (input.numel() == 0 || out_grad.numel() == 0) return absl::OkStatus();
  const ConvGeometry g = spec.Geometry(input.shape, filter.shape);
  const Pixels steps(spec.transposed ? input : out_grad, g.layout);
  const Pixels under(spec.transposed ? out_grad : input, g.layout);
  const int64_t taps = g.height.size * g.width.size;
  for (int64_t weight = 0; weight < filter.numel(); ++weight) {
    const int64_t i = weight % taps / g.width.size;
    const int64_t j = weight % g.width.size;
    const int64_t step_channel = weight / taps / filter.dim(1);
    const int64_t group = step_channel / (filter.dim(0) / g.groups);
    const int64_t channel = group * filter.dim(1) + weight / taps % filter.dim(1);
    const Interval rows =
        StepsWithin(g.height.Position(0, i), g.height.stride, steps.size.height, under.size.height);
    const Interval columns =
        StepsWithin(g.width.Position(0, j), g.width.stride, steps.size.width, under.size.width);
    double sum = 0;
    for (int64_t n = 0; n < g.batch; ++n) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        for (int64_t x = columns.begin; x < columns.end; ++x) {
          int64_t from = under.at(n, channel, g.height.Position(y, i), g.width.Position(x, j));
          int64_t to = steps.at(n, step_channel, y, x);
          if (spec.transposed) std::swap(from, to);
          const T gradient = out_grad.as<const T>()[to];
          if (x_grad != nullptr) x_grad[from] += gradient * filter.as<const T>()[weight];
          sum += static_cast<double>(gradient) * input.as<const T>()[from];
        }
      }
    }
    if (filter_grad != nullptr) filter_grad[weight] = static_cast<T>(sum);
  }
  return absl::OkStatus();
}

}  // namespace

template <typename T>
void Convolve(const ConvSpec& spec, const KernelArgs& args, T* out) {
  const TensorView& x = args.inputs[0];
  const TensorView& filter = args.inputs[1];
  const ConvGeometry g =
      spec.Geometry(x.shape, filter.shape,
                    spec.transposed ? args.ints(Conv2dTransposeAttrs::kOutputSize) : Shape());
  const auto from = Image<int64_t>::Of(x.shape, g.layout);
  const Image<int64_t> to{g.batch, g.out_channels, g.height.output, g.width.output};
  std::fill_n(out, to.batch * to.channels * to.height * to.width, T{0});
  if (x.numel() == 0) return;
  const int64_t ins = g.in_channels / g.groups;
  const int64_t outs = g.out_channels / g.groups;
  for (int64_t n = 0; n < g.batch; ++n) {
    for (int64_t o = 0; o < g.out_channels; ++o) {
      for (int64_t i = 0; i < ins; ++i) {
        const int64_t channel = o / outs * ins + i;
        const int64_t pair = spec.transposed ? channel * outs + o % outs : o * ins + i;
        AddPlane(g, spec.transposed, PlaneOf(x.as<const T>(), from, g.layout, n, channel),
                 filter.as<const T>() + pair * g.height.size * g.width.size,
                 PlaneOf(out, to, g.layout, n, o));
      }
    }
  }
}

template void Convolve(const ConvSpec&, const KernelArgs&, float*);

template void Convolve(const ConvSpec&, const KernelArgs&, double*);

void RegisterConvKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Conv<T, Conv2dAttrs>);
    registry.Add(key, Conv<T, DepthwiseConv2dAttrs>);
    registry.Add(key, Conv<T, Conv2dTransposeAttrs>);
    registry.Add(key, ConvGrad<T, Conv2dGradAttrs>);
    registry.Add(key, ConvGrad<T, Conv2dTransposeGradAttrs>);
  });
  RegisterDeformableKernels(registry);
}

}  // namespace proa::phi::reference
