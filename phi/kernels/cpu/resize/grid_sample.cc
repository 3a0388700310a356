// grid_sample, of images and volumes. The pixels and weights around a block of points are worked
// out once, and then each channel gathers with them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/resize/register.h"
#include "proa/phi/ops/resize_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/resize/grid_sample.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

#ifndef PROA_PHI_KERNELS_CPU_RESIZE_GRID_SAMPLE_ONCE_
#define PROA_PHI_KERNELS_CPU_RESIZE_GRID_SAMPLE_ONCE_
namespace proa::phi::cpu {
namespace {

// The corners of this many points of a volume take 16 KB, half of a small first-level cache.
constexpr int64_t kBlockPoints = 256;
constexpr int kMostAxes = 3;

enum class Outside : uint8_t { kZeros, kBorder, kReflection };

struct SampleJob {
  const float* x;
  const float* grid;
  float* out;
  int64_t channels;
  int64_t pixels;  // Of one channel of x.
  int64_t points;  // Of one sample of the grid.
  int axes;
  std::array<int32_t, kMostAxes> sizes;  // Of x's spatial axes, outermost first.
  bool nearest;
  bool align_corners;
  Outside outside;
};

// The pixels around each point of a block. One that lies outside x has index -1 and weight 0.
struct Corners {
  template <typename T>
  using Table = std::array<std::array<T, kBlockPoints>, 1 << kMostAxes>;

  alignas(64) Table<int32_t> index;
  alignas(64) Table<float> weight;
};

}  // namespace
}  // namespace proa::phi::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToSigned<FloatTag> kIndices;

// x, folded back and forth into [0, span]. It takes the exact remainder, which vectors lack.
HWY_INLINE Floats Reflect(Floats x, float span) {
  const float period = span > 0 ? 2 * span : 1;
  std::array<float, kLanes> lanes;
  hn::StoreU(hn::Abs(x), kFloats, lanes.data());
  for (float& lane : lanes) {
    const float phase = lane < period ? lane : std::fmod(lane, period);
    lane = phase > span ? period - phase : phase;
  }
  return hn::LoadU(kFloats, lanes.data());
}

HWY_INLINE Floats InPixels(const SampleJob& job, Floats coordinate, float size) {
  const float last = size - 1;
  // Adding 0 rounds the product, so that no compiler fuses it with what follows: which pixel is
  // nearest must not depend on the instruction set.
  Floats at = hn::MulAdd(hn::Add(coordinate, Splat(1)),
                         Splat(0.5F * (job.align_corners ? last : size)), Splat(0));
  if (!job.align_corners) at = hn::Sub(at, Splat(0.5F));
  if (job.outside == Outside::kZeros) return at;
  if (job.outside == Outside::kReflection) {
    at = job.align_corners ? Reflect(at, last)
                           : hn::Sub(Reflect(hn::Add(at, Splat(0.5F)), size), Splat(0.5F));
  }
  return Clip(at, Splat(0), Splat(last));
}

// Takes corner `from` on to pixel `at` of one more axis, and stores that as corner `to`.
HWY_INLINE void Extend(Corners& corners, int from, int to, int64_t point, Floats at, Floats weight,
                       int32_t size) {
  const auto outer = hn::Load(kIndices, &corners.index[from][point]);
  const auto inside =
      hn::And(hn::And(hn::Ge(at, Splat(0)), hn::Lt(at, Splat(static_cast<float>(size)))),
              hn::RebindMask(kFloats, hn::Gt(outer, hn::Set(kIndices, -1))));
  const auto index = hn::Add(hn::Mul(outer, hn::Set(kIndices, size)),
                             hn::ConvertTo(kIndices, hn::IfThenElseZero(inside, at)));
  const Floats product = hn::Mul(hn::Load(kFloats, &corners.weight[from][point]), weight);
  hn::Store(hn::IfThenElse(hn::RebindMask(kIndices, inside), index, hn::Set(kIndices, -1)),
            kIndices, &corners.index[to][point]);
  hn::Store(hn::IfThenElseZero(inside, product), kFloats, &corners.weight[to][point]);
}

