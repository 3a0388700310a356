#include "proa/phi/kernels/reference/detection/proposals.h"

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

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

Tensor Boxes(const std::vector<float>& edges) {
  return F32(edges, Shape{std::ssize(edges) / 4, 4});
}
Tensor Column(const std::vector<float>& values) {
  return F32(values, Shape{std::ssize(values), 1});
}

class ProposalsTest : public ::testing::Test {
 protected:
  // Two cells with two anchors each, which score 1, 3, 2 and 4. The first two overlap by 0.8.
  std::vector<TestOperand> Inputs(const Tensor& image) const {
    return {F32({1, 2, 3, 4}, Shape{1, 2, 1, 2}), F32(deltas, Shape{1, 8, 1, 2}), image,
            Boxes({0, 0, 10, 10, 0, 0, 10, 8, 20, 0, 24, 4, 30, 0, 50, 20}),
            Boxes(std::vector<float>(16, 0.5F))};
  }
  Tensor Scores(const GenerateProposalsAttrs& attrs) const {
    return Ok(run.All(attrs, Inputs(size)))[1][0];
  }

  const OpRunner run{RegisterProposalKernels};
  const Tensor size = F32({15, 40}, Shape{1, 2});
  std::vector<float> deltas = std::vector<float>(16);
};

TEST_F(ProposalsTest, MovesClipsAndSuppresses) {
  // The second cell's first anchor moves right by half its width, and doubles its height.
  deltas[1] = 1;
  deltas[7] = 2 * std::log(2.0F);
  const TensorLists out =
      Ok(run.All(GenerateProposalsAttrs{0, 0, 0.7F, 0, 1, false}, Inputs(size)));
  EXPECT_THAT(out[0][0], TensorNear(Boxes({30, 0, 40, 15, 0, 0, 10, 8, 22, 0, 26, 6})));
  EXPECT_THAT(out[1][0], TensorEq(Column({4, 3, 2})));
  EXPECT_THAT(out[2][0], TensorEq(I32({3})));
}

TEST_F(ProposalsTest, HonoursEachLimit) {
  EXPECT_THAT(Scores({0, 0, 0.9F, 0, 1, false}), TensorEq(Column({4, 3, 2, 1})));
  EXPECT_THAT(Scores({0, 0, 0.9F, 0, 0.8F, false}), TensorEq(Column({4, 3, 2})));
  EXPECT_THAT(Scores({3, 0, 0.9F, 5, 1, false}), TensorEq(Column({4, 3})));
  EXPECT_THAT(Scores({0, 3, 0.9F, 5, 1, false}), TensorEq(Column({4, 3, 1})));
  EXPECT_THAT(Scores({0, 0, 0.9F, 5, 1, true}), TensorEq(Column({4, 3, 2, 1})));
  EXPECT_THAT(Scores({0, 1, 0, 0, 1, false}), TensorEq(Column({4, 3, 2, 1})));
  EXPECT_THAT(Scores({0, 0, 0.9F, 99, 1, false}), TensorEq(Column({0})));
  deltas[9] = kNan;
  EXPECT_THAT(Scores({0, 0, 0.9F, 0, 1, false}), TensorEq(Column({3, 2, 1})));
}

TEST_F(ProposalsTest, TheOldFormMeasuresBeforeTheScale) {
  const LegacyGenerateProposalsAttrs attrs{0, 0, 0.9F, 4, 1};
  EXPECT_THAT(Ok(run.All(attrs, Inputs(F32({15, 40, 2}, Shape{1, 3}))))[1][0],
              TensorEq(Column({4, 3, 1})));
  EXPECT_THAT(run.Error(attrs, Inputs(size)), HasSubstr("'im_info' must have shape [1,3]"));
}

TEST_F(ProposalsTest, NeedsAnAnchorForEachScore) {
  EXPECT_THAT(
      InferText(GenerateProposalsAttrs{}, "f32[1,2,1,2] f32[1,8,1,2] f32[1,2] f32[3,4] f32[4,4]"),
      HasSubstr("4 numbers for each of 4 anchors"));
}

TEST_F(ProposalsTest, DistributesBySize) {
  const DistributeFpnProposalsAttrs attrs{2, 5, 3, 8, false};
  const Tensor boxes = Boxes({0, 0, 8, 8, 0, 0, 999, 999, 9, 9, 0, 0, 0, 0, 15, 16});
  const TensorLists out = Ok(run.All(attrs, {boxes, I32({2, 0, 2})}));
  EXPECT_THAT(out[0], ElementsAre(TensorEq(Boxes({9, 9, 0, 0})),
                                  TensorEq(Boxes({0, 0, 8, 8, 0, 0, 15, 16})), TensorEq(Boxes({})),
                                  TensorEq(Boxes({0, 0, 999, 999}))));
  EXPECT_THAT(out[1], ElementsAre(TensorEq(I32({0, 0, 1})), TensorEq(I32({1, 0, 1})),
                                  TensorEq(I32({0, 0, 0})), TensorEq(I32({1, 0, 0}))));
  EXPECT_THAT(out[2][0], TensorEq(I32({1, 3, 0, 2}, Shape{4, 1})));
  EXPECT_EQ(Ok(run.All(attrs, {Boxes({kNan, 0, 50, 50})}))[0][0].dim(0), 1);
  EXPECT_THAT(run.Error(attrs, {boxes, I32({5})}), HasSubstr("gives image 0 5 boxes"));
  EXPECT_THAT(run.Error(DistributeFpnProposalsAttrs{3, 2, 3, 8}, {boxes}), HasSubstr("levels"));
}

TEST_F(ProposalsTest, CollectsTheBestByImage) {
  const TestOperand boxes = {Iota({3, 4}), Boxes({9, 9, 9, 9})};
  const TestOperand scores = {Column({kNan, 2, 5}), Column({3})};
  const TensorLists out =
      Ok(run.All(CollectFpnProposalsAttrs{3}, {boxes, scores, {I32({2, 0, 1}), I32({1, 0, 0})}}));
  EXPECT_THAT(out[0][0], TensorEq(Boxes({9, 9, 9, 9, 4, 5, 6, 7, 8, 9, 10, 11})));
  EXPECT_THAT(out[1][0], TensorEq(I32({2, 0, 1})));
  EXPECT_THAT(run(CollectFpnProposalsAttrs{1}, {boxes, scores}), TensorEq(Boxes({8, 9, 10, 11})));
  EXPECT_THAT(run.Error(CollectFpnProposalsAttrs{1}, {boxes, Column({1})}), HasSubstr("2 levels"));
}

}  // namespace
}  // namespace proa::phi::reference
