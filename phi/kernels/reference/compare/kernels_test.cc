#include "proa/phi/kernels/reference/kernels.h"

#include <cstdint>
#include <limits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

constexpr float kInf = std::numeric_limits<float>::infinity();

constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

class CompareTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterCompareKernels};
};

TEST_F(CompareTest, ComparisonsAndLogic) {
  const Tensor x = F32({0, 1, 2, kNan});
  const Tensor one = F32({1}, Shape{});
  EXPECT_THAT(run(EqualAttrs{}, {x, one}), TensorEq(Bool({0, 1, 0, 0})));
  EXPECT_THAT(run(NotEqualAttrs{}, {x, one}), TensorEq(Bool({1, 0, 1, 1})));
  EXPECT_THAT(run(LessThanAttrs{}, {x, one}), TensorEq(Bool({1, 0, 0, 0})));
  EXPECT_THAT(run(LessEqualAttrs{}, {x, one}), TensorEq(Bool({1, 1, 0, 0})));
  EXPECT_THAT(run(GreaterThanAttrs{}, {x, one}), TensorEq(Bool({0, 0, 1, 0})));
  EXPECT_THAT(run(GreaterEqualAttrs{}, {x, one}), TensorEq(Bool({0, 1, 1, 0})));
  EXPECT_THAT(run(LogicalNotAttrs{}, {x}), TensorEq(Bool({1, 0, 0, 0})));
  EXPECT_THAT(run(LogicalAndAttrs{}, {I32({0, 2, 2}), I32({0, 0, 1})}), TensorEq(Bool({0, 0, 1})));
  EXPECT_THAT(run(LogicalOrAttrs{}, {Bool({0, 1, 1}), Bool({0, 0, 1})}), TensorEq(Bool({0, 1, 1})));
}

TEST_F(CompareTest, EqualAllComparesShapesAndValues) {
  const auto equal = [&](const Tensor& x, const Tensor& y) {
    return run(EqualAllAttrs{}, {x, y}).view().ScalarAt(0).as<bool>();
  };
  EXPECT_TRUE(equal(F32({1, 0}), F32({1, -0.0F})));
  EXPECT_FALSE(equal(F32({kNan}), F32({kNan})));
  EXPECT_FALSE(equal(I64({kMin}), I64({kMin + 1})));
  EXPECT_FALSE(equal(I32({1, 1}), I32({1})));
  EXPECT_FALSE(equal(I32({1, 2}), I32({1, 2}, Shape{1, 2})));
  EXPECT_EQ(InferText(EqualAllAttrs{}, "f32[*] f32[n,2]"), "bool[]");
  EXPECT_THAT(InferText(EqualAllAttrs{}, "f32[2] f64[2]"), ::testing::HasSubstr("must be float32"));
}

TEST_F(CompareTest, Classifies) {
  const Tensor x = F32({1, -kInf, kNan});
  EXPECT_THAT(run(IsnanAttrs{}, {x}), TensorEq(Bool({0, 0, 1})));
  EXPECT_THAT(run(IsinfAttrs{}, {x}), TensorEq(Bool({0, 1, 0})));
  EXPECT_THAT(run(IsfiniteAttrs{}, {x}), TensorEq(Bool({1, 0, 0})));
  EXPECT_THAT(run(IsfiniteAttrs{}, {I64({kMin})}), TensorEq(Bool({1})));
}

TEST_F(CompareTest, Bits) {
  EXPECT_THAT(run(BitwiseAndAttrs{}, {I32({12, -1}), I32({10})}), TensorEq(I32({8, 10})));
  EXPECT_THAT(run(BitwiseOrAttrs{}, {I32({12, -1}), I32({10})}), TensorEq(I32({14, -1})));
  EXPECT_THAT(run(BitwiseXorAttrs{}, {Bool({0, 1}), Bool({1})}), TensorEq(Bool({1, 0})));
  EXPECT_THAT(run(BitwiseNotAttrs{}, {I64({0, 5})}), TensorEq(I64({-1, -6})));
  EXPECT_THAT(run(BitwiseNotAttrs{}, {Bool({0, 1})}), TensorEq(Bool({1, 0})));
  EXPECT_THAT(run(LogicalXorAttrs{}, {F32({0, 2}), F32({3})}), TensorEq(Bool({1, 0})));
}

}  // namespace
}  // namespace proa::phi::reference
