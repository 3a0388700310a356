// group_norm, in either layout. With channels first a group is one run of memory. With channels
// last it is spread over every pixel, so each channel is summed over strips of pixels, and those
// sums are then joined.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/ops/norm_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/norm/group_norm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/norm/moments-inl.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

#ifndef PROA_PHI_KERNELS_CPU_NORM_GROUP_NORM_ONCE_
#define PROA_PHI_KERNELS_CPU_NORM_GROUP_NORM_ONCE_
namespace proa::phi::cpu {
namespace {

// A strip's sums are floats, whose rounding error grows with its length. Joining them is scalar
// work, which a shorter strip would multiply.
constexpr int64_t kStripPixels = 64;

struct GroupJob {
  int64_t strips() const { return CeilDiv(pixels, kStripPixels); }  // Of one sample.
  int64_t group_channels() const { return channels / groups; }

  int64_t batch = 0;
  int64_t channels = 0;
  int64_t pixels = 0;
  int64_t groups = 0;
  float epsilon = 0;
  const float* x = nullptr;
  float* out = nullptr;
  // These may be null.
  const float* scale = nullptr;
  const float* bias = nullptr;
  float* means = nullptr;
  float* variances = nullptr;
  // With channels last, [batch, strips, channels]: the sums of each element's distance from the
  // strip's first pixel, and of its square.
  float* distances = nullptr;
  float* squares = nullptr;
  // With channels last, [batch, channels]: out = (x - mean) * gain + shift.
  float* channel_means = nullptr;
  float* gains = nullptr;
  float* shifts = nullptr;
};

}  // namespace
}  // namespace proa::phi::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// Here and below, groups and strips are counted through all samples.
void NormalizeNchwGroups(const GroupJob& job, int64_t begin, int64_t end) {
  const int64_t members = job.group_channels();
  for (int64_t group = begin; group < end; ++group) {
    const float* x = job.x + group * members * job.pixels;
    float* out = job.out + group * members * job.pixels;
    const Moments moments = MomentsOf(x, members * job.pixels);
    const float factor = 1 / std::sqrt(moments.variance + job.epsilon);
    const int64_t first = group % job.groups * members;
    for (int64_t c = first; c < first + members; ++c, x += job.pixels, out += job.pixels) {
      const Floats gain = Splat(job.scale ? factor * job.scale[c] : factor);
      const Floats shift = Splat(job.bias ? job.bias[c] : 0);
      ForEachVector(job.pixels, [=](int64_t i, auto lanes) HWY_ATTR {
        lanes.Store(hn::MulAdd(moments.Centered(lanes.Load(x + i)), gain, shift), out + i);
      });
    }
    if (job.means) job.means[group] = moments.high;
    if (job.variances) job.variances[group] = moments.variance;
  }
}

// Calls body(strip, sample, start, at) for each pixel of some strips. The last two are the offsets
// in x of its strip and of itself.
template <typename Body>
HWY_INLINE void ForEachPixel(const GroupJob& job, int64_t begin, int64_t end, Body body) {
  for (int64_t strip = begin; strip < end; ++strip) {
    const int64_t sample = strip / job.strips();
    const int64_t first = strip % job.strips() * kStripPixels;
    const int64_t start = (sample * job.pixels + first) * job.channels;
    const int64_t count = std::min(kStripPixels, job.pixels - first);
    for (int64_t i = 0; i < count; ++i) body(strip, sample, start, start + i * job.channels);
  }
}

void SumStrips(const GroupJob& job, int64_t begin, int64_t end) {
  std::fill(job.distances + begin * job.channels, job.distances + end * job.channels, 0.0F);
  std::fill(job.squares + begin * job.channels, job.squares + end * job.channels, 0.0F);
  ForEachPixel(job, begin, end, [&](int64_t strip, int64_t, int64_t start, int64_t at) HWY_ATTR {
    const float* pivot = job.x + start;
    const float* x = job.x + at;
    float* distances = job.distances + strip * job.channels;
    float* squares = job.squares + strip * job.channels;
    ForEachVector(job.channels, [=](int64_t c, auto lanes) HWY_ATTR {
      const Floats distance = hn::Sub(lanes.Load(x + c), lanes.Load(pivot + c));
      lanes.Store(hn::Add(distance, lanes.Load(distances + c)), distances + c);
      lanes.Store(hn::MulAdd(distance, distance, lanes.Load(squares + c)), squares + c);
    });
  });
}

