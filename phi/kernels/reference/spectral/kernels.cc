#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <string_view>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/spectral/fourier.h"
#include "proa/phi/kernels/reference/support/arithmetic.h"
#include "proa/phi/kernels/reference/support/lines.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/ops/spectral_ops.h"

namespace proa::phi::reference {
namespace {

using Complex = std::complex<double>;

// Calls visit(offset in the signal, offset among the frames) for each element of the frames.
template <typename Visit>
void ForEachFramed(const TensorView& signal, const TensorView& framed, int64_t hop, int axis,
                   Visit visit) {
  const Lines lines(signal.shape, axis);
  const int64_t frames = framed.dim(axis);
  const int64_t length = framed.dim(axis == 0 ? 1 : -2);
  for (int64_t line = 0; line < lines.count(); ++line) {
    const int64_t start = lines.start(line);
    for (int64_t frame = 0; frame < frames; ++frame) {
      for (int64_t i = 0; i < length; ++i) {
        visit(start + (frame * hop + i) * lines.stride,
              axis == 0 ? (frame * length + i) * lines.stride + line
                        : (line * length + i) * frames + frame);
      }
    }
  }
}

template <typename T>
absl::Status Frame(const FrameAttrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[0].as<const T>();
  T* out = args.outputs[0].as<T>();
  ForEachFramed(args.inputs[0], args.outputs[0], attrs.hop_length, attrs.axis,
                [=](int64_t from, int64_t to) { out[to] = x[from]; });
  return absl::OkStatus();
}

template <typename T>
absl::Status OverlapAdd(const OverlapAddAttrs& attrs, const KernelArgs& args) {
  const T* x = args.inputs[0].as<const T>();
  T* out = args.outputs[0].as<T>();
  std::fill_n(out, args.outputs[0].numel(), T{});
  ForEachFramed(args.outputs[0], args.inputs[0], attrs.hop_length, attrs.axis,
                [=](int64_t to, int64_t from) { out[to] = Plus()(out[to], x[from]); });
  return absl::OkStatus();
}

// Every transform works on a copy in double precision.
absl::StatusOr<Tensor> Widened(const TensorView& x) {
  PROA_ASSIGN_OR_RETURN(Tensor wide, Tensor::Allocate(DType::kComplex128, x.shape));
  StoreAll(x, wide.view());
  return wide;
}

// `x` with `size` elements along `axis`, where element k of a line is element(x's line, stride, k).
template <typename Element>
absl::StatusOr<Tensor> Resized(const Tensor& x, int64_t axis, int64_t size, Element element) {
  Shape shape(x.shape().begin(), x.shape().end());
  shape[axis < 0 ? axis + x.rank() : axis] = size;
  PROA_ASSIGN_OR_RETURN(Tensor out, Tensor::Allocate(DType::kComplex128, shape));
  const Lines from(x.shape(), axis);
  const Lines to(shape, axis);
  for (int64_t line = 0; line < to.count(); ++line) {
    const Complex* source = x.data<Complex>() + from.start(line);
    Complex* target = out.data<Complex>() + to.start(line);
    for (int64_t k = 0; k < size; ++k) target[k * to.stride] = element(source, from.stride, k);
  }
  return out;
}

absl::Status Transform(const Tensor& x, absl::Span<const int64_t> axes,
                       std::string_view normalization, bool forward, Team& team) {
  for (const int64_t axis : axes) {
    const Lines lines(x.shape(), axis);
    const auto size = static_cast<double>(lines.size);
    const double scale = normalization == "ortho"                  ? 1 / std::sqrt(size)
                         : (normalization == "forward") == forward ? 1 / size
                                                                   : 1;
    PROA_RETURN_IF_ERROR(TransformLines(x.data<Complex>(), lines, forward, scale, team));
  }
  return absl::OkStatus();
}

// Stores as much of the start of `axis` as `out` has room for.
absl::Status StoreStart(const Tensor& x, int64_t axis, const TensorView& out) {
  PROA_ASSIGN_OR_RETURN(const Tensor start, Resized(x, axis, out.dim(axis),
                                                    [](const Complex* line, int64_t stride,
                                                       int64_t k) { return line[k * stride]; }));
  StoreAll(start.view(), out);
  return absl::OkStatus();
}

template <typename Attrs>
absl::Status Fft(const Attrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const Tensor x, Widened(args.inputs[0]));
  PROA_RETURN_IF_ERROR(Transform(x, attrs.axes, attrs.normalization, attrs.forward, args.team));
  return StoreStart(x, attrs.axes.back(), args.outputs[0]);
}

absl::Status FftC2r(const FftC2rAttrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const Tensor x, Widened(args.inputs[0]));
  const absl::Span<const int64_t> axes = attrs.axes;
  PROA_RETURN_IF_ERROR(
      Transform(x, axes.first(axes.size() - 1), attrs.normalization, attrs.forward, args.team));
  const int64_t given = x.dim(axes.back());
  const int64_t size = args.outputs[0].dim(axes.back());
  const auto mirrored = [=](const Complex* line, int64_t stride, int64_t k) {
    const int64_t bin = std::min(k, size - k);
    if (bin >= given) return Complex();
    return bin == k ? line[bin * stride] : std::conj(line[bin * stride]);
  };
  PROA_ASSIGN_OR_RETURN(const Tensor whole, Resized(x, axes.back(), size, mirrored));
  PROA_RETURN_IF_ERROR(
      Transform(whole, axes.last(1), attrs.normalization, attrs.forward, args.team));
  StoreAll(whole.view(), args.outputs[0]);
  return absl::OkStatus();
}

template <typename T>
absl::Status Stft(const StftAttrs& attrs, const KernelArgs& args) {
  const TensorView& out = args.outputs[0];
  const int64_t frames = out.dim(2);
  PROA_ASSIGN_OR_RETURN(const Tensor framed,
                        Tensor::Allocate(DType::kComplex128, {out.dim(0), attrs.n_fft, frames}));
  const T* x = args.inputs[StftAttrs::kX].as<const T>();
  const T* window = args.inputs[StftAttrs::kWindow].as<const T>();
  auto* windowed = framed.data<Complex>();
  ForEachFramed(args.inputs[StftAttrs::kX], framed.view(), attrs.hop_length, -1,
                [&](int64_t from, int64_t to) {
                  windowed[to] = x[from] * window[to / frames % attrs.n_fft];
                });
  PROA_RETURN_IF_ERROR(
      Transform(framed, {1}, attrs.normalized ? "ortho" : "backward", true, args.team));
  return StoreStart(framed, 1, out);
}

}  // namespace

void RegisterSpectralKernels(KernelRegistry& registry) {
  ForEachType(
      TypeList<int32_t, int64_t, float, double, std::complex<float>, std::complex<double>>{},
      [&]<typename T>() {
        registry.Add({.dtype = kDTypeOf<T>}, Frame<T>);
        registry.Add({.dtype = kDTypeOf<T>}, OverlapAdd<T>);
      });
  registry.Add({}, Fft<FftC2cAttrs>);
  registry.Add({}, Fft<FftR2cAttrs>);
  registry.Add({}, FftC2r);
  ForEachType(FloatTypes{}, [&]<typename T>() { registry.Add({.dtype = kDTypeOf<T>}, Stft<T>); });
}

}  // namespace proa::phi::reference
