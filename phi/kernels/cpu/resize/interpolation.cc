// bilinear_interp and bicubic_interp, in either layout. An input row is resized along its width
// once, and then serves every output row that lies near it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/resize/register.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/ops/geometry/resize.h"
#include "proa/phi/ops/resize_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/resize/interpolation.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

#ifndef PROA_PHI_KERNELS_CPU_RESIZE_INTERPOLATION_ONCE_
#define PROA_PHI_KERNELS_CPU_RESIZE_INTERPOLATION_ONCE_
namespace proa::phi::cpu {
namespace {

constexpr int kMostTaps = 4;

// The neighbouring rows or columns that one output row or column blends.
struct Blend {
  std::array<int64_t, kMostTaps> sources;
  std::array<float, kMostTaps> weights;
};

// Images of [height, width, depth]. A channels-first tensor has one, of depth 1, for each channel.
struct ResizeJob {
  const float* x;
  float* out;
  InterpolatedAxis height;
  InterpolatedAxis width;
  int64_t depth;
  int taps;
  int64_t padded_row;  // The floats of an output row, in whole vectors.
  const Blend* rows;
  const Blend* columns;
  // The columns' blends again, for each float of an output row: a padded row for each tap. Null if
  // each pixel is blended as vectors of its channels.
  const int32_t* gather_offsets = nullptr;
  const float* gather_weights = nullptr;
};

}  // namespace
}  // namespace proa::phi::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

template <int kTaps>
HWY_INLINE void Mix(const std::array<const float*, kTaps>& from, const Blend& blend, int64_t count,
                    float* out) {
  ForEachVector(count, [from, weights = blend.weights, out](int64_t i, auto lanes) HWY_ATTR {
    Floats sum = hn::Mul(lanes.Load(from[0] + i), Splat(weights[0]));
    HWY_UNROLL(4)
    for (int t = 1; t < kTaps; ++t)
      sum = hn::MulAdd(lanes.Load(from[t] + i), Splat(weights[t]), sum);
    lanes.Store(sum, out + i);
  });
}

// `out` has room for whole vectors.
template <int kTaps>
void ResizeWidth(const ResizeJob& job, const float* row, float* out) {
  const int64_t width = job.width.output;
  const int64_t depth = job.depth;
  const int32_t* offsets = job.gather_offsets;
  if (offsets == nullptr) {
    for (int64_t i = 0; i < width; ++i) {
      std::array<const float*, kTaps> from{};
      for (int t = 0; t < kTaps; ++t) from[t] = row + job.columns[i].sources[t] * depth;
      Mix<kTaps>(from, job.columns[i], depth, out + i * depth);
    }
    return;
  }
  constexpr hn::RebindToSigned<FloatTag> kInts;
  const float* weights = job.gather_weights;
  for (int64_t i = 0, stride = job.padded_row; i < width * depth; i += kLanes) {
    Floats sum = Splat(0);
    HWY_UNROLL(4)
    for (int t = 0; t < kTaps; ++t) {
      const Floats values =
          hn::GatherIndex(kFloats, row, hn::LoadU(kInts, offsets + t * stride + i));
      sum = hn::MulAdd(values, hn::LoadU(kFloats, weights + t * stride + i), sum);
    }
    hn::StoreU(sum, kFloats, out + i);
  }
}

template <int kTaps>
void ResizeRowsWith(const ResizeJob& job, int64_t begin, int64_t end, float* buffers) {
  const int64_t length = job.width.output * job.depth;
  std::array<int64_t, kTaps> held{};
  held.fill(-1);
  int64_t top = begin / job.height.output * job.height.input;
  int64_t y = begin % job.height.output;
  for (int64_t row = begin; row < end; ++row) {
    std::array<const float*, kTaps> from{};
    for (int t = 0; t < kTaps; ++t) {
      // The sources are neighbours, so no two take one buffer.
      const int64_t source = top + job.rows[y].sources[t];
      float* buffer = buffers + source % kTaps * job.padded_row;
      if (std::exchange(held[source % kTaps], source) != source)
        ResizeWidth<kTaps>(job, job.x + source * job.width.input * job.depth, buffer);
      from[t] = buffer;
    }
    Mix<kTaps>(from, job.rows[y], length, job.out + row * length);
    if (++y == job.height.output) {
      y = 0;
      top += job.height.input;
    }
  }
}