void NormalizeStrips(const GroupJob& job, int64_t begin, int64_t end) {
  ForEachPixel(job, begin, end, [&](int64_t, int64_t sample, int64_t, int64_t at) HWY_ATTR {
    const float* x = job.x + at;
    float* out = job.out + at;
    const float* means = job.channel_means + sample * job.channels;
    const float* gains = job.gains + sample * job.channels;
    const float* shifts = job.shifts + sample * job.channels;
    ForEachVector(job.channels, [=](int64_t c, auto lanes) HWY_ATTR {
      const Floats centered = hn::Sub(lanes.Load(x + c), lanes.Load(means + c));
      lanes.Store(hn::MulAdd(centered, lanes.Load(gains + c), lanes.Load(shifts + c)), out + c);
    });
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(NormalizeNchwGroups);
HWY_EXPORT(SumStrips);
HWY_EXPORT(NormalizeStrips);

constexpr int64_t kWorkPerElement = 4;
constexpr int64_t kWorkPerGroup = 512;
constexpr int64_t kWorkPerStripSum = 64;

// Joins the sums of a group's strips, and works out what to do to each of its channels.
void JoinStrips(const GroupJob& job, int64_t group) {
  const int64_t members = job.group_channels();
  const int64_t sample = group / job.groups;
  const int64_t first = group % job.groups * members;
  const auto average = [&](auto term) {
    double total = 0;
    for (int64_t strip = 0; strip < job.strips(); ++strip) {
      const int64_t pixel = strip * kStripPixels;
      const auto count = static_cast<double>(std::min(kStripPixels, job.pixels - pixel));
      const float* pivots = job.x + (sample * job.pixels + pixel) * job.channels;
      const int64_t row = (sample * job.strips() + strip) * job.channels;
      for (int64_t c = first; c < first + members; ++c) {
        total += term(count, pivots[c], job.distances[row + c], job.squares[row + c]);
      }
    }
    return total / static_cast<double>(members * job.pixels);
  };
  const double mean = average(
      [](double count, double pivot, double distance, double) { return count * pivot + distance; });
  const double variance = average([&](double count, double pivot, double distance, double square) {
    return square + (pivot - mean) * (2 * distance + count * (pivot - mean));
  });
  const auto rounded_mean = static_cast<float>(mean);
  const double factor = 1 / std::sqrt(variance + job.epsilon);
  for (int64_t c = first; c < first + members; ++c) {
    const double gain = job.scale ? factor * job.scale[c] : factor;
    const double shift = (job.bias ? job.bias[c] : 0) + (rounded_mean - mean) * gain;
    job.channel_means[sample * job.channels + c] = rounded_mean;
    job.gains[sample * job.channels + c] = static_cast<float>(gain);
    job.shifts[sample * job.channels + c] = static_cast<float>(shift);
  }
  if (job.means) job.means[group] = rounded_mean;
  if (job.variances) job.variances[group] = static_cast<float>(variance);
}

// Null if the operand is absent or unused.
float* DataOf(const TensorView* operand) { return operand ? operand->as<float>() : nullptr; }

class BoundGroupNorm final : public BoundKernel {
 public:
  BoundGroupNorm(const GroupNormAttrs& attrs, const BindArgs& args) {
    const TensorView& x = args.inputs[GroupNormAttrs::kX];
    const bool last = attrs.data_format.ends_with('C');
    sizes_ = {.batch = x.dim(0),
              .channels = x.dim(last ? x.rank() - 1 : 1),
              .pixels = Product(x.shape.subspan(last ? 1 : 2, x.rank() - 2)),
              .groups = attrs.groups,
              .epsilon = attrs.epsilon};
    // With one pixel or one channel, or no element, the layouts are the same.
    planar_ = !last || sizes_.pixels == 1 || sizes_.channels == 1 || x.numel() == 0;
  }

  size_t scratch_bytes() const override {
    if (planar_) return 0;
    return sizes_.batch * sizes_.channels * (2 * sizes_.strips() + 3) * sizeof(float);
  }

  absl::Status Run(const KernelArgs& args) const override {
    GroupJob job = sizes_;
    job.x = args.inputs[GroupNormAttrs::kX].as<float>();
    job.out = args.outputs[GroupNormAttrs::kY].as<float>();
    job.scale = DataOf(args.inputs.optional(GroupNormAttrs::kScale));
    job.bias = DataOf(args.inputs.optional(GroupNormAttrs::kBias));
    job.means = DataOf(args.outputs.optional(GroupNormAttrs::kMean));
    job.variances = DataOf(args.outputs.optional(GroupNormAttrs::kVariance));
    const auto run = [&](int64_t count, int64_t work, auto function) {
      args.team.ParallelFor(count, GrainFor(work),
                            [&](int64_t begin, int64_t end, int) { function(job, begin, end); });
    };
    const int64_t groups = job.batch * job.groups;
    if (planar_) {
      run(groups, kWorkPerGroup + kWorkPerElement * job.group_channels() * job.pixels,
          HWY_DYNAMIC_POINTER(NormalizeNchwGroups));
      return absl::OkStatus();
    }
    const int64_t strips = job.batch * job.strips();
    job.distances = reinterpret_cast<float*>(args.scratch);
    job.squares = job.distances + strips * job.channels;
    job.channel_means = job.squares + strips * job.channels;
    job.gains = job.channel_means + job.batch * job.channels;
    job.shifts = job.gains + job.batch * job.channels;
    const int64_t strip_work = kWorkPerElement * std::min(kStripPixels, job.pixels) * job.channels;
    run(strips, strip_work, HWY_DYNAMIC_POINTER(SumStrips));
    run(groups, kWorkPerGroup + kWorkPerStripSum * job.group_channels() * job.strips(),
        [](const GroupJob& whole, int64_t begin, int64_t end) {
          for (int64_t group = begin; group < end; ++group) JoinStrips(whole, group);
        });
    run(strips, strip_work, HWY_DYNAMIC_POINTER(NormalizeStrips));
    return absl::OkStatus();
  }

 private:
  GroupJob sizes_;  // Without its pointers.
  bool planar_ = true;
};

}  // namespace

void RegisterGroupNormKernels(KernelRegistry& registry) {
  registry.Add(GroupNormAttrs::Def(), {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                       .prepare = PrepareShaped<BoundGroupNorm, GroupNormAttrs>});
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
