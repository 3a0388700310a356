#include <cmath>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/loss_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

Tensor Zeros(const Shape& shape) { return F32(std::vector<float>(Product(shape)), shape); }

class CtcTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterLossKernels};

  // Of one sequence in which each of two classes is as likely as the other.
  float Loss(int64_t steps, const std::vector<int32_t>& label) const {
    const Tensor letters = I32(label, Shape{1, std::ssize(label)});
    return run(WarpctcAttrs{},
               {Zeros({steps, 1, 2}), letters, I64({steps}), I64({letters.numel()})})
        .values<float>()[0];
  }
};

TEST_F(CtcTest, CountsThePathsThatSpellTheLabel) {
  EXPECT_FLOAT_EQ(Loss(3, {}), std::log(8.0F));
  EXPECT_FLOAT_EQ(Loss(3, {1}), std::log(8.0F / 6));
  EXPECT_FLOAT_EQ(Loss(3, {1, 1}), std::log(8.0F));
  EXPECT_NEAR(Loss(3000, {1}), (3000 * std::log(2)) - std::log(3000.0 * 3001 / 2), 1e-3);
  EXPECT_EQ(InferText(WarpctcAttrs{}, "f32[t,?,5] i32[n,?] i64[?] i64[?]"), "f32[n,1] f32[t,n,5]");
}

TEST_F(CtcTest, ALabelThatCannotFitHasNoLossOrSlope) {
  EXPECT_EQ(Loss(0, {}), 0);
  const TensorLists out =
      Ok(run.All(WarpctcAttrs{}, {Iota({2, 1, 2}), I32({1, 1}, Shape{1, 2}), I64({2}), I64({2})}));
  EXPECT_THAT(out[0][0], TensorEq(Zeros({1, 1})));
  EXPECT_THAT(out[1][0], TensorEq(Zeros({2, 1, 2})));
}

TEST_F(CtcTest, TakesClassesThatCannotOccur) {
  constexpr float kInf = std::numeric_limits<float>::infinity();
  const auto one_step = [&](const Tensor& logits) {
    return Ok(run.All(WarpctcAttrs{},
                      {logits.Reshaped({1, 1, 3}), I32({1}, Shape{1, 1}), I64({1}), I64({1})}));
  };
  EXPECT_THAT(one_step(F32({-kInf, 0, 0}))[1][0], TensorNear(F32({0, -0.5, 0.5}, Shape{1, 1, 3})));
  const TensorLists never = one_step(F32({0, -kInf, 0}));
  EXPECT_THAT(never[0][0], TensorEq(F32({kInf}, Shape{1, 1})));
  EXPECT_THAT(never[1][0], TensorEq(Zeros({1, 1, 3})));
}

TEST_F(CtcTest, ChecksLabelsAndLengths) {
  const auto error = [&](int letter, int64_t steps, int64_t letters, int blank = 0) {
    return run.Error(WarpctcAttrs{blank},
                     {Iota({2, 1, 3}), I32({letter}, Shape{1, 1}), I64({steps}), I64({letters})});
  };
  EXPECT_THAT(error(3, 2, 1), HasSubstr("label 3 (letter 0 of sequence 0)"));
  EXPECT_THAT(error(-1, 2, 1), HasSubstr("label -1"));
  EXPECT_THAT(error(0, 2, 1), HasSubstr("not the blank"));
  EXPECT_THAT(error(1, 3, 1), HasSubstr("logits_length must be from 0 to 2"));
  EXPECT_THAT(error(1, -1, 1), HasSubstr("element 0 is -1"));
  EXPECT_THAT(error(1, 2, 2), HasSubstr("labels_length must be from 0 to 1"));
  EXPECT_THAT(error(1, 2, 1, 3), HasSubstr("blank 3 is out of range"));
  EXPECT_THAT(InferText(WarpctcAttrs{}, "f32[4,2,3] i32[2,1] i64[1] i64[2]"),
              HasSubstr("shape [2]"));
  EXPECT_THAT(InferText(WarpctcAttrs{}, "f32[4,2,3] f32[2,1] i64[2] i64[2]"),
              HasSubstr("integers"));
  EXPECT_THAT(InferText(WarpctcAttrs{}, "f32[8,3] i32[2,1] _ _"), HasSubstr("no LoD"));
}

TEST_F(CtcTest, Gradient) {
  CheckGradient(WarpctcAttrs{.blank = 1},
                {Random({5, 3, 4}, 1), I32({2, 2, 0, 3, 0, -1, 9, 9, 9}, Shape{3, 3}),
                 I64({5, 4, 2}), I64({3, 2, 0})});
  const Tensor label = I32({1, 1}, Shape{2, 1});
  EXPECT_THAT(
      GradientsOf(WarpctcAttrs{.norm_by_times = true},
                  {Zeros({2, 2, 2}), label, I64({2, 0}), I64({1, 0})})[0][0],
      TensorNear(F32({1 / 12.0F, -1 / 12.0F, 0, 0, 1 / 12.0F, -1 / 12.0F, 0, 0}, Shape{2, 2, 2})));
}

}  // namespace
}  // namespace proa::phi::reference
