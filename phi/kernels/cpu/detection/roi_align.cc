// roi_align, with a vector of channels at a time. In NCHW, the pixels under a box are first
// transposed, so that both layouts run the same loop.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/boxes/box_counts.h"
#include "proa/phi/kernels/boxes/roi_weights.h"
#include "proa/phi/kernels/cpu/detection/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"
#include "proa/phi/ops/detection_ops.h"
#include "proa/phi/ops/geometry/interval.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/detection/roi_align.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

#ifndef PROA_PHI_KERNELS_CPU_DETECTION_ROI_ALIGN_ONCE_
#define PROA_PHI_KERNELS_CPU_DETECTION_ROI_ALIGN_ONCE_
namespace proa::phi::cpu {
namespace {

using AxisWeights = boxes::AxisWeights<float>;

struct Roi {
  int64_t image = 0;
  AxisWeights down;
  AxisWeights across;
};

// Some channels of one box, from and to memory with channels last.
struct PoolJob {
  const Roi* roi;
  int64_t bins_down;
  int64_t bins_across;
  int64_t channels;
  const float* x;  // The pixel at (top, left).
  int64_t top;
  int64_t left;
  int64_t row_step;
  int64_t step;  // From one pixel of x to the next, and from one bin to the next.
  float* out;
};

}  // namespace
}  // namespace proa::phi::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

using Taps = absl::Span<const AxisWeights::Tap>;

// Calls add(pixel, weight) for each term of a bin.
template <typename Add>
HWY_INLINE void ForEachTap(const PoolJob& job, Taps rows, Taps columns, Add add) {
  for (const auto& row : rows) {
    const float* line = job.x + ((row.pixel - job.top) * job.row_step);
    for (const auto& column : columns) {
      add(line + ((column.pixel - job.left) * job.step), Splat(row.weight * column.weight));
    }
  }
}

HWY_INLINE void PoolBin(const PoolJob& job, Taps rows, Taps columns, float* out) {
  int64_t at = 0;
  // Four sums at once, so that the latency of one does not bound the loop.
  for (; at + (4 * kLanes) <= job.channels; at += 4 * kLanes) {
    Floats a = Splat(0);
    Floats b = a;
    Floats c = a;
    Floats d = a;
    ForEachTap(job, rows, columns, [&](const float* pixel, Floats weight) HWY_ATTR {
      a = hn::MulAdd(weight, hn::LoadU(kFloats, pixel + at), a);
      b = hn::MulAdd(weight, hn::LoadU(kFloats, pixel + at + kLanes), b);
      c = hn::MulAdd(weight, hn::LoadU(kFloats, pixel + at + (2 * kLanes)), c);
      d = hn::MulAdd(weight, hn::LoadU(kFloats, pixel + at + (3 * kLanes)), d);
    });
    hn::StoreU(a, kFloats, out + at);
    hn::StoreU(b, kFloats, out + at + kLanes);
    hn::StoreU(c, kFloats, out + at + (2 * kLanes));
    hn::StoreU(d, kFloats, out + at + (3 * kLanes));
  }
  ForEachVector(job.channels - at, [&](int64_t i, auto lanes) HWY_ATTR {
    Floats sum = Splat(0);
    ForEachTap(job, rows, columns, [&](const float* pixel, Floats weight) HWY_ATTR {
      sum = hn::MulAdd(weight, lanes.Load(pixel + at + i), sum);
    });
    lanes.Store(sum, out + at + i);
  });
}

