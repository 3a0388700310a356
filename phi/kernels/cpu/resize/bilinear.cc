// bilinear_interp, in either layout. An input row is resized along its width once, and then serves
// every output row that lies next to it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/resize/register.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/ops/geometry/resize.h"
#include "proa/phi/ops/resize_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/resize/bilinear.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

#ifndef PROA_PHI_KERNELS_CPU_RESIZE_BILINEAR_ONCE_
#define PROA_PHI_KERNELS_CPU_RESIZE_BILINEAR_ONCE_
namespace proa::phi::cpu {
namespace {

// The two rows or columns that one output row or column blends.
struct Blend {
  int64_t low;
  int64_t high;
  float low_weight;
  float high_weight;
};

// The same for each float of an output row, laid out for gathering, and padded to whole vectors.
struct GatherTable {
  int32_t* low = nullptr;
  int32_t* high = nullptr;
  float* low_weight = nullptr;
  float* high_weight = nullptr;
};

// Images of [height, width, depth]. A channels-first tensor has one, of depth 1, for each channel.
struct ResizeJob {
  const float* x;
  float* out;
  InterpolatedAxis height;
  InterpolatedAxis width;
  int64_t depth;
  const Blend* rows;
  const Blend* columns;
  GatherTable table;  // Null if each pixel is blended as vectors of its channels.
};

}  // namespace
}  // namespace proa::phi::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE void Mix(const float* low, const float* high, const Blend& blend, int64_t count,
                    float* out) {
  const Floats low_weight = Splat(blend.low_weight);
  const Floats high_weight = Splat(blend.high_weight);
  ForEachVector(count, [=](int64_t i, auto lanes) HWY_ATTR {
    const Floats first = hn::Mul(lanes.Load(low + i), low_weight);
    lanes.Store(hn::MulAdd(lanes.Load(high + i), high_weight, first), out + i);
  });
}

// `out` has room for whole vectors.
void ResizeWidth(const ResizeJob& job, const float* row, float* out) {
  const int64_t width = job.width.output;
  const int64_t depth = job.depth;
  const GatherTable table = job.table;
  if (table.low == nullptr) {
    for (int64_t i = 0; i < width; ++i) {
      const Blend& blend = job.columns[i];
      Mix(row + blend.low * depth, row + blend.high * depth, blend, depth, out + i * depth);
    }
    return;
  }
  constexpr hn::RebindToSigned<FloatTag> kInts;
  for (int64_t i = 0; i < width * depth; i += kLanes) {
    const Floats low = hn::GatherIndex(kFloats, row, hn::LoadU(kInts, table.low + i));
    const Floats high = hn::GatherIndex(kFloats, row, hn::LoadU(kInts, table.high + i));
    const Floats first = hn::Mul(low, hn::LoadU(kFloats, table.low_weight + i));
    hn::StoreU(hn::MulAdd(high, hn::LoadU(kFloats, table.high_weight + i), first), kFloats,
               out + i);
  }
}

