#include "proa/phi/kernels/reference/kernels.h"

#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/loss_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class LossTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterLossKernels};
};

using CrossEntropy = CrossEntropyWithSoftmaxAttrs;
using CrossEntropyGrad = CrossEntropyWithSoftmaxGradAttrs;
using SigmoidCrossEntropy = SigmoidCrossEntropyWithLogitsAttrs;

constexpr float kLn2 = 0.6931472F;
constexpr float kInf = std::numeric_limits<float>::infinity();

TEST_F(LossTest, CrossEntropyOfClasses) {
  const Tensor x = F32({1000, 0, 2, 2, 0, 0}, Shape{3, 2});
  const TensorLists out = Ok(run.All(CrossEntropy{}, {x, I64({1, 0, -100}, Shape{3, 1})}));
  EXPECT_THAT(out[0][0], TensorNear(F32({1, 0, 0.5F, 0.5F, 0.5F, 0.5F}, Shape{3, 2})));
  EXPECT_THAT(out[1][0], TensorNear(F32({1000, kLn2, 0}, Shape{3, 1})));
  EXPECT_THAT(Ok(run.All(CrossEntropy{.axis = 0}, {x, I32({2, 1}, Shape{1, 2})}))[1][0],
              TensorNear(F32({1000, 0.2395448F}, Shape{1, 2})));
  EXPECT_THAT(Ok(run.All(CrossEntropy{.use_softmax = false}, {F32({0, 0.5F}), I64({1})}))[1][0],
              TensorNear(F32({kLn2})));
}

TEST_F(LossTest, CrossEntropyOfDistributions) {
  const Tensor label = F32({0.25F, 0, 0.75F});
  EXPECT_THAT(Ok(run.All(CrossEntropy{.soft_label = true}, {F32({3, -kInf, 3}), label}))[1][0],
              TensorNear(F32({kLn2})));
}

TEST_F(LossTest, CrossEntropyChecksItsLabels) {
  const Tensor x = Iota({2, 3});
  EXPECT_THAT(run.Error(CrossEntropy{}, {x, I64({0, 3}, Shape{2, 1})}),
              HasSubstr("label 3 (element 1) is out of range for 3 classes"));
  EXPECT_THAT(run.Error(CrossEntropyGrad{}, {I64({-1, 0}, Shape{2, 1}), x, Iota({2, 1})}),
              HasSubstr("label -1"));
  EXPECT_THAT(run.Error(CrossEntropy{}, {Iota({0}), I64({0})}), HasSubstr("for 0 classes"));
  EXPECT_THAT(run.Error(CrossEntropy{}, {x, I64({0, 1})}), HasSubstr("must have shape [2,1]"));
  EXPECT_THAT(run.Error(CrossEntropy{}, {x, x}), HasSubstr("must hold integers"));
  EXPECT_EQ(InferText(CrossEntropy{}, "f32[n,5] i64[?,1]"), "f32[n,5] f32[n,1]");
}

TEST_F(LossTest, CrossEntropyGradients) {
  const Tensor x = Random({2, 3, 2}, 1, 0.2, 0.9);
  const Tensor classes = I32({2, 1, 0, 2}, Shape{2, 1, 2});
  const Tensor shares =
      F32({0.5F, 0, 0.25F, 1, 0.25F, 0, 0, 0.75F, 0, 0.25F, 1, 0}, Shape{2, 3, 2});
  for (const bool soft : {false, true}) {
    for (const bool softmax : {false, true}) {
      const Tensor& label = soft ? shares : classes;
      for (const OutputSet outputs : {1U, 2U, 3U}) {
        CheckGradient(CrossEntropy{soft, softmax, true, 1, 1}, {x, label},
                      {.constant = {CrossEntropy::kLabel}, .outputs = outputs, .orders = 2});
      }
      CheckDecomposition(CrossEntropyGrad{soft, softmax, true, 1, -2},
                         {label, x, Random({2, 1, 2}, 2)});
    }
  }
  CheckDecomposition(CrossEntropyGrad{}, {I64({-100}), F32({0.25F, 0.75F}), F32({2})});
}

TEST_F(LossTest, Huber) {
  const std::vector<TestOperand> inputs = {F32({0, 1, 5}), F32({3, 1.25F, 1})};
  const TensorLists out = Ok(run.All(HuberLossAttrs{0.5F}, inputs));
  EXPECT_THAT(out[0][0], TensorEq(F32({1.375F, 0.03125F, 1.875F})));
  EXPECT_THAT(out[1][0], TensorEq(F32({3, 0.25F, -4})));
  EXPECT_THAT(run.Error(HuberLossAttrs{-1}, inputs), HasSubstr("must not be negative"));
  EXPECT_THAT(run.Error(HuberLossAttrs{1}, {F32({0, 1}), F32({1})}), HasSubstr("have shape [2]"));
  CheckGradient(HuberLossAttrs{0.5F}, inputs, {.orders = 2});
  CheckGradient(HuberLossAttrs{0.5F}, inputs, {.outputs = 1});
}

TEST_F(LossTest, BinaryCrossEntropy) {
  EXPECT_THAT(run(BceLossAttrs{}, {F32({0.5F, 0, 0, 1}), F32({0.3F, 0, 1, 1})}),
              TensorNear(F32({kLn2, 0, 100, 0})));
  EXPECT_THAT(run.Error(BceLossAttrs{}, {F32({1.5F}), F32({1})}), HasSubstr("element 0 is 1.5"));
  CheckGradient(BceLossAttrs{}, {Random({4}, 1, 0.1, 0.9), Random({4}, 2, 0, 1)},
                {.constant = {BceLossAttrs::kLabel}, .orders = 2});
  EXPECT_THAT(GradientsOf(BceLossAttrs{}, {F32({0, 1}), F32({1, 1})})[0][0],
              TensorNear(F32({-1e12F, 0})));
}

TEST_F(LossTest, SigmoidCrossEntropy) {
  const Tensor x = F32({1, -2, 0.5F});
  const Tensor label = F32({0.3F, 1, -100});
  const Tensor weight = F32({2, 3, 4});
  EXPECT_THAT(run(SigmoidCrossEntropy{}, {x, label, weight}),
              TensorNear(F32({1.3265233F, 6.380784F, 0})));
  EXPECT_THAT(run(SigmoidCrossEntropy{.normalize = true}, {F32({-1000, 0, 5}), F32({1, 1, -100})}),
              TensorNear(F32({500, kLn2 / 2, 0})));
  const GradientCheck check{
      .constant = {SigmoidCrossEntropy::kLabel, SigmoidCrossEntropy::kPosWeight}, .orders = 2};
  CheckGradient(SigmoidCrossEntropy{}, {x, label, weight}, check);
  CheckGradient(SigmoidCrossEntropy{.normalize = true}, {x, label}, check);
}

}  // namespace
}  // namespace proa::phi::reference