// Output rows are counted through all images. `buffers` has a padded row for each tap.
void ResizeRows(const ResizeJob& job, int64_t begin, int64_t end, float* buffers) {
  (job.taps == 2 ? ResizeRowsWith<2> : ResizeRowsWith<kMostTaps>)(job, begin, end, buffers);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(ResizeRows);

// The floats of the widest vector, which is also a cache line.
constexpr int64_t kMostLanes = 16;
// A pixel with fewer channels would leave most of a vector idle.
constexpr int64_t kLeastUngatheredDepth = 6;
constexpr int64_t kWorkPerTap = 2;

template <typename Attrs>
class BoundInterpolation final : public BoundKernel {
 public:
  BoundInterpolation(const Attrs& attrs, const BindArgs& args) {
    const TensorView& x = args.inputs[Attrs::kX];
    const TensorView& out = args.outputs[Attrs::kOutput];
    const bool last = attrs.data_format.ends_with('C');
    const bool scaled = !args.inputs.has(Attrs::kSizeTensor) && !attrs.scale.empty();
    const auto axis = [&](int i) {
      const int place = (last ? 1 : 2) + i;
      return InterpolatedAxis::Of(x.dim(place), out.dim(place), scaled ? attrs.scale[i] : 0,
                                  attrs.align_corners, kCubic || attrs.align_mode == 0);
    };
    height_ = axis(0);
    width_ = axis(1);
    images_ = last ? x.dim(0) : x.dim(0) * x.dim(1);
    depth_ = last ? x.dim(3) : 1;
    if (out.numel() == 0) return;
    padded_row_ = CeilDiv(width_.output * depth_, kMostLanes) * kMostLanes;
    gathers_ = depth_ < kLeastUngatheredDepth &&
               width_.input * depth_ <= std::numeric_limits<int32_t>::max();
    scratch_rows_ = int64_t{kTaps} * (args.team.size() + (gathers_ ? 2 : 0));
  }

  // Some rows for each task, the two tables for gathering, and the blends.
  size_t scratch_bytes() const override {
    if (scratch_rows_ == 0) return 0;
    return scratch_rows_ * padded_row_ * sizeof(float) +
           (height_.output + width_.output) * sizeof(Blend);
  }

  absl::Status Run(const KernelArgs& args) const override {
    auto* floats = reinterpret_cast<float*>(args.scratch);
    auto* rows = reinterpret_cast<Blend*>(floats + scratch_rows_ * padded_row_);
    Blend* columns = rows + height_.output;
    FillBlends(height_, rows);
    FillBlends(width_, columns);
    ResizeJob job = {args.inputs[0].as<float>(),
                     args.outputs[0].as<float>(),
                     height_,
                     width_,
                     depth_,
                     kTaps,
                     padded_row_,
                     rows,
                     columns};
    const int64_t part = kTaps * padded_row_;
    if (gathers_) FillTables(floats + args.team.size() * part, job);
    const auto resize = HWY_DYNAMIC_POINTER(ResizeRows);
    args.team.ParallelFor(images_ * height_.output, GrainFor(kWorkPerTap * part),
                          [&](int64_t begin, int64_t end, int task) {
                            resize(job, begin, end, floats + task * part);
                          });
    return absl::OkStatus();
  }

 private:
  static constexpr bool kCubic = std::is_same_v<Attrs, BicubicInterpAttrs>;
  static constexpr int kTaps = kCubic ? 4 : 2;

  static void FillBlends(const InterpolatedAxis& axis, Blend* blends) {
    for (int64_t i = 0; i < axis.output; ++i) {
      std::array<InterpolatedAxis::Tap, kTaps> taps{};
      if constexpr (kCubic) {
        taps = axis.CubicTaps<float>(i);
      } else {
        taps = axis.LinearTaps<float>(i);
      }
      blends[i] = {};
      for (int t = 0; t < kTaps; ++t) {
        blends[i].sources[t] = taps[t].source;
        blends[i].weights[t] = static_cast<float>(taps[t].weight);
      }
    }
  }

  void FillTables(float* space, ResizeJob& job) const {
    auto* offsets = reinterpret_cast<int32_t*>(space);
    float* weights = space + kTaps * padded_row_;
    // The padding repeats the last pixel.
    for (int64_t i = 0, column = 0; i < padded_row_; ++column) {
      const Blend& blend = job.columns[std::min(column, width_.output - 1)];
      for (int64_t channel = 0; channel < depth_ && i < padded_row_; ++channel, ++i) {
        for (int t = 0; t < kTaps; ++t) {
          offsets[t * padded_row_ + i] = static_cast<int32_t>(blend.sources[t] * depth_ + channel);
          weights[t * padded_row_ + i] = blend.weights[t];
        }
      }
    }
    job.gather_offsets = offsets;
    job.gather_weights = weights;
  }

  InterpolatedAxis height_;
  InterpolatedAxis width_;
  int64_t images_ = 0;
  int64_t depth_ = 0;
  int64_t padded_row_ = 0;
  int64_t scratch_rows_ = 0;
  bool gathers_ = false;
};

template <typename Attrs>
void Register(KernelRegistry& registry) {
  registry.Add(Attrs::Def(), {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                              .prepare = PrepareShaped<BoundInterpolation<Attrs>, Attrs>});
}

}  // namespace

void RegisterInterpolationKernels(KernelRegistry& registry) {
  Register<BilinearInterpAttrs>(registry);
  Register<BicubicInterpAttrs>(registry);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