// Output rows are counted through all images. Each of `buffers` holds an input row once resized.
void ResizeBilinearRows(const ResizeJob& job, int64_t begin, int64_t end,
                        std::array<float*, 2> buffers) {
  const int64_t length = job.width.output * job.depth;
  std::array<int64_t, 2> held = {-1, -1};
  const auto hold = [&](int buffer, int64_t source) HWY_ATTR {
    if (std::exchange(held[buffer], source) == source) return;
    ResizeWidth(job, job.x + source * job.width.input * job.depth, buffers[buffer]);
  };
  int64_t top = begin / job.height.output * job.height.input;
  int64_t y = begin % job.height.output;
  for (int64_t row = begin; row < end; ++row) {
    const Blend& blend = job.rows[y];
    if (held[0] != top + blend.low && held[1] == top + blend.low) {
      std::swap(held[0], held[1]);
      std::swap(buffers[0], buffers[1]);
    }
    hold(0, top + blend.low);
    const int second = blend.high == blend.low ? 0 : 1;
    hold(second, top + blend.high);
    Mix(buffers[0], buffers[second], blend, length, job.out + row * length);
    if (++y == job.height.output) {
      y = 0;
      top += job.height.input;
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(ResizeBilinearRows);

// The floats of the widest vector, which is also a cache line.
constexpr int64_t kMostLanes = 16;
// A pixel with fewer channels would leave most of a vector idle.
constexpr int64_t kLeastUngatheredDepth = 6;
constexpr int64_t kWorkPerElement = 4;

void FillBlends(const InterpolatedAxis& axis, Blend* blends) {
  for (int64_t i = 0; i < axis.output; ++i) {
    const auto [low, high] = axis.LinearTaps<float>(i);
    blends[i] = {low.source, high.source, static_cast<float>(low.weight),
                 static_cast<float>(high.weight)};
  }
}

class BoundBilinear final : public BoundKernel {
 public:
  BoundBilinear(const BilinearInterpAttrs& attrs, const BindArgs& args) {
    const TensorView& x = args.inputs[BilinearInterpAttrs::kX];
    const TensorView& out = args.outputs[BilinearInterpAttrs::kOutput];
    const bool last = attrs.data_format.ends_with('C');
    const bool scaled = !args.inputs.has(BilinearInterpAttrs::kSizeTensor) && !attrs.scale.empty();
    const auto axis = [&](int i) {
      const int place = (last ? 1 : 2) + i;
      return InterpolatedAxis::Of(x.dim(place), out.dim(place), scaled ? attrs.scale[i] : 0,
                                  attrs.align_corners, attrs.align_mode == 0);
    };
    height_ = axis(0);
    width_ = axis(1);
    images_ = last ? x.dim(0) : x.dim(0) * x.dim(1);
    depth_ = last ? x.dim(3) : 1;
    if (out.numel() == 0) return;
    padded_row_ = CeilDiv(width_.output * depth_, kMostLanes) * kMostLanes;
    gathers_ = depth_ < kLeastUngatheredDepth &&
               width_.input * depth_ <= std::numeric_limits<int32_t>::max();
    scratch_rows_ = 2 * args.team.size() + (gathers_ ? 4 : 0);
  }

  // Two rows for each task, the gather table's four, and the blends.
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
    const ResizeJob job = {
        args.inputs[BilinearInterpAttrs::kX].as<float>(),
        args.outputs[BilinearInterpAttrs::kOutput].as<float>(),
        height_,
        width_,
        depth_,
        rows,
        columns,
        gathers_ ? TableOf(columns, floats + (scratch_rows_ - 4) * padded_row_) : GatherTable()};
    const auto resize = HWY_DYNAMIC_POINTER(ResizeBilinearRows);
    args.team.ParallelFor(images_ * height_.output, GrainFor(kWorkPerElement * padded_row_),
                          [&](int64_t begin, int64_t end, int task) {
                            float* own = floats + 2 * padded_row_ * task;
                            resize(job, begin, end, {own, own + padded_row_});
                          });
    return absl::OkStatus();
  }

 private:
  GatherTable TableOf(const Blend* columns, float* space) const {
    const GatherTable table = {reinterpret_cast<int32_t*>(space),
                               reinterpret_cast<int32_t*>(space + padded_row_),
                               space + 2 * padded_row_, space + 3 * padded_row_};
    // The padding repeats the last pixel.
    for (int64_t i = 0, column = 0; i < padded_row_; ++column) {
      const Blend& blend = columns[std::min(column, width_.output - 1)];
      for (int64_t channel = 0; channel < depth_ && i < padded_row_; ++channel, ++i) {
        table.low[i] = static_cast<int32_t>(blend.low * depth_ + channel);
        table.high[i] = static_cast<int32_t>(blend.high * depth_ + channel);
        table.low_weight[i] = blend.low_weight;
        table.high_weight[i] = blend.high_weight;
      }
    }
    return table;
  }

  InterpolatedAxis height_;
  InterpolatedAxis width_;
  int64_t images_ = 0;
  int64_t depth_ = 0;
  int64_t padded_row_ = 0;
  int64_t scratch_rows_ = 0;
  bool gathers_ = false;
};

}  // namespace

void RegisterBilinearKernels(KernelRegistry& registry) {
  registry.Add(BilinearInterpAttrs::Def(),
               {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                .prepare = PrepareShaped<BoundBilinear, BilinearInterpAttrs>});
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
