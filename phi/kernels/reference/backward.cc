#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/geometry/resize.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/resize_ops.h"

namespace proa::phi::reference {
namespace {

// Null if nothing reads it.
template <typename T>
T* Zeroed(const TensorView& out) {
  if (out.data != nullptr) std::fill_n(out.as<T>(), out.numel(), T{0});
  return out.as<T>();
}

// Where the elements of a rank-4 tensor lie.
struct Pixels {
  Pixels(const TensorView& tensor, Layout layout)
      : size(Image<int64_t>::Of(tensor.shape, layout)), layout(layout) {}

  int64_t at(int64_t n, int64_t c, int64_t y, int64_t x) const {
    if (layout == Layout::kNhwc)
      return ((n * size.height + y) * size.width + x) * size.channels + c;
    return ((n * size.channels + c) * size.height + y) * size.width + x;
  }
  void ForEach(absl::FunctionRef<void(int64_t, int64_t, int64_t, int64_t)> visit) const {
    const int64_t count = size.batch * size.channels * size.height * size.width;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t plane = i / size.width / size.height;
      visit(plane / size.channels, plane % size.channels, i / size.width % size.height,
            i % size.width);
    }
  }

  Image<int64_t> size;
  Layout layout;
};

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

// Elements that were normalized together. The two norms list their operands alike.
struct NormGroup {
  int64_t count;
  absl::FunctionRef<int64_t(int64_t)> element;
  absl::FunctionRef<int64_t(int64_t)> channel;  // Which scale and bias an element has.
  double mean;
  double inverse;
  bool fixed;  // Whether the statistics are not those of the elements.
};

template <typename T>
void StoreNormGrad(const KernelArgs& args, const NormGroup& group) {
  using A = BatchNormGradAttrs;
  const T* x = args.inputs[A::kX].as<const T>();
  const T* out_grad = args.inputs[A::kOutGrad].as<const T>();
  const TensorView* scale = args.inputs.optional(A::kScale);
  const auto normal = [&](int64_t i) { return (x[group.element(i)] - group.mean) * group.inverse; };
  const auto scaled = [&](int64_t i) {
    return out_grad[group.element(i)] * (scale ? scale->as<const T>()[group.channel(i)] : 1.0);
  };
  T* x_grad = args.outputs[A::kXGrad].as<T>();
  if (x_grad == nullptr) return;
  double mean = 0;
  double moment = 0;
  for (int64_t i = 0; i < group.count; ++i) {
    mean += scaled(i) / static_cast<double>(group.count);
    moment += scaled(i) * normal(i) / static_cast<double>(group.count);
  }
  for (int64_t i = 0; i < group.count; ++i) {
    const double through_statistics = group.fixed ? 0 : mean + normal(i) * moment;
    x_grad[group.element(i)] = static_cast<T>(group.inverse * (scaled(i) - through_statistics));
  }
}

// Writes one channel's scale_grad and bias_grad. term(i) gives an element and its normalized value.
template <typename T>
void SumChannel(const KernelArgs& args, int64_t channel, int64_t count,
                absl::FunctionRef<std::pair<int64_t, double>(int64_t)> term) {
  using A = BatchNormGradAttrs;
  double scale_sum = 0;
  double bias_sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto [element, normal] = term(i);
    const T gradient = args.inputs[A::kOutGrad].as<const T>()[element];
    scale_sum += gradient * normal;
    bias_sum += gradient;
  }
  if (T* out = args.outputs[A::kScaleGrad].as<T>()) out[channel] = static_cast<T>(scale_sum);
  if (T* out = args.outputs[A::kBiasGrad].as<T>()) out[channel] = static_cast<T>(bias_sum);
}