// Fills whole vectors, and gives the number of corners.
int FindCorners(const SampleJob& job, const float* grid, int64_t count, Corners& corners) {
  const int64_t padded = CeilDiv(count, kLanes) * kLanes;
  std::fill_n(corners.index[0].begin(), padded, 0);
  std::fill_n(corners.weight[0].begin(), padded, 1.0F);
  int found = 1;
  for (int axis = 0; axis < job.axes; ++axis) {
    std::array<float, kBlockPoints> coordinates;
    for (int64_t i = 0; i < count; ++i) coordinates[i] = grid[(i + 1) * job.axes - 1 - axis];
    std::fill(coordinates.begin() + count, coordinates.begin() + padded, 0.0F);
    const int32_t size = job.sizes[axis];
    for (int64_t i = 0; i < padded; i += kLanes) {
      const Floats at =
          InPixels(job, hn::LoadU(kFloats, &coordinates[i]), static_cast<float>(size));
      if (job.nearest) {
        Extend(corners, 0, 0, i, hn::Round(at), Splat(1), size);
        continue;
      }
      const Floats low = hn::Floor(at);
      const Floats fraction = hn::Sub(at, low);
      for (int corner = 0; corner < found; ++corner) {
        Extend(corners, corner, found + corner, i, hn::Add(low, Splat(1)), fraction, size);
        Extend(corners, corner, corner, i, low, hn::Sub(Splat(1), fraction), size);
      }
    }
    if (!job.nearest) found *= 2;
  }
  return found;
}

void SampleChannel(const float* pixels, const Corners& corners, int found, int64_t count,
                   float* out) {
  ForEachVector(count, [&](int64_t i, auto lanes) HWY_ATTR {
    Floats sum = Splat(0);
    for (int corner = 0; corner < found; ++corner) {
      const auto index = hn::Load(kIndices, &corners.index[corner][i]);
      const auto inside = hn::Gt(index, hn::Set(kIndices, -1));
      const Floats values = hn::MaskedGatherIndex(hn::RebindMask(kFloats, inside), kFloats, pixels,
                                                  hn::IfThenElseZero(inside, index));
      sum = hn::MulAdd(values, hn::Load(kFloats, &corners.weight[corner][i]), sum);
    }
    lanes.Store(sum, out + i);
  });
}

// Blocks are counted through all samples.
void SampleBlocks(const SampleJob& job, int64_t begin, int64_t end) {
  const int64_t blocks = CeilDiv(job.points, kBlockPoints);
  Corners corners;
  for (int64_t block = begin; block < end; ++block) {
    const int64_t sample = block / blocks;
    const int64_t first = block % blocks * kBlockPoints;
    const int64_t count = std::min(kBlockPoints, job.points - first);
    const int found =
        FindCorners(job, job.grid + (sample * job.points + first) * job.axes, count, corners);
    for (int64_t plane = sample * job.channels; plane < (sample + 1) * job.channels; ++plane) {
      SampleChannel(job.x + plane * job.pixels, corners, found, count,
                    job.out + plane * job.points + first);
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(SampleBlocks);

constexpr int64_t kWorkPerValue = 16;

Outside OutsideOf(const GridSampleAttrs& attrs) {
  if (attrs.padding_mode == "zeros") return Outside::kZeros;
  return attrs.padding_mode == "border" ? Outside::kBorder : Outside::kReflection;
}

absl::Status GridSample(const GridSampleAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[GridSampleAttrs::kX];
  const TensorView& out = args.outputs[GridSampleAttrs::kOut];
  SampleJob job = {.x = x.as<float>(),
                   .grid = args.inputs[GridSampleAttrs::kGrid].as<float>(),
                   .out = out.as<float>(),
                   .channels = x.dim(1),
                   .pixels = Product(x.shape.subspan(2)),
                   .points = Product(out.shape.subspan(2)),
                   .axes = x.rank() - 2,
                   .sizes = {},
                   .nearest = attrs.mode == "nearest",
                   .align_corners = attrs.align_corners,
                   .outside = OutsideOf(attrs)};
  if (job.pixels == 0 || job.pixels > std::numeric_limits<int32_t>::max()) {
    return Invalid("a channel of x must have 1 to 2^31 - 1 pixels, but has ", job.pixels);
  }
  for (int axis = 0; axis < job.axes; ++axis) {
    job.sizes[axis] = static_cast<int32_t>(x.dim(2 + axis));
  }
  const auto sample = HWY_DYNAMIC_POINTER(SampleBlocks);
  const int64_t block_work =
      kWorkPerValue * std::min(job.points, kBlockPoints) * (job.channels + job.axes);
  args.team.ParallelFor(x.dim(0) * CeilDiv(job.points, kBlockPoints), GrainFor(block_work),
                        [&](int64_t begin, int64_t end, int) { sample(job, begin, end); });
  return absl::OkStatus();
}

}  // namespace

void RegisterGridSampleKernels(KernelRegistry& registry) {
  registry.Add({.backend = Backend::kCpu, .dtype = DType::kFloat32}, GridSample);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
