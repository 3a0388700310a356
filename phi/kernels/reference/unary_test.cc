#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class UnaryTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterUnaryKernels};
};

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

TEST_F(UnaryTest, SmoothFunctionsAndTheirGradients) {
  const std::vector<std::pair<Op, float>> at_one_half = {
      {LogAttrs{}, -0.6931472F}, {Log1pAttrs{}, 0.4054651F},   {Log2Attrs{}, -1},
      {Log10Attrs{}, -0.30103F}, {Expm1Attrs{}, 0.6487213F},   {SinAttrs{}, 0.4794255F},
      {CosAttrs{}, 0.8775826F},  {TanAttrs{}, 0.5463025F},     {AsinAttrs{}, 0.5235988F},
      {AcosAttrs{}, 1.0471976F}, {AtanAttrs{}, 0.4636476F},    {SinhAttrs{}, 0.5210953F},
      {CoshAttrs{}, 1.127626F},  {SquareAttrs{}, 0.25F},       {RsqrtAttrs{}, 1.4142135F},
      {ReciprocalAttrs{}, 2},    {SoftplusAttrs{}, 0.974077F}, {MishAttrs{}, 0.3752452F}};
  for (const auto& [op, value] : at_one_half) {
    SCOPED_TRACE(op.name());
    EXPECT_THAT(run(op, {F32({0.5F}, Shape{})}), TensorNear(F32({value}, Shape{})));
    CheckGradient(op, {Random({2, 3}, 1, 0.2, 0.8)}, {.orders = 2});
  }
}

TEST_F(UnaryTest, ActivationsHoldUpAtTheExtremes) {
  const Tensor x = F32({-1000, -1, 1000, kNan});
  EXPECT_THAT(run(EluAttrs{2}, {x}), TensorNear(F32({-2, -1.2642411F, 1000, kNan})));
  EXPECT_THAT(run(SoftplusAttrs{2, 5000}, {x}), TensorNear(F32({0, 0.063464F, 1000, kNan})));
  EXPECT_THAT(run(MishAttrs{}, {x}), TensorNear(F32({0, -0.3034015F, 1000, kNan})));
  EXPECT_THAT(run(SoftplusAttrs{2, 1}, {F32({0.75F})}), TensorEq(F32({0.75F})));
  for (const Op& op : {Op(EluAttrs{2}), Op(SoftplusAttrs{2, 1}), Op(MishAttrs{1})}) {
    CheckGradient(op, {F32({-2, -0.3F, 0.2F, 0.7F, 3})}, {.orders = 2});
    EXPECT_THAT(GradientsOf(op, {F32({-1000, 1000})})[0][0], TensorNear(F32({0, 1})));
  }
}

TEST_F(UnaryTest, StepFunctions) {
  const Tensor x = F32({-2.5F, -0.2F, 0, 0.5F, 1.5F, kNan});
  EXPECT_THAT(run(SignAttrs{}, {x}), TensorEq(F32({-1, -1, 0, 1, 1, kNan})));
  EXPECT_THAT(run(FloorAttrs{}, {x}), TensorEq(F32({-3, -1, 0, 0, 1, kNan})));
  EXPECT_THAT(run(CeilAttrs{}, {x}), TensorEq(F32({-2, 0, 0, 1, 2, kNan})));
  EXPECT_THAT(run(TruncAttrs{}, {x}), TensorEq(F32({-2, 0, 0, 0, 1, kNan})));
  EXPECT_THAT(run(RoundAttrs{}, {x}), TensorEq(F32({-2, 0, 0, 0, 2, kNan})));
  EXPECT_THAT(run(FloorAttrs{}, {I64({kMin + 1})}), TensorEq(I64({kMin + 1})));
  for (const Op& op :
       std::vector<Op>{SignAttrs{}, FloorAttrs{}, CeilAttrs{}, TruncAttrs{}, RoundAttrs{}}) {
    CheckGradient(op, {F32({-1.2F, 0.3F})});
  }
}

TEST_F(UnaryTest, RoundsToDecimals) {
  EXPECT_THAT(run(RoundAttrs{1}, {F32({1.26F, 3e38F})}), TensorEq(F32({1.3F, 3e38F})));
  EXPECT_THAT(run(RoundAttrs{-1}, {I32({25, 36, -14})}), TensorEq(I32({20, 40, -10})));
  EXPECT_THAT(run(RoundAttrs{999}, {F32({0, 1.26F})}), TensorEq(F32({0, 1.26F})));
  EXPECT_THAT(run(RoundAttrs{-999}, {F32({1.26F, kInf})}), TensorEq(F32({0, kInf})));
}

TEST_F(UnaryTest, Classifies) {
  const Tensor x = F32({1, -kInf, kNan});
  EXPECT_THAT(run(IsnanAttrs{}, {x}), TensorEq(Bool({0, 0, 1})));
  EXPECT_THAT(run(IsinfAttrs{}, {x}), TensorEq(Bool({0, 1, 0})));
  EXPECT_THAT(run(IsfiniteAttrs{}, {x}), TensorEq(Bool({1, 0, 0})));
  EXPECT_THAT(run(IsfiniteAttrs{}, {I64({kMin})}), TensorEq(Bool({1})));
}

