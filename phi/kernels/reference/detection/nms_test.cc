#include "proa/phi/kernels/reference/detection/nms.h"

#include <cmath>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/detection_ops.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

class NmsTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterNmsKernels};
  // Each overlaps the next by 0.6, and the first and the last overlap by a third.
  const Tensor boxes = F32({0, 0, 4, 4, 1, 0, 5, 4, 2, 0, 6, 4}, Shape{1, 3, 4});
  const Tensor scores = F32({0.9F, 0.8F, 0.7F, 0.1F, 0.95F, 0.3F}, Shape{1, 2, 3});
  const MulticlassNms3Attrs plain{0, -1, -1, 0.5F, true, 1, -1};

  Tensor Index(const MulticlassNms3Attrs& attrs) const {
    const Tensor index = Ok(run.All(attrs, {boxes, scores}))[1][0];
    return index.Reshaped({index.numel()});
  }
};

TEST_F(NmsTest, OnlySurvivorsSuppress) {
  const Tensor x = boxes.Reshaped({3, 4});
  EXPECT_THAT(run(NmsAttrs{0.5F}, {x}), TensorEq(I64({0, 2})));
  EXPECT_THAT(run(NmsAttrs{0.3F}, {x}), TensorEq(I64({0})));
  EXPECT_THAT(run(NmsAttrs{0.6F}, {x}), TensorEq(I64({0, 1, 2})));
  EXPECT_THAT(run(NmsAttrs{}, {Iota({0, 4})}), TensorEq(I64({})));
  EXPECT_THAT(run.Error(NmsAttrs{}, {Iota({2, 3})}), HasSubstr("must have shape [?,4]"));
}

TEST_F(NmsTest, BoxesWithoutAnAreaOverlapNothing) {
  const Tensor x =
      F32({0, 0, 4, 4, kNan, 0, 4, 4, 1, 1, 1, 1, 1, 1, 1, 1, 4, 4, 0, 0}, Shape{5, 4});
  EXPECT_THAT(run(NmsAttrs{0}, {x}), TensorEq(I64({0, 1, 2, 3, 4})));
}

TEST_F(NmsTest, MulticlassOrdersByClassAndThenScore) {
  const TensorLists out = Ok(run.All(plain, {boxes, scores}));
  EXPECT_THAT(
      out[0][0],
      TensorEq(F32({0, 0.9F, 0, 0, 4, 4, 0, 0.7F, 2, 0, 6, 4, 1, 0.95F, 1, 0, 5, 4}, Shape{3, 6})));
  EXPECT_THAT(out[1][0], TensorEq(I32({0, 2, 1}, Shape{3, 1})));
  EXPECT_THAT(out[2][0], TensorEq(I32({3})));
  EXPECT_EQ(InferText(plain, "f32[n,m,4] f32[?,80,?] _"), "f32[?,6] i32[?,1] i32[n]");
}

TEST_F(NmsTest, MulticlassHonoursEachAttribute) {
  EXPECT_THAT(Index({0.7F, -1, -1, 0.5F, true, 1, -1}), TensorEq(I32({0, 1})));
  EXPECT_THAT(Index({0, 2, -1, 0.9F, true, 1, -1}), TensorEq(I32({0, 1, 1, 2})));
  EXPECT_THAT(Index({0, -1, 2, 0.5F, true, 1, -1}), TensorEq(I32({0, 1})));
  EXPECT_THAT(Index({0, -1, -1, 0.65F, true, 1, 0}), TensorEq(I32({1, 2, 0})));
  EXPECT_THAT(Index({0, -1, -1, 0.65F, false, 1, 0}), TensorEq(I32({1})));
  EXPECT_THAT(Index({0, -1, -1, 0.65F, true, 0.7F, 1}), TensorEq(I32({0, 2})));
  EXPECT_THAT(Index({0, -1, 0, 0.5F, true, 1, -1}), TensorEq(I32({})));
}

TEST_F(NmsTest, MulticlassKeepsImagesApartAndDropsNanScores) {
  const TensorLists out =
      Ok(run.All(plain, {Iota({3, 2, 4}), F32({1, 2, kNan, 0, kNan, 3}, Shape{3, 1, 2})}));
  EXPECT_THAT(out[1][0], TensorEq(I32({1, 0, 5}, Shape{3, 1})));
  EXPECT_THAT(out[2][0], TensorEq(I32({2, 0, 1})));
}