void PoolBins(const PoolJob& job) {
  float* out = job.out;
  for (int64_t i = 0; i < job.bins_down; ++i) {
    for (int64_t j = 0; j < job.bins_across; ++j, out += job.step) {
      PoolBin(job, job.roi->down.of(i), job.roi->across.of(j), out);
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(PoolBins);

// The boxes whose weights are held at once. Finding them can fail, so one thread does it first.
constexpr int64_t kBatch = 64;
// The channels of one task's item. In NCHW fewer, to keep the transposed pixels in the cache.
constexpr int64_t kChannelsLast = 256;
constexpr int64_t kChannelsFirst = 32;
constexpr int64_t kTapsPerBin = 9;

// The pixels that any bin reads.
Interval Reach(const AxisWeights& weights) {
  if (weights.all().empty()) return {0, 0};
  const auto [low, high] = std::ranges::minmax(weights.all(), {}, &AxisWeights::Tap::pixel);
  return {low.pixel, high.pixel + 1};
}

class RoiAlign final : public BoundKernel {
 public:
  RoiAlign(const RoiAlignAttrs& attrs, const BindArgs& args)
      : attrs_(attrs),
        last_(attrs.data_format == "NHWC"),
        channels_(args.inputs[RoiAlignAttrs::kX].dim(last_ ? 3 : 1)),
        height_(args.inputs[RoiAlignAttrs::kX].dim(last_ ? 1 : 2)),
        width_(args.inputs[RoiAlignAttrs::kX].dim(last_ ? 2 : 3)),
        bins_(int64_t{attrs.pooled_height} * attrs.pooled_width),
        block_(std::min(channels_, last_ ? kChannelsLast : kChannelsFirst)),
        task_floats_(last_ ? 0 : ((height_ * width_) + bins_) * block_),
        tasks_(args.team.size()) {}

  size_t scratch_bytes() const override { return tasks_ * task_floats_ * sizeof(float); }

  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& out = args.outputs[RoiAlignAttrs::kOut];
    const int64_t count = out.dim(0);
    PROA_ASSIGN_OR_RETURN(
        const std::vector<int64_t> starts,
        boxes::BoxStarts(args.inputs.optional(RoiAlignAttrs::kBoxesNum), "boxes_num", count));
    if (height_ * width_ == 0) {
      std::fill_n(out.as<float>(), out.numel(), 0.0F);
      return absl::OkStatus();
    }
    std::vector<Roi> rois(std::min(count, kBatch));
    const int64_t blocks = CeilDiv(channels_, block_);
    for (int64_t first = 0; first < count; first += kBatch) {
      const int64_t batch = std::min(kBatch, count - first);
      for (int64_t i = 0; i < batch; ++i) {
        rois[i].image = std::ranges::upper_bound(starts, first + i) - starts.begin() - 1;
        const float* edges = args.inputs[RoiAlignAttrs::kBoxes].as<float>() + (4 * (first + i));
        if (const absl::Status status = Weigh(edges, rois[i]); !status.ok()) {
          return WithContext(status, absl::StrCat("box ", first + i));
        }
      }
      args.team.ParallelFor(batch * blocks, GrainFor(kTapsPerBin * bins_ * block_),
                            [&](int64_t begin, int64_t end, int task) {
                              for (int64_t item = begin; item < end; ++item) {
                                Pool(args, rois[item / blocks], first + (item / blocks),
                                     item % blocks * block_, task);
                              }
                            });
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Weigh(const float* edges, Roi& roi) const {
    PROA_RETURN_IF_ERROR(roi.across.Set(attrs_, edges[0], edges[2], attrs_.pooled_width, width_));
    return roi.down.Set(attrs_, edges[1], edges[3], attrs_.pooled_height, height_);
  }

  // One block of channels of one box.
  void Pool(const KernelArgs& args, const Roi& roi, int64_t box, int64_t channel, int task) const {
    const int64_t pixels = height_ * width_;
    const float* x = args.inputs[RoiAlignAttrs::kX].as<float>() + (roi.image * channels_ * pixels);
    float* out = args.outputs[RoiAlignAttrs::kOut].as<float>() + (box * channels_ * bins_);
    PoolJob job = {.roi = &roi,
                   .bins_down = attrs_.pooled_height,
                   .bins_across = attrs_.pooled_width,
                   .channels = std::min(block_, channels_ - channel),
                   .x = x + channel,
                   .top = 0,
                   .left = 0,
                   .row_step = width_ * channels_,
                   .step = channels_,
                   .out = out + channel};
    if (last_) return HWY_DYNAMIC_DISPATCH(PoolBins)(job);

    const Interval rows = Reach(roi.down);
    const Interval columns = Reach(roi.across);
    float* pooled = reinterpret_cast<float*>(args.scratch) + (task * task_floats_);
    float* patch = pooled + (bins_ * block_);
    job.x = patch;
    job.top = rows.begin;
    job.left = columns.begin;
    job.row_step = columns.size() * block_;
    job.step = block_;
    job.out = pooled;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      TransposeMatrix(x + (channel * pixels) + (row * width_) + columns.begin, pixels,
                      patch + ((row - rows.begin) * job.row_step), block_, columns.size(),
                      job.channels);
    }
    HWY_DYNAMIC_DISPATCH(PoolBins)(job);
    TransposeMatrix(pooled, block_, out + (channel * bins_), bins_, job.channels, bins_);
  }

  const RoiAlignAttrs& attrs_;
  bool last_;  // Whether channels are.
  int64_t channels_;
  int64_t height_;
  int64_t width_;
  int64_t bins_;
  int64_t block_;
  int64_t task_floats_;
  int64_t tasks_;
};

}  // namespace

void RegisterRoiAlignKernels(KernelRegistry& registry) {
  registry.Add(RoiAlignAttrs::Def(), {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                      .prepare = PrepareShaped<RoiAlign, RoiAlignAttrs>});
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
