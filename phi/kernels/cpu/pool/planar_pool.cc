#include "proa/phi/kernels/cpu/pool/planar_pool.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "proa/phi/kernels/cpu/parallel/grain.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/pool/planar_pool.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

#ifndef PROA_PHI_KERNELS_CPU_POOL_PLANAR_POOL_ONCE_
#define PROA_PHI_KERNELS_CPU_POOL_PLANAR_POOL_ONCE_
namespace proa::phi::cpu {
namespace {

// Whether a vector can hold neighbouring windows. The padding then lies on both sides of the row.
bool SlidesInVectors(const PoolGeometry& pool) {
  const WindowAxis& width = pool.width;
  return !pool.uneven && width.stride <= 2 &&
         std::max(width.pad_begin, width.overhang()) <= width.input;
}

struct PlanarJob {
  const PoolGeometry& pool;
  const float* x;
  float* out;
  const float* divisors;  // Of each column of an average.
  int64_t row_floats;
};

}  // namespace
}  // namespace proa::phi::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

template <bool kMax>
constexpr float kStart = kMax ? std::numeric_limits<float>::lowest() : 0;

template <bool kMax>
HWY_INLINE Floats Combine(Floats a, Floats b) {
  return kMax ? Maximum(a, b) : hn::Add(a, b);
}

// `row` starts at its padding.
template <bool kMax>
HWY_INLINE void Slide(const WindowAxis& width, const float* row, float* out) {
  ForEachVector(width.output, [&](int64_t x, auto lanes) HWY_ATTR {
    Floats result = Splat(kStart<kMax>);
    const float* first = row + x * width.stride;
    for (const float* tap = first; tap < first + width.size; ++tap) {
      const Floats low = hn::LoadU(kFloats, tap);
      result = Combine<kMax>(
          result,
          width.stride == 1 ? low : hn::ConcatEven(kFloats, hn::LoadU(kFloats, tap + kLanes), low));
    }
    lanes.Store(result, out + x);
  });
}

template <bool kMax>
HWY_INLINE void PoolEachWindow(const PoolGeometry& pool, const float* row, float* out) {
  for (int64_t x = 0; x < pool.width.output; ++x) {
    const Interval window = pool.Window(pool.width, x);
    double result = kStart<kMax>;
    for (int64_t i = window.begin; i < window.end; ++i) {
      if (!kMax) result += row[i];
      if (kMax && (row[i] > result || std::isnan(row[i]))) result = row[i];
    }
    out[x] = static_cast<float>(result);
  }
}

template <bool kMax>
void PoolLinesBy(const PlanarJob& job, int64_t begin, int64_t end, float* buffer) {
  const PoolGeometry& pool = job.pool;
  const int64_t width = pool.width.input;
  const bool slides = SlidesInVectors(pool);
  std::fill_n(buffer, job.row_floats, kStart<kMax>);
  float* row = buffer + (slides ? pool.width.pad_begin : 0);
  int64_t plane = begin / pool.height.output;
  int64_t y = begin % pool.height.output;
  for (int64_t line = begin; line < end; ++line) {
    const Interval rows = pool.Window(pool.height, y);
    const float* image = job.x + plane * pool.height.input * width;
    ForEachVector(width, [&](int64_t x, auto lanes) HWY_ATTR {
      const Floats start = Splat(kStart<kMax>);
      Floats result = start;
      for (int64_t i = rows.begin; i < rows.end; ++i)
        result = Combine<kMax>(result, lanes.LoadOr(start, image + i * width + x));
      hn::StoreU(result, kFloats, row + x);
    });
    float* out = job.out + line * pool.width.output;
    slides ? Slide<kMax>(pool.width, buffer, out) : PoolEachWindow<kMax>(pool, row, out);
    if constexpr (!kMax) {
      const Floats height = Splat(static_cast<float>(pool.Divisor(pool.height, y)));
      ForEachVector(pool.width.output, [&](int64_t x, auto lanes) HWY_ATTR {
        const Floats divisor = hn::Mul(height, lanes.Load(job.divisors + x));
        lanes.Store(hn::Div(lanes.Load(out + x), divisor), out + x);
      });
    }
    if (++y == pool.height.output) {
      y = 0;
      ++plane;
    }
  }
}

// Lines are counted through all planes.
void PoolLines(const PlanarJob& job, int64_t begin, int64_t end, float* buffer) {
  (job.pool.max ? PoolLinesBy<true> : PoolLinesBy<false>)(job, begin, end, buffer);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(PoolLines);

constexpr int64_t kMostLanes = 16;
constexpr int64_t kWorkPerLine = 128;

}  // namespace

PlanarPool::PlanarPool(const PoolGeometry& pool, int threads)
    : pool_(pool),
      threads_(threads),
      row_floats_((CeilDiv((SlidesInVectors(pool) ? 3 : 1) * pool.width.input, kMostLanes) + 2) *
                  kMostLanes) {}

size_t PlanarPool::scratch_bytes() const {
  return (threads_ * row_floats_ + pool_.width.output) * sizeof(float);
}

absl::Status PlanarPool::Run(const KernelArgs& args) const {
  auto* rows = reinterpret_cast<float*>(args.scratch);
  float* divisors = rows + threads_ * row_floats_;
  for (int64_t x = 0; x < pool_.width.output && !pool_.max; ++x)
    divisors[x] = static_cast<float>(pool_.Divisor(pool_.width, x));
  const PlanarJob job{pool_, args.inputs[0].as<float>(), args.outputs[0].as<float>(), divisors,
                      row_floats_};
  const int64_t lines = pool_.batch * pool_.channels * pool_.height.output;
  const auto pool_lines = HWY_DYNAMIC_POINTER(PoolLines);
  args.team.ParallelFor(lines, GrainFor(kWorkPerLine + 2 * args.inputs[0].numel() / lines),
                        [&](int64_t begin, int64_t end, int task) {
                          pool_lines(job, begin, end, rows + task * row_floats_);
                        });
  return absl::OkStatus();
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
