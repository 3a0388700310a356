#include "proa/phi/kernels/reference/conv/deformable.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/conv/deformable_spec.h"
#include "proa/phi/ops/conv_ops.h"

namespace proa::phi::reference {
namespace {

// The outputs whose samples are worked out at once, and then used for all channels of a group.
// Those samples take 6 KB, which leaves most of the L1 cache to the pixels.
constexpr int64_t kRun = 128;
// The samples that are worth a thread.
constexpr int64_t kGrain = 8192;

// One bilinear read. Corners go top left, top right, bottom left, bottom right.
template <typename T>
struct Sample {
  std::array<T, 4> Corners(const T* plane) const {
    const auto corner = [&](int i) { return pixels[i] < 0 ? T{0} : plane[pixels[i]]; };
    return {corner(0), corner(1), corner(2), corner(3)};
  }
  std::array<T, 4> Weights() const {
    return {(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right};
  }
  T Blend(const std::array<T, 4>& corners) const {
    const std::array<T, 4> w = Weights();
    return (w[0] * corners[0]) + (w[1] * corners[1]) + (w[2] * corners[2]) + (w[3] * corners[3]);
  }

  std::array<int64_t, 4> pixels = {-1, -1, -1, -1};  // In a plane; -1 is outside.
  T down = 0;                                        // From the top left corner.
  T right = 0;
  T mask = 1;
};

template <typename T>
Sample<T> SampleAt(T y, T x, int64_t height, int64_t width) {
  // False for NaN too, so that only small numbers become integers.
  const bool inside = y > -1 && x > -1 && y < static_cast<T>(height) && x < static_cast<T>(width);
  if (!inside) return {};
  Sample<T> sample{.down = y - std::floor(y), .right = x - std::floor(x)};
  for (int i = 0; i < 4; ++i) {
    const int64_t row = static_cast<int64_t>(std::floor(y)) + (i / 2);
    const int64_t column = static_cast<int64_t>(std::floor(x)) + (i % 2);
    if (row >= 0 && row < height && column >= 0 && column < width) {
      sample.pixels[i] = (row * width) + column;
    }
  }
  return sample;
}

// Up to kRun consecutive outputs, for one tap of one deformable group of one image.
template <typename T>
struct Run {
  int64_t field;  // The plane of mask; offset has planes 2 * field and the next.
  int64_t tap;
  int64_t first;
  int64_t count;
  Interval planes;  // Those of x that it reads.
  std::array<Sample<T>, kRun> samples;
};

// Divides the work into runs, which are numbered by image and group, then tap, then place.
template <typename T>
class Sampler {
 public:
  template <typename Attrs>
  Sampler(const Attrs& attrs, const ConvSpec& spec, const KernelArgs& args)
      : geometry_(spec.Geometry(args.inputs[Attrs::kX].shape, args.inputs[Attrs::kFilter].shape)),
        offset_(args.inputs[Attrs::kOffset].template as<T>()),
        mask_(args.inputs.has(Attrs::kMask) ? args.inputs[Attrs::kMask].template as<T>() : nullptr),
        group_channels_(geometry_.in_channels / attrs.deformable_groups) {}

  int64_t pixels() const { return geometry_.height.input * geometry_.width.input; }
  int64_t outputs() const { return geometry_.height.output * geometry_.width.output; }
  // Where the columns hold what a run reads from a plane of x.
  int64_t ColumnOf(const Run<T>& run, int64_t plane) const {
    return (((plane * taps()) + run.tap) * outputs()) + run.first;
  }

  // Threads divide the runs.
  template <typename Visit>
  void ForEachRun(Team& team, Visit visit) const {
    const int64_t count = planes() / group_channels_ * runs_of_group();
    team.ParallelFor(count, kGrain / kRun / group_channels_, [&](int64_t begin, int64_t end, int) {
      for (int64_t index = begin; index < end; ++index) visit(RunAt(index));
    });
  }

  // Threads divide the planes of x, so that `visit` may add to those of its run.
  template <typename Visit>
  void ForEachRunByPlanes(Team& team, Visit visit) const {
    team.ParallelFor(planes(), kGrain / taps() / outputs(), [&](int64_t begin, int64_t end, int) {
      const int64_t last = (((end - 1) / group_channels_) + 1) * runs_of_group();
      for (int64_t index = begin / group_channels_ * runs_of_group(); index < last; ++index) {
        Run<T> run = RunAt(index);
        run.planes = {std::max(run.planes.begin, begin), std::min(run.planes.end, end)};
        visit(run);
      }
    });
  }

 private:
  int64_t planes() const { return geometry_.batch * geometry_.in_channels; }
  int64_t taps() const { return geometry_.height.size * geometry_.width.size; }
  int64_t runs_of_tap() const { return (outputs() + kRun - 1) / kRun; }
  int64_t runs_of_group() const { return taps() * runs_of_tap(); }

  Run<T> RunAt(int64_t index) const {
    const WindowAxis& height = geometry_.height;
    const WindowAxis& width = geometry_.width;
    const int64_t field = index / runs_of_tap();
    const int64_t first = index % runs_of_tap() * kRun;
    const int64_t plane = field / taps() * group_channels_;
    Run<T> run{field, field % taps(), first, std::min(kRun, outputs() - first),
               Interval{plane, plane + group_channels_}};
    const T* shifts = offset_ + (2 * field * outputs());
    for (int64_t i = 0, at = first; i < run.count; ++i, ++at) {
      const auto y = static_cast<T>(height.Position(at / width.output, run.tap / width.size));
      const auto x = static_cast<T>(width.Position(at % width.output, run.tap % width.size));
      run.samples[i] =
          SampleAt(y + shifts[at], x + shifts[outputs() + at], height.input, width.input);
      if (mask_ != nullptr) run.samples[i].mask = mask_[(field * outputs()) + at];
    }
    return run;
  }

