// Threads divide the channels of one box at a time, so that gradients add up in one order.

#include "proa/phi/kernels/reference/detection/roi.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/boxes/box_counts.h"
#include "proa/phi/kernels/boxes/roi_weights.h"
#include "proa/phi/ops/detection_ops.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::reference {
namespace {

using boxes::AxisWeights;
using boxes::BoxStarts;
using boxes::CheckFinite;

// The bins that are worth a thread.
constexpr int64_t kGrain = 1024;

// Calls visit(box, image) for each box in turn, until one fails.
absl::Status ForEachBox(const TensorView* counts, int64_t count,
                        absl::FunctionRef<absl::Status(int64_t, int64_t)> visit) {
  PROA_ASSIGN_OR_RETURN(const std::vector<int64_t> starts, BoxStarts(counts, "boxes_num", count));
  for (int64_t image = 0; image + 1 < std::ssize(starts); ++image) {
    for (int64_t box = starts[image]; box < starts[image + 1]; ++box) {
      if (const absl::Status status = visit(box, image); !status.ok()) {
        return WithContext(status, absl::StrCat("box ", box));
      }
    }
  }
  return absl::OkStatus();
}

// Calls visit(start of the plane in `x`, start of the plane in `pooled`) for each channel of a box.
void ForEachChannel(const TensorView& x, int64_t image, const TensorView& pooled, int64_t box,
                    Team& team, absl::FunctionRef<void(int64_t, int64_t)> visit) {
  const int64_t channels = x.dim(1);
  const int64_t bins = pooled.dim(2) * pooled.dim(3);
  team.ParallelFor(channels, kGrain / bins, [&](int64_t begin, int64_t end, int) {
    for (int64_t channel = begin; channel < end; ++channel) {
      visit(((image * channels) + channel) * x.dim(2) * x.dim(3),
            ((box * channels) + channel) * bins);
    }
  });
}

// Calls link(element of x, element of pooled, weight) for each term of roi_align's sums. The
// elements are counted as in NCHW.
template <typename T, typename Attrs, typename Link>
absl::Status ForEachTerm(const Attrs& attrs, const KernelArgs& args, const TensorView& x,
                         const TensorView& pooled, Link link) {
  const int64_t width = x.dim(3);
  AxisWeights<T> down;
  AxisWeights<T> across;
  const auto visit = [&](int64_t box, int64_t image) -> absl::Status {
    if (x.numel() == 0) return absl::OkStatus();
    const T* edges = args.inputs[Attrs::kBoxes].template as<T>() + (4 * box);
    PROA_RETURN_IF_ERROR(across.Set(attrs, edges[0], edges[2], attrs.pooled_width, width));
    PROA_RETURN_IF_ERROR(down.Set(attrs, edges[1], edges[3], attrs.pooled_height, x.dim(2)));
    ForEachChannel(x, image, pooled, box, args.team, [&](int64_t plane, int64_t bin) {
      for (int64_t i = 0; i < attrs.pooled_height; ++i) {
        for (int64_t j = 0; j < attrs.pooled_width; ++j, ++bin) {
          for (const auto& row : down.of(i)) {
            for (const auto& column : across.of(j)) {
              link(plane + (row.pixel * width) + column.pixel, bin, row.weight * column.weight);
            }
          }
        }
      }
    });
    return absl::OkStatus();
  };
  return ForEachBox(args.inputs.optional(Attrs::kBoxesNum), pooled.dim(0), visit);
}

// The element of an NHWC tensor that would have this index in NCHW.
template <typename T>
T& WithChannelsLast(const TensorView& x, int64_t index) {
  const int64_t pixels = x.dim(1) * x.dim(2);
  const int64_t channels = x.dim(3);
  const int64_t plane = index / pixels;
  return x
      .as<T>()[(((plane / channels * pixels) + (index % pixels)) * channels) + (plane % channels)];
}

template <typename T>
absl::Status RoiAlign(const RoiAlignAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[RoiAlignAttrs::kX];
  const TensorView& out = args.outputs[RoiAlignAttrs::kOut];
  std::fill_n(out.as<T>(), out.numel(), 0);
  if (attrs.data_format == "NHWC") {
    const Shape x_shape = {x.dim(0), x.dim(3), x.dim(1), x.dim(2)};
    const Shape out_shape = {out.dim(0), out.dim(3), out.dim(1), out.dim(2)};
    return ForEachTerm<T>(attrs, args, {.shape = x_shape}, {.shape = out_shape},
                          [&](int64_t pixel, int64_t bin, T weight) {
                            WithChannelsLast<T>(out, bin) += weight * WithChannelsLast<T>(x, pixel);
                          });
  }
  return ForEachTerm<T>(attrs, args, x, out,
                        [from = x.as<T>(), to = out.as<T>()](int64_t pixel, int64_t bin, T weight) {
                          to[bin] += weight * from[pixel];
                        });
}

template <typename T>
absl::Status RoiAlignGrad(const RoiAlignGradAttrs& attrs, const KernelArgs& args) {
  const TensorView& grad = args.inputs[RoiAlignGradAttrs::kOutGrad];
  const TensorView& x = args.outputs[RoiAlignGradAttrs::kXGrad];
  std::fill_n(x.as<T>(), x.numel(), 0);
  return ForEachTerm<T>(
      attrs, args, x, grad,
      [from = grad.as<T>(), to = x.as<T>()](int64_t pixel, int64_t bin, T weight) {
        to[pixel] += weight * from[bin];
      });
}

// The pixels of each of roi_pool's bins along one axis. Neighbours may share one.
template <typename T>
absl::StatusOr<std::vector<Interval>> PoolBins(T from, T to, int64_t bins, int64_t pixels) {
  from = std::round(from);
  to = std::round(to);
  PROA_RETURN_IF_ERROR(CheckFinite(from, to));
  const T bin_size = std::max<T>(to - from + 1, 1) / static_cast<T>(bins);
  const auto within = [&](T edge) {
    return static_cast<int64_t>(std::clamp<double>(from + edge, 0, static_cast<double>(pixels)));
  };
  std::vector<Interval> intervals;
  for (int64_t bin = 0; bin < bins; ++bin) {
    intervals.push_back({within(std::floor(static_cast<T>(bin) * bin_size)),
                         within(std::ceil(static_cast<T>(bin + 1) * bin_size))});
  }
  return intervals;
}

// Where the first of the greatest elements is, or a NaN; -1 if there are none.
template <typename T>
int64_t FindGreatest(const T* plane, int64_t width, Interval rows, Interval columns) {
  int64_t best = -1;
  if (columns.size() == 0) return best;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    for (int64_t at = (row * width) + columns.begin; at < (row * width) + columns.end; ++at) {
      if (best < 0 || plane[at] > plane[best] || std::isnan(plane[at])) best = at;
    }
  }
  return best;
}