template <typename T>
absl::Status BatchNormGrad(const BatchNormGradAttrs& attrs, const KernelArgs& args) {
  using A = BatchNormGradAttrs;
  const TensorView& x = args.inputs[A::kX];
  const int axis = attrs.data_format.ends_with('C') && attrs.data_format != "NC" ? x.rank() - 1 : 1;
  const int64_t channels = x.dim(axis);
  const int64_t inner = Product(x.shape.subspan(axis + 1));
  if (!attrs.use_global_stats && x.numel() == channels) {  // batch_norm passed x through.
    if (T* out = args.outputs[A::kXGrad].as<T>()) {
      std::copy_n(args.inputs[A::kOutGrad].as<const T>(), channels, out);
    }
    for (const int parameter : {A::kScaleGrad, A::kBiasGrad}) {
      if (T* out = args.outputs[parameter].as<T>()) std::fill_n(out, channels, T{0});
    }
    return absl::OkStatus();
  }
  for (int64_t c = 0; c < channels; ++c) {
    const auto element = [&](int64_t i) { return (i / inner * channels + c) * inner + i % inner; };
    const double mean = args.inputs[A::kSavedMean].as<const T>()[c];
    const double inverse = args.inputs[A::kSavedVariance].as<const T>()[c];
    const int64_t count = x.numel() / channels;
    StoreNormGrad<T>(
        args, {count, element, [&](int64_t) { return c; }, mean, inverse, attrs.use_global_stats});
    SumChannel<T>(args, c, count, [&](int64_t i) {
      return std::pair(element(i), (x.as<const T>()[element(i)] - mean) * inverse);
    });
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status LayerNormGrad(const LayerNormGradAttrs& attrs, const KernelArgs& args) {
  using A = LayerNormGradAttrs;
  const T* x = args.inputs[A::kX].as<const T>();
  const T* mean = args.inputs[A::kMean].as<const T>();
  const T* variance = args.inputs[A::kVariance].as<const T>();
  const auto inverse = [&](int64_t row) {
    return 1 / std::sqrt(static_cast<double>(variance[row]) + attrs.epsilon);
  };
  const int64_t rows = args.inputs[A::kMean].numel();
  const int64_t length = args.outputs[A::kBiasGrad].numel();
  for (int64_t row = 0; row < rows; ++row) {
    StoreNormGrad<T>(args, {length, [&](int64_t i) { return row * length + i; },
                            [](int64_t i) { return i; }, mean[row], inverse(row), false});
  }
  for (int64_t c = 0; c < length; ++c) {
    SumChannel<T>(args, c, rows, [&](int64_t row) {
      const int64_t at = row * length + c;
      return std::pair(at, (static_cast<double>(x[at]) - mean[row]) * inverse(row));
    });
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status SoftmaxGrad(const SoftmaxGradAttrs& attrs, const KernelArgs& args) {
  const TensorView& softmax = args.inputs[SoftmaxGradAttrs::kOut];
  const T* out = softmax.as<const T>();
  const T* out_grad = args.inputs[SoftmaxGradAttrs::kOutGrad].as<const T>();
  T* x_grad = args.outputs[SoftmaxGradAttrs::kXGrad].as<T>();
  int64_t length = 1;
  int64_t inner = 1;
  if (softmax.rank() > 0) {
    length = softmax.dim(attrs.axis);
    inner = Product(softmax.shape.subspan(attrs.axis + (attrs.axis < 0 ? softmax.rank() : 0) + 1));
  }
  for (int64_t line = 0; line < softmax.numel() / length; ++line) {
    const int64_t first = line / inner * length * inner + line % inner;
    const int64_t end = first + length * inner;
    double average = 0;
    for (int64_t i = first; i < end; i += inner)
      average += static_cast<double>(out[i]) * out_grad[i];
    for (int64_t i = first; i < end; i += inner) {
      x_grad[i] = static_cast<T>(out[i] * (out_grad[i] - average));
    }
  }
  return absl::OkStatus();
}

template <typename T, typename Gradient>
absl::Status MapPairs(const KernelArgs& args, Gradient gradient) {
  const T* first = args.inputs[0].as<const T>();
  std::transform(first, first + args.inputs[0].numel(), args.inputs[1].as<const T>(),
                 args.outputs[0].as<T>(), gradient);
  return absl::OkStatus();
}

template <typename T>
absl::Status ReluGrad(const ReluGradAttrs& /*attrs*/, const KernelArgs& args) {
  return MapPairs<T>(args, [](T out, T out_grad) { return out > 0 ? out_grad : T{0}; });
}

double GeluSlope(double x, bool approximate) {
  constexpr double kDensity = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  constexpr double kCubic = 0.044715;
  if (!approximate) {
    return std::erfc(-x / std::numbers::sqrt2) / 2 + x * kDensity * std::exp(-x * x / 2);
  }
  const double tanh = std::tanh(2 * kDensity * x * (1 + kCubic * x * x));
  return (1 + tanh) / 2 + (1 - tanh * tanh) * x * kDensity * (1 + 3 * kCubic * x * x);
}

template <typename T>
absl::Status GeluGrad(const GeluGradAttrs& attrs, const KernelArgs& args) {
  return MapPairs<T>(args, [&](T x, T out_grad) {
    return static_cast<T>(out_grad * GeluSlope(x, attrs.approximate));
  });
}

template <typename T>
absl::Status EmbeddingGrad(const EmbeddingGradAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[EmbeddingGradAttrs::kX];
  const T* out_grad = args.inputs[EmbeddingGradAttrs::kOutGrad].as<const T>();
  const TensorView& table = args.outputs[EmbeddingGradAttrs::kWeightGrad];
  T* sums = Zeroed<T>(table);
  const int64_t width = table.dim(1);
  for (int64_t i = 0; i < x.numel(); ++i) {
    const auto index = x.ScalarAt(i).as<int64_t>();
    if (attrs.padding_idx != -1 && index == attrs.padding_idx) continue;
    if (index < 0 || index >= table.dim(0)) {
      return Invalid("index ", index, " (element ", i, " of x) is out of range for a table of ",
                     table.dim(0), " rows");
    }
    for (int64_t j = 0; j < width; ++j) sums[index * width + j] += out_grad[i * width + j];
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

void RegisterBackwardKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, ConvGrad<T, Conv2dGradAttrs>);
    registry.Add(key, ConvGrad<T, Conv2dTransposeGradAttrs>);
    registry.Add(key, Pool2dGrad<T>);
    registry.Add(key, Pool2dDoubleGrad<T>);
    registry.Add(key, BatchNormGrad<T>);
    registry.Add(key, LayerNormGrad<T>);
    registry.Add(key, SoftmaxGrad<T>);
    registry.Add(key, ReluGrad<T>);
    registry.Add(key, GeluGrad<T>);
    registry.Add(key, EmbeddingGrad<T>);
    registry.Add(key, NearestInterpGrad<T>);
  });
}

}  // namespace proa::phi::reference
