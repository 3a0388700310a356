#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/detection/best_first.h"
#include "proa/phi/kernels/cpu/detection/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/detection_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Boxes that start within `field` of the origin, of which a few are inside out.
Tensor RandomBoxes(Shape shape, uint32_t seed, double field, float largest) {
  shape.push_back(4);
  Tensor boxes = Random(shape, seed, 0, field);
  const Tensor sizes = Random(shape, seed + 1, -0.05, 1);
  for (int64_t i = 0; i < boxes.numel(); ++i) {
    if (i % 4 >= 2)
      boxes.data<float>()[i] = boxes.data<float>()[i - 2] + (largest * sizes.data<float>()[i]);
  }
  return boxes;
}

// From -0.25 to 1. With `ties` they are eighths, and some are not finite.
Tensor RandomScores(const Shape& shape, uint32_t seed, bool ties) {
  Tensor scores = Random(shape, seed, -0.25, 1);
  for (int64_t i = 0; ties && i < scores.numel(); ++i) {
    float& score = scores.data<float>()[i];
    score = i % 97 == 5 ? kNan : i % 101 == 7 ? -kInf : std::round(score * 8) / 8;
  }
  return scores;
}

class DetectionTest : public ::testing::Test {
 protected:
  template <typename T>
  T Any(std::initializer_list<T> choices) {
    return choices.begin()[bits_() % choices.size()];
  }
  bool Either() { return Any({false, true}); }

  const KernelChecker check{[](KernelRegistry& registry) {
    RegisterRoiAlignKernels(registry);
    RegisterSuppressionKernels(registry);
    RegisterYoloBoxKernels(registry);
  }};

 private:
  std::mt19937 bits_{1};
};

