// The ops that make and decode boxes. The rest of the family is in the files beside this.

#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/boxes/yolo_head.h"
#include "proa/phi/kernels/reference/detection/nms.h"
#include "proa/phi/kernels/reference/detection/proposals.h"
#include "proa/phi/kernels/reference/detection/roi.h"
#include "proa/phi/ops/detection/prior_sizes.h"
#include "proa/phi/ops/detection_ops.h"

namespace proa::phi::reference {
namespace {

// The boxes that are worth a thread.
constexpr int64_t kGrain = 1024;

template <typename T>
absl::Status YoloBox(const YoloBoxAttrs& attrs, const KernelArgs& args) {
  const boxes::YoloHead<T> head(attrs, args);
  args.team.ParallelFor(head.size(), kGrain, [&](int64_t begin, int64_t end, int) {
    for (int64_t row = begin; row < end; ++row) {
      const std::optional<T> confidence = head.Decode(row);
      const T* logits = head.ClassLogits(row);
      T* scores = head.Scores(row);
      for (int64_t i = 0; i < attrs.class_num; ++i) {
        scores[i] = confidence ? *confidence * head.Sigmoid(logits[i * head.cells()]) : 0;
      }
    }
  });
  return absl::OkStatus();
}

template <typename T>
absl::Status AnchorGenerator(const AnchorGeneratorAttrs& attrs, const KernelArgs& args) {
  using Attrs = AnchorGeneratorAttrs;
  const TensorView& input = args.inputs[Attrs::kInput];
  const auto across = static_cast<T>(attrs.stride[0]);
  const auto down = static_cast<T>(attrs.stride[1]);
  T* out = args.outputs[Attrs::kAnchors].as<T>();
  T* var = args.outputs[Attrs::kVariancesOut].as<T>();
  for (int64_t row = 0; row < input.dim(2); ++row) {
    for (int64_t column = 0; column < input.dim(3); ++column) {
      const T x = (static_cast<T>(column) * across) + (attrs.offset * (across - 1));
      const T y = (static_cast<T>(row) * down) + (attrs.offset * (down - 1));
      for (const double ratio : attrs.aspect_ratios) {
        // A box of whole pixels with about a cell's area, which each size then scales.
        const T width = std::round(std::sqrt(across * down / static_cast<T>(ratio)));
        const T height = std::round(width * static_cast<T>(ratio));
        for (const double size : attrs.anchor_sizes) {
          const T half_x = ((static_cast<T>(size) / across * width) - 1) / 2;
          const T half_y = ((static_cast<T>(size) / down * height) - 1) / 2;
          for (const T edge : {x - half_x, y - half_y, x + half_x, y + half_y}) *out++ = edge;
          for (const double variance : attrs.variances) *var++ = static_cast<T>(variance);
        }
      }
    }
  }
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
    registry.Add(key, AnchorGenerator<T>);
  });
  RegisterNmsKernels(registry);
  RegisterProposalKernels(registry);
  RegisterRoiKernels(registry);
}

}  // namespace proa::phi::reference
