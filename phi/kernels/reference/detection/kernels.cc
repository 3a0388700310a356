// The ops that make and decode boxes. The rest of the family is in nms.cc and roi.cc.

#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/detection/nms.h"
#include "proa/phi/kernels/reference/detection/roi.h"
#include "proa/phi/ops/detection/prior_sizes.h"
#include "proa/phi/ops/detection_ops.h"

namespace proa::phi::reference {
namespace {

// The boxes that are worth a thread.
constexpr int64_t kGrain = 1024;

template <typename T>
T Sigmoid(T x) {
  return 1 / (1 + std::exp(-x));
}

template <typename T>
absl::Status YoloBox(const YoloBoxAttrs& attrs, const KernelArgs& args) {
  using Attrs = YoloBoxAttrs;
  const TensorView& x = args.inputs[Attrs::kX];
  const int64_t anchors = std::ssize(attrs.anchors) / 2;
  const int64_t classes = attrs.class_num;
  const int64_t cells = x.dim(2) * x.dim(3);
  const auto decode = [&](int64_t at) {
    const int64_t image = at / cells / anchors;
    const int64_t anchor = at / cells % anchors;
    const int64_t cell = at % cells;
    const T* channels = x.as<T>() + (image * x.dim(1) * cells) + cell;
    const int64_t first = (attrs.iou_aware ? anchors : 0) + (anchor * (5 + classes));
    const auto entry = [&](int64_t index) { return channels[(first + index) * cells]; };
    T* box = args.outputs[Attrs::kBoxes].as<T>() + (4 * at);
    T* scores = args.outputs[Attrs::kScores].as<T>() + (classes * at);

    T confidence = Sigmoid(entry(4));
    if (attrs.iou_aware) {
      const T share = attrs.iou_aware_factor;
      confidence =
          std::pow(confidence, 1 - share) * std::pow(Sigmoid(channels[anchor * cells]), share);
    }
    if (confidence < attrs.conf_thresh) {
      std::fill_n(box, 4, 0);
      std::fill_n(scores, classes, 0);
      return;
    }
    for (int64_t i = 0; i < classes; ++i) scores[i] = confidence * Sigmoid(entry(5 + i));
    // Across, and then down; img_size has them the other way round.
    for (int axis = 0; axis < 2; ++axis) {
      const T extent = args.inputs[Attrs::kImgSize].ScalarAt((2 * image) + 1 - axis).as<T>();
      const T cell_size = extent / static_cast<T>(x.dim(3 - axis));
      const auto index = static_cast<T>(axis == 0 ? cell % x.dim(3) : cell / x.dim(3));
      const T half = 0.5;
      const T centre =
          (index + half + ((Sigmoid(entry(axis)) - half) * attrs.scale_x_y)) * cell_size;
      const T size = std::exp(entry(2 + axis)) *
                     static_cast<T>(attrs.anchors[(2 * anchor) + axis]) * cell_size /
                     static_cast<T>(attrs.downsample_ratio);
      box[axis] = centre - (size / 2);
      box[axis + 2] = centre + (size / 2);
      if (!attrs.clip_bbox) continue;
      box[axis] = std::fmax(box[axis], T{0});
      box[axis + 2] = std::fmin(box[axis + 2], extent - 1);
    }
  };
  args.team.ParallelFor(x.dim(0) * anchors * cells, kGrain, [&](int64_t begin, int64_t end, int) {
    for (int64_t at = begin; at < end; ++at) decode(at);
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status PriorBox(const PriorBoxAttrs& attrs, const KernelArgs& args) {
  using Attrs = PriorBoxAttrs;
  PROA_ASSIGN_OR_RETURN(const std::vector<PriorSize> sizes, PriorSizes(attrs));
  const int64_t rows = args.inputs[Attrs::kInput].dim(2);
  const int64_t columns = args.inputs[Attrs::kInput].dim(3);
  const auto height = static_cast<double>(args.inputs[Attrs::kImage].dim(2));
  const auto width = static_cast<double>(args.inputs[Attrs::kImage].dim(3));
  const bool even = attrs.step_w == 0 || attrs.step_h == 0;
  const double step_x = even ? width / static_cast<double>(columns) : attrs.step_w;
  const double step_y = even ? height / static_cast<double>(rows) : attrs.step_h;
  T* out = args.outputs[Attrs::kOut].as<T>();
  T* var = args.outputs[Attrs::kVar].as<T>();
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      const double x = (static_cast<double>(column) + attrs.offset) * step_x;
      const double y = (static_cast<double>(row) + attrs.offset) * step_y;
      for (const PriorSize& size : sizes) {
        for (const double edge :
             {(x - (size.width / 2)) / width, (y - (size.height / 2)) / height,
              (x + (size.width / 2)) / width, (y + (size.height / 2)) / height}) {
          *out++ = static_cast<T>(attrs.clip ? std::clamp(edge, 0.0, 1.0) : edge);
        }
        for (const double variance : attrs.variances) *var++ = static_cast<T>(variance);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterDetectionKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, YoloBox<T>);
    registry.Add(key, PriorBox<T>);
  });
  RegisterNmsKernels(registry);
  RegisterRoiKernels(registry);
}

}  // namespace proa::phi::reference