TEST_F(DetectionTest, BestFirstGivesAllInOrder) {
  using Detection = BestFirst::Detection;
  Team team(3);
  for (const int64_t count : {0, 63, 150'001}) {
    for (const bool ties : {false, true}) {
      const std::optional<float> threshold = ties ? std::nullopt : std::optional(0.5F);
      const Tensor tensor = RandomScores({count}, 1, ties);
      const absl::Span<const float> scores = tensor.values<float>();
      BestFirst ranking(
          scores, threshold,
          [&](int64_t place) { return Detection{scores[place], 0, static_cast<int32_t>(place)}; },
          team);
      std::vector<Detection> given;
      while (const std::optional<Detection> next = ranking.Next()) given.push_back(*next);
      const auto out_of_order = [](const auto& a, const auto& b) { return !boxes::Better()(a, b); };
      EXPECT_TRUE(std::ranges::adjacent_find(given, out_of_order) == given.end());
      EXPECT_EQ(std::ssize(given), std::ranges::count_if(scores, [&](float score) {
                  return ties ? !std::isnan(score) : score > 0.5F;
                }));
    }
  }
}

TEST_F(DetectionTest, Nms) {
  for (const int64_t count : {0, 1, 17, 200}) {
    const Tensor boxes = RandomBoxes({count}, count, 20, 15);
    if (count > 9) boxes.data<float>()[9] = kNan;
    for (const float threshold : {-1.0F, 0.0F, 0.4F}) check(NmsAttrs{threshold}, {boxes});
  }
}

TEST_F(DetectionTest, MulticlassAndMatrixNms) {
  for (uint32_t seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    const int64_t count = Any({0, 1, 33, 150});
    const int64_t classes = Any({1, 3, 7});
    const float threshold = Any({-1.0F, 0.0F, 0.5F});
    const int32_t offers = Any({-1, 0, 5, 40, 40});
    const int32_t kept = Any({-1, 0, 1, 10, 10, 100, 100});
    const int32_t background = Any({-1, 0, 2});
    const std::vector<TestOperand> shared = {RandomBoxes({2, count}, seed, 20, 15),
                                             RandomScores({2, classes, count}, seed, Either())};
    const MulticlassNms3Attrs attrs{threshold,         offers,    kept, Any({0.1F, 0.7F}), Either(),
                                    Any({1.0F, 0.9F}), background};
    check(attrs, shared, {.tolerance = 0});
    check(
        attrs,
        {RandomBoxes({count, classes}, seed, 20, 15),
         RandomScores({count, classes}, seed, Either()), I64({count / 3, 0, count - (count / 3)})},
        {.tolerance = 0});
    check(MatrixNmsAttrs{threshold, offers, kept, Any({-1.0F, 0.0F, 0.3F}), Either(), 2, background,
                         Either()},
          shared, {.tolerance = 0});
  }
}

TEST_F(DetectionTest, NmsOfPolygons) {
  check(MulticlassNms3Attrs{0.1F, 40, 20, 0.3F, false, 1, -1},
        {Random({2, 60, 8}, 1), Random({2, 3, 60}, 2, 0, 1)}, {.tolerance = 0});
}

TEST_F(DetectionTest, NmsThatNeverHasEnough) {
  check(MulticlassNms3Attrs{0, -1, 500, 0.1F, true, 1, -1},
        {RandomBoxes({1, 1500}, 1, 5, 30), Random({1, 4, 1500}, 2, 0, 1)}, {.tolerance = 0});
}

TEST_F(DetectionTest, MatrixNmsOfNegativeScores) {
  check(MatrixNmsAttrs{-9, -1, 5, -9, false, 2, -1},
        {RandomBoxes({1, 60}, 1, 5, 30), Random({1, 2, 60}, 2, -1, -0.5)}, {.tolerance = 0});
}

TEST_F(DetectionTest, GenerateProposals) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const int64_t anchors = Any({1, 3});
    const int64_t height = Any({0, 1, 9, 20});
    const int64_t count = anchors * height * 11;
    std::vector<TestOperand> inputs = {
        RandomScores({2, anchors, height, 11}, seed, Either()),
        Random({2, 4 * anchors, height, 11}, seed), Random({2, 2}, seed, 30, 60),
        RandomBoxes({count}, seed, 50, 30), Random({count, 4}, seed, 0, 1)};
    const GenerateProposalsAttrs attrs{Any({0, 20, 600}),       Any({0, 7, 100}),
                                       Any({0.0F, 0.3F, 0.7F}), Any({0.0F, 8.0F}),
                                       Any({1.0F, 0.9F}),       Either()};
    check(attrs, inputs, {.tolerance = 0});
    inputs[2] = F32({40, 50, 0.5F, 30, 60, 2}, Shape{2, 3});
    check(LegacyGenerateProposalsAttrs{attrs.pre_nms_top_n, attrs.post_nms_top_n, attrs.nms_thresh,
                                       attrs.min_size, attrs.eta},
          inputs, {.tolerance = 0});
  }
}

TEST_F(DetectionTest, RoiAlign) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const int64_t channels = Any({1, 5, 32, 70, 261});
    const int64_t count = channels > 32 ? Any({0, 4}) : Any({1, 70});
    const int64_t height = Any({0, 1, 9, 9, 9});
    const bool last = Either();
    const RoiAlignAttrs attrs{Any({1, 3}),  Any({2, 7}), Any({0.5F, 1.0F}),
                              Any({-1, 2}), Either(),    last ? "NHWC" : "NCHW"};
    check(attrs,
          {Random(last ? Shape{3, height, 19, channels} : Shape{3, channels, height, 19}, seed),
           RandomBoxes({count}, seed, 22, 25), I64({count / 2, 0, count - (count / 2)})});
  }
}

TEST_F(DetectionTest, YoloBox) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    const YoloBoxAttrs attrs{{10, 13, 16, 30},
                             Any({1, 7, 80}),
                             Any({0.0F, 0.5F, 0.97F}),
                             8,
                             Either(),
                             Any({1.0F, 1.05F}),
                             Either(),
                             0.4F};
    const int64_t channels = int64_t{2} * (attrs.class_num + (attrs.iou_aware ? 6 : 5));
    check(attrs,
          {Random({2, channels, Any({1, 6}), 9}, seed, -4, 4), I32({40, 70, 33, 20}, Shape{2, 2})});
  }
}

}  // namespace
}  // namespace proa::phi::cpu