TEST_F(UnaryTest, DividesAsPythonDoes) {
  const Tensor x = I64({7, -7, 7, -7, kMin});
  const Tensor y = I64({2, 2, -2, -2, -1});
  EXPECT_THAT(run(FloorDivideAttrs{}, {x, y}), TensorEq(I64({3, -4, -4, 3, kMin})));
  EXPECT_THAT(run(RemainderAttrs{}, {x, y}), TensorEq(I64({1, 1, -1, -1, 0})));
  EXPECT_THAT(run(FloorDivideAttrs{}, {F32({-7, 1, 1}), F32({2, 0.1F, 0})}),
              TensorEq(F32({-4, 9, kInf})));
  EXPECT_THAT(run(RemainderAttrs{}, {F32({-7.5F, 1}), F32({2, 0})}), TensorEq(F32({0.5F, kNan})));
  EXPECT_THAT(run.Error(RemainderAttrs{}, {I32({1}), I32({2, 0})}), HasSubstr("element 1 of y"));
  EXPECT_THAT(run.Error(FloorDivideAttrs{}, {I32({1}), I32({0})}), HasSubstr("division by zero"));
  for (const Op& op : {Op(RemainderAttrs{}), Op(FloorDivideAttrs{})}) {
    CheckGradient(op, {F32({-7.3F, 5.1F}, Shape{2, 1}), F32({2, -3, 1.4F})});
  }
}

TEST_F(UnaryTest, Powers) {
  const ElementwisePowAttrs pow;
  EXPECT_THAT(run(pow, {I64({3, 2, 1, -1, -1, 0}), I64({39, -1, -2, -3, kMin, 0})}),
              TensorEq(I64({4052555153018976267, 0, 1, -1, 1, 1})));
  EXPECT_THAT(run(pow, {F32({4, -2}, Shape{2, 1}), F32({0.5F, 3})}),
              TensorNear(F32({2, 64, kNan, -8}, Shape{2, 2})));
  CheckGradient(pow, {Random({2, 1}, 1, 0.5, 2), Random({3}, 2)}, {.orders = 2});
  const TensorLists at_zero = GradientsOf(pow, {F32({0, 0, 0}), F32({0, 1, 2})});
  EXPECT_THAT(at_zero[0][0], TensorEq(F32({0, 1, 0})));
  EXPECT_THAT(at_zero[1][0], TensorEq(F32({0, 0, 0})));
}

TEST_F(UnaryTest, Bits) {
  EXPECT_THAT(run(BitwiseAndAttrs{}, {I32({12, -1}), I32({10})}), TensorEq(I32({8, 10})));
  EXPECT_THAT(run(BitwiseOrAttrs{}, {I32({12, -1}), I32({10})}), TensorEq(I32({14, -1})));
  EXPECT_THAT(run(BitwiseXorAttrs{}, {Bool({0, 1}), Bool({1})}), TensorEq(Bool({1, 0})));
  EXPECT_THAT(run(BitwiseNotAttrs{}, {I64({0, 5})}), TensorEq(I64({-1, -6})));
  EXPECT_THAT(run(BitwiseNotAttrs{}, {Bool({0, 1})}), TensorEq(Bool({1, 0})));
  EXPECT_THAT(run(LogicalXorAttrs{}, {F32({0, 2}), F32({3})}), TensorEq(Bool({1, 0})));
}

TEST_F(UnaryTest, AddN) {
  EXPECT_THAT(run(AddNAttrs{}, {{I32({1, 2}), I32({3, 4}), I32({5, 6})}}), TensorEq(I32({9, 12})));
  EXPECT_EQ(InferText(AddNAttrs{}, "f32[*]+f32[n,?]+f32[?,3]"), "f32[n,3]");
  EXPECT_THAT(InferText(AddNAttrs{}, "f32[2]+f32[1]"), HasSubstr("must have shape [2]"));
  EXPECT_THAT(InferText(AddNAttrs{}, "f32[2]+f64[2]"), HasSubstr("must be float32"));
  CheckGradient(AddNAttrs{}, {{Random({2}, 1), Random({2}, 2), Random({2}, 3)}});
}

TEST_F(UnaryTest, LogSoftmax) {
  EXPECT_THAT(run(LogSoftmaxAttrs{0}, {F32({1000, 3, 0, 3}, Shape{2, 2})}),
              TensorNear(F32({0, -0.6931472F, -1000, -0.6931472F}, Shape{2, 2})));
  EXPECT_THAT(run(LogSoftmaxAttrs{}, {F32({4}, Shape{})}), TensorEq(F32({0}, Shape{})));
  EXPECT_THAT(InferText(LogSoftmaxAttrs{2}, "f32[2,3]"), HasSubstr("axis 2 is out of range"));
  CheckGradient(LogSoftmaxAttrs{1}, {Random({2, 3, 2}, 1)}, {.orders = 2});
}

}  // namespace
}  // namespace proa::phi::reference
