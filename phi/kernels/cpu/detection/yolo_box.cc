// yolo_box. Nearly all of its work is the scores of the classes, which are transposed into place a
// tile of boxes at a time and then finished there.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "proa/phi/kernels/boxes/yolo_head.h"
#include "proa/phi/kernels/cpu/detection/register.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"
#include "proa/phi/ops/detection_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/detection/yolo_box.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

void FinishScores(float confidence, int64_t count, float* scores) {
  ForEachVector(count, [&](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(hn::Mul(Splat(confidence), Sigmoid(lanes.Load(scores + i))), scores + i);
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(FinishScores);

// A cache line of each class's logits. Most tiles of a picture hold no object, and are not read.
constexpr int64_t kTile = 16;
constexpr int64_t kWorkPerScore = 4;

absl::Status YoloBox(const YoloBoxAttrs& attrs, const KernelArgs& args) {
  const boxes::YoloHead<float> head(attrs, args);
  const int64_t classes = attrs.class_num;
  const auto finish = HWY_DYNAMIC_POINTER(FinishScores);
  const auto decode_tile = [&](int64_t first, int64_t count) {
    std::array<std::optional<float>, kTile> confidences;
    bool any = false;
    for (int64_t i = 0; i < count; ++i) {
      confidences[i] = head.Decode(first + i);
      any |= confidences[i].has_value();
    }
    if (any) {
      TransposeMatrix(head.ClassLogits(first), head.cells(), head.Scores(first), classes, count,
                      classes);
    }
    for (int64_t i = 0; i < count; ++i) {
      if (const std::optional<float> confidence = confidences[i]) {
        finish(*confidence, classes, head.Scores(first + i));
      } else {
        std::fill_n(head.Scores(first + i), classes, 0.0F);
      }
    }
  };
  args.team.ParallelFor(
      head.size(), GrainFor(kWorkPerScore * classes), [&](int64_t row, int64_t end, int) {
        while (row < end) {
          const int64_t count = std::min({kTile, end - row, head.cells() - (row % head.cells())});
          decode_tile(row, count);
          row += count;
        }
      });
  return absl::OkStatus();
}

}  // namespace

void RegisterYoloBoxKernels(KernelRegistry& registry) {
  registry.Add({.backend = Backend::kCpu, .dtype = DType::kFloat32}, YoloBox);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