template <typename T>
absl::Status RoiPool(const RoiPoolAttrs& attrs, const KernelArgs& args) {
  using Attrs = RoiPoolAttrs;
  const TensorView& x = args.inputs[Attrs::kX];
  const TensorView& out = args.outputs[Attrs::kOut];
  auto* arg_max = args.outputs[Attrs::kArgMax].as<int64_t>();
  const T scale = attrs.spatial_scale;
  const auto visit = [&](int64_t box, int64_t image) -> absl::Status {
    const T* edges = args.inputs[Attrs::kBoxes].as<T>() + (4 * box);
    PROA_ASSIGN_OR_RETURN(const std::vector<Interval> across,
                          PoolBins(edges[0] * scale, edges[2] * scale, out.dim(3), x.dim(3)));
    PROA_ASSIGN_OR_RETURN(const std::vector<Interval> down,
                          PoolBins(edges[1] * scale, edges[3] * scale, out.dim(2), x.dim(2)));
    ForEachChannel(x, image, out, box, args.team, [&](int64_t start, int64_t bin) {
      const T* plane = x.as<T>() + start;
      for (const Interval rows : down) {
        for (const Interval columns : across) {
          const int64_t best = FindGreatest(plane, x.dim(3), rows, columns);
          if (arg_max != nullptr) arg_max[bin] = best;
          out.as<T>()[bin++] = best < 0 ? 0 : plane[best];
        }
      }
    });
    return absl::OkStatus();
  };
  return ForEachBox(args.inputs.optional(Attrs::kBoxesNum), out.dim(0), visit);
}

template <typename T>
absl::Status RoiPoolGrad(const RoiPoolGradAttrs& attrs, const KernelArgs& args) {
  using Attrs = RoiPoolGradAttrs;
  const TensorView& grad = args.inputs[Attrs::kOutGrad];
  const TensorView& x = args.outputs[Attrs::kXGrad];
  const auto* arg_max = args.inputs[Attrs::kArgMax].as<int64_t>();
  const int64_t pixels = x.dim(2) * x.dim(3);
  const int64_t bins = grad.dim(2) * grad.dim(3);
  const int64_t count = grad.numel();
  for (int64_t i = 0; i < count; ++i) {
    if (arg_max[i] >= -1 && arg_max[i] < pixels) continue;
    return Invalid("arg_max ", arg_max[i], " (element ", i, ") is out of range for ", pixels,
                   " pixels");
  }
  std::fill_n(x.as<T>(), x.numel(), 0);
  if (count == 0) return absl::OkStatus();
  const auto visit = [&](int64_t box, int64_t image) {
    ForEachChannel(x, image, grad, box, args.team, [&](int64_t plane, int64_t first) {
      for (int64_t bin = first; bin < first + bins; ++bin) {
        if (arg_max[bin] >= 0) x.as<T>()[plane + arg_max[bin]] += grad.as<T>()[bin];
      }
    });
    return absl::OkStatus();
  };
  return ForEachBox(args.inputs.optional(Attrs::kBoxesNum), grad.dim(0), visit);
}

}  // namespace

void RegisterRoiKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, RoiAlign<T>);
    registry.Add(key, RoiAlignGrad<T>);
    registry.Add(key, RoiPool<T>);
    registry.Add(key, RoiPoolGrad<T>);
  });
}

}  // namespace proa::phi::reference