  ConvGeometry geometry_;
  const T* offset_;
  const T* mask_;
  int64_t group_channels_;
};

template <typename T>
absl::Status Im2col(const DeformableIm2colAttrs& attrs, const KernelArgs& args) {
  using Attrs = DeformableIm2colAttrs;
  PROA_ASSIGN_OR_RETURN(const ConvSpec spec, UndeformedSpec(attrs));
  const Sampler<T> sampler(attrs, spec, args);
  sampler.ForEachRun(args.team, [&](const Run<T>& run) {
    for (int64_t plane = run.planes.begin; plane < run.planes.end; ++plane) {
      const T* x = args.inputs[Attrs::kX].as<T>() + (plane * sampler.pixels());
      T* out = args.outputs[Attrs::kColumns].as<T>() + sampler.ColumnOf(run, plane);
      for (int64_t i = 0; i < run.count; ++i) {
        const Sample<T>& sample = run.samples[i];
        out[i] = sample.Blend(sample.Corners(x)) * sample.mask;
      }
    }
  });
  return absl::OkStatus();
}

template <typename T>
void AddToImage(const Sampler<T>& sampler, const Run<T>& run, const T* columns_grad, T* x_grad) {
  for (int64_t plane = run.planes.begin; plane < run.planes.end; ++plane) {
    const T* grad = columns_grad + sampler.ColumnOf(run, plane);
    T* out = x_grad + (plane * sampler.pixels());
    for (int64_t i = 0; i < run.count; ++i) {
      const Sample<T>& sample = run.samples[i];
      const std::array<T, 4> weights = sample.Weights();
      for (int corner = 0; corner < 4; ++corner) {
        if (sample.pixels[corner] < 0) continue;
        out[sample.pixels[corner]] += weights[corner] * sample.mask * grad[i];
      }
    }
  }
}

// Either output may be null.
template <typename T>
void SetFields(const Sampler<T>& sampler, const Run<T>& run, const T* x, const T* columns_grad,
               T* offset_grad, T* mask_grad) {
  // The slopes are linear in the corners, so those can be summed over the channels first.
  std::array<std::array<T, 4>, kRun> sums{};
  for (int64_t plane = run.planes.begin; plane < run.planes.end; ++plane) {
    const T* grad = columns_grad + sampler.ColumnOf(run, plane);
    for (int64_t i = 0; i < run.count; ++i) {
      const std::array<T, 4> corners = run.samples[i].Corners(x + (plane * sampler.pixels()));
      for (int corner = 0; corner < 4; ++corner) sums[i][corner] += grad[i] * corners[corner];
    }
  }
  const int64_t outputs = sampler.outputs();
  for (int64_t i = 0, at = run.first; i < run.count; ++i, ++at) {
    const Sample<T>& sample = run.samples[i];
    const std::array<T, 4>& sum = sums[i];
    if (mask_grad != nullptr) mask_grad[(run.field * outputs) + at] = sample.Blend(sum);
    if (offset_grad == nullptr) continue;
    T* shift = offset_grad + (2 * run.field * outputs) + at;
    shift[0] = sample.mask *
               (((1 - sample.right) * (sum[2] - sum[0])) + (sample.right * (sum[3] - sum[1])));
    shift[outputs] =
        sample.mask * (((1 - sample.down) * (sum[1] - sum[0])) + (sample.down * (sum[3] - sum[2])));
  }
}

template <typename T>
absl::Status Im2colGrad(const DeformableIm2colGradAttrs& attrs, const KernelArgs& args) {
  using Attrs = DeformableIm2colGradAttrs;
  PROA_ASSIGN_OR_RETURN(const ConvSpec spec, UndeformedSpec(attrs));
  const Sampler<T> sampler(attrs, spec, args);
  const TensorView& x = args.inputs[Attrs::kX];
  const T* grad = args.inputs[Attrs::kColumnsGrad].as<T>();
  if (T* x_grad = args.outputs[Attrs::kXGrad].as<T>()) {
    std::fill_n(x_grad, x.numel(), 0);
    sampler.ForEachRunByPlanes(args.team,
                               [&](const Run<T>& run) { AddToImage(sampler, run, grad, x_grad); });
  }
  T* offset_grad = args.outputs[Attrs::kOffsetGrad].as<T>();
  T* mask_grad = args.inputs.has(Attrs::kMask) ? args.outputs[Attrs::kMaskGrad].as<T>() : nullptr;
  if (offset_grad == nullptr && mask_grad == nullptr) return absl::OkStatus();
  sampler.ForEachRun(args.team, [&](const Run<T>& run) {
    SetFields<T>(sampler, run, x.as<T>(), grad, offset_grad, mask_grad);
  });
  return absl::OkStatus();
}

}  // namespace

void RegisterDeformableKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    registry.Add({.dtype = kDTypeOf<T>}, Im2col<T>);
    registry.Add({.dtype = kDTypeOf<T>}, Im2colGrad<T>);
  });
}

}  // namespace proa::phi::reference
