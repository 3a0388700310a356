#include "proa/phi/kernels/reference/conv.h"

#include <algorithm>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/conv_ops.h"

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
  });
}

}  // namespace proa::phi::reference