TEST_F(NmsTest, MulticlassWithABoxForEachClass) {
  const Tensor each = Iota({3, 2, 4});
  const Tensor ranks = F32({1, 4, 2, 0, 0, 3}, Shape{3, 2});
  const TensorLists out = Ok(run.All(plain, {each, ranks, I32({2, 0, 1})}));
  EXPECT_THAT(out[1][0], TensorEq(I32({0, 2, 1, 5}, Shape{4, 1})));
  EXPECT_THAT(out[2][0], TensorEq(I32({3, 0, 1})));
  EXPECT_THAT(run.Error(plain, {each, ranks, I32({4, -1})}), HasSubstr("gives image 0 4 boxes"));
}

TEST_F(NmsTest, MulticlassWithPolygons) {
  // Two bars that cross, and so have the same bounds; and the first again, wound the other way.
  const Tensor bars =
      F32({0, 1, 1, 0, 9, 8, 8, 9, 8, 0, 9, 1, 1, 9, 0, 8, 8, 9, 9, 8, 1, 0, 0, 1}, Shape{1, 3, 8});
  EXPECT_THAT(
      run(plain, {bars, F32({3, 2, 1}, Shape{1, 1, 3})}),
      TensorEq(F32({0, 3, 0, 1, 1, 0, 9, 8, 8, 9, 0, 2, 8, 0, 9, 1, 1, 9, 0, 8}, Shape{2, 10})));
}

TEST_F(NmsTest, MulticlassChecksItsShapes) {
  EXPECT_THAT(run(plain, {Iota({1, 0, 4}), Iota({1, int64_t{1} << 40, 0})}),
              TensorEq(Iota({0, 6})));
  EXPECT_THAT(run.Error(plain, {boxes, Iota({1, 2, 4})}), HasSubstr("must have shape [1,?,3]"));
  EXPECT_THAT(run.Error(plain, {Iota({1, 3, 6}), scores}), HasSubstr("or a polygon of 8"));
  EXPECT_THAT(InferText(plain, "f32[1,3000000000,4] f32[1,1,?] _"), HasSubstr("int32 index"));
}

TEST_F(NmsTest, MatrixLowersScores) {
  const auto found = [&](const MatrixNmsAttrs& attrs) {
    const Tensor out = run(attrs, {boxes, scores});
    std::vector<float> column;
    for (int64_t i = 0; i < out.dim(0); ++i) column.push_back(out.data<float>()[(6 * i) + 1]);
    return F32(column);
  };
  // The second box overlaps the third as much as it is overlapped, so only the first counts there.
  EXPECT_THAT(found({0, -1, -1, 0, false, 2, 1}),
              TensorNear(F32({0.9F, 0.7F * 2 / 3, 0.8F * 0.4F})));
  EXPECT_THAT(found({0, -1, -1, 0, true, 2, 1}),
              TensorNear(F32({0.9F, 0.7F * std::exp(-2.0F / 9), 0.8F * std::exp(-0.72F)})));
  EXPECT_THAT(found({0, 2, -1, 0, false, 2, 1}), TensorNear(F32({0.9F, 0.32F})));
  EXPECT_THAT(found({0, -1, -1, 0.5F, false, 2, -1}), TensorNear(F32({0.95F, 0.9F})));
  EXPECT_THAT(found({0.92F, -1, -1, 0, false, 2, -1}), TensorNear(F32({0.95F})));
  const TensorLists out = Ok(run.All(MatrixNmsAttrs{0, -1, 3, 0, false, 2, -1}, {boxes, scores}));
  EXPECT_THAT(out[1][0], TensorEq(I32({1, 0, 2}, Shape{3, 1})));
  EXPECT_THAT(out[2][0], TensorEq(I32({3})));
  EXPECT_THAT(run.Error(MatrixNmsAttrs{0, -1, -1, 0, true, -1}, {boxes, scores}),
              HasSubstr("gaussian_sigma"));
}

}  // namespace
}  // namespace proa::phi::reference
