#include "proa/phi/kernels/reference/kernels.h"

#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kOdd = (int64_t{1} << 60) + 1;  // No double is equal to it.

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

class CreationTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterCreationKernels};
};

TEST_F(CreationTest, Full) {
  EXPECT_THAT(run(FullAttrs{{1, 3}, 2.5}, {}), TensorEq(F32({2.5, 2.5, 2.5}, Shape{1, 3})));
  EXPECT_THAT(run(FullAttrs{{}, kOdd, DType::kInt64}, {}), TensorEq(I64({kOdd}, Shape{})));
  EXPECT_THAT(run(FullAttrs{{2}, -2.5, DType::kInt32}, {}), TensorEq(I32({-2, -2})));
  EXPECT_THAT(run(FullAttrs{{2}, 1, DType::kBool}, {}), TensorEq(Bool({1, 1})));
  EXPECT_THAT(run(FullAttrs{{0, 2}, 1}, {}), TensorEq(Iota({0, 2})));
  EXPECT_THAT(run.Error(FullAttrs{{2, -1}, 1}, {}), HasSubstr("[2,-1] has a negative dim"));
  EXPECT_THAT(run.Error(FullAttrs{{kOdd, kOdd}, 1, DType::kInt64}, {}),
              HasSubstr("past the limit"));
}

TEST_F(CreationTest, FullWithTensor) {
  EXPECT_THAT(run(FullWithTensorAttrs{DType::kInt32}, {F64({3}), {I64({2}), I32({1}, Shape{})}}),
              TensorEq(I32({3, 3}, Shape{2, 1})));
  const std::complex<double> value(1, 2);
  EXPECT_THAT(run(FullWithTensorAttrs{DType::kComplex128},
                  {Tensor::Of<std::complex<double>>({value}, {}), I64({2})}),
              TensorEq(Tensor::Of<std::complex<double>>({value, value}, {2})));
  EXPECT_EQ(InferText(FullWithTensorAttrs{}, "f32[] i64[2]{n,3}"), "f32[n,3]");
  EXPECT_EQ(InferText(FullWithTensorAttrs{}, "f32[] i64[2]"), "f32[?,?]");
  EXPECT_EQ(InferText(FullWithTensorAttrs{}, "f32[] i64[n]"), "f32[*]");
}

TEST_F(CreationTest, ListedValues) {
  EXPECT_THAT(run(FullIntArrayAttrs{{kOdd, -1}}, {}), TensorEq(I64({kOdd, -1})));
  EXPECT_THAT(run(FullIntArrayAttrs{{}, DType::kInt32}, {}), TensorEq(I32({})));
  EXPECT_THAT(run(AssignValueAttrs{{2, 1}, DType::kFloat64, {1.5, 2}}, {}),
              TensorEq(F64({1.5, 2}, Shape{2, 1})));
  EXPECT_EQ(run.Error(AssignValueAttrs{{3}, DType::kFloat32, {1, 2}}, {}),
            "shape [3] needs 3 values, but there are 2");
}

TEST_F(CreationTest, RulesFollowSmallIntegerTensorsOnly) {
  EXPECT_EQ(InferText(FullAttrs{{2}, 3.0, DType::kInt32}, ""), "i32[2]{3,3}");
  EXPECT_EQ(InferText(FullAttrs{{2}, 300, DType::kUint8}, ""), "u8[2]");
  EXPECT_EQ(InferText(FullAttrs{{2}, 3}, ""), "f32[2]");
  EXPECT_EQ(InferText(FullAttrs{{1 << 20, 1 << 20}, 3, DType::kInt64}, ""), "i64[1048576,1048576]");
  EXPECT_EQ(InferText(FullIntArrayAttrs{{0, -1}}, ""), "i64[2]{0,-1}");
  EXPECT_EQ(InferText(AssignValueAttrs{{2}, DType::kInt32, {4, 5.0}}, ""), "i32[2]{4,5}");
  EXPECT_EQ(InferText(FullWithTensorAttrs{DType::kInt32}, "i64[]{n} i64[1]{2}"), "i32[2]{n,n}");
}

TEST_F(CreationTest, Shape) {
  EXPECT_THAT(run(ShapeAttrs{}, {Iota({2, 0, 3})}), TensorEq(I32({2, 0, 3})));
  EXPECT_THAT(run(Shape64Attrs{}, {Iota({})}), TensorEq(I64({})));
  EXPECT_EQ(InferText(ShapeAttrs{}, "f32[n,3]"), "i32[2]{n,3}");
  EXPECT_EQ(InferText(Shape64Attrs{}, "f32[*]"), "i64[?]");
  EXPECT_EQ(InferText(Shape64Attrs{}, "f32[2147483648]"), "i64[1]{2147483648}");
  EXPECT_THAT(InferText(ShapeAttrs{}, "f32[2147483648]"), HasSubstr("does not fit int32"));
}

TEST_F(CreationTest, OneHot) {
  EXPECT_THAT(run(OneHotAttrs{}, {I64({2, 0}), I32({3})}),
              TensorEq(F32({0, 0, 1, 1, 0, 0}, Shape{2, 3})));
  EXPECT_THAT(run(OneHotAttrs{}, {I32({1}, Shape{}), I32({2})}), TensorEq(F32({0, 1})));
  EXPECT_EQ(run.Error(OneHotAttrs{}, {I64({0, 3}), I32({3})}),
            "index 3 (element 1 of x) is out of range for 3 classes");
  EXPECT_THAT(run.Error(OneHotAttrs{}, {I64({-1}), I32({3})}), HasSubstr("index -1"));
  EXPECT_THAT(run.Error(OneHotAttrs{}, {I64({0}), I32({0})}), HasSubstr("must be positive"));
  EXPECT_THAT(run.Error(OneHotAttrs{}, {F32({0}), I32({1})}), HasSubstr("must hold integers"));
}

TEST_F(CreationTest, FullLikeEyeAndNumel) {
  EXPECT_THAT(run(FullLikeAttrs{}, {Iota({2}), I64({3})}), TensorEq(F32({3, 3})));
  EXPECT_THAT(run(FullLikeAttrs{DType::kInt64}, {Iota({1}), I64({kMax})}), TensorEq(I64({kMax})));
  CheckDecomposition(FullLikeAttrs{}, {Iota({2, 3}), F64({0.5})});
  CheckDecomposition(FullLikeAttrs{DType::kBool}, {Iota({}), F64({0.5})});
  EXPECT_THAT(run(EyeAttrs{}, {I64({3}), I64({2})}),
              TensorEq(F32({1, 0, 0, 1, 0, 0}, Shape{3, 2})));
  EXPECT_THAT(run(EyeAttrs{DType::kInt32}, {I64({2}), I64({-1})}),
              TensorEq(I32({1, 0, 0, 1}, Shape{2, 2})));
  EXPECT_THAT(run(NumelAttrs{}, {Iota({2, 3})}), TensorEq(I64({6}, Shape{})));
}

TEST_F(CreationTest, ArangeCountsAsALoopDoes) {
  for (const int64_t end : {-7, -6, 0, 1, 2, 7, 8}) {
    for (const int64_t step : {-7, -1, 1, 3}) {
      std::vector<int64_t> wanted;
      for (int64_t i = 1; step > 0 ? i < end : i > end; i += step) wanted.push_back(i);
      EXPECT_THAT(run(ArangeAttrs{}, {I64({1}), I64({end}), I64({step})}), TensorEq(I64(wanted)));
    }
  }
  EXPECT_THAT(run(ArangeAttrs{}, {I64({-kMax}), I64({kMax}), I64({kMax})}),
              TensorEq(I64({-kMax, 0})));
  EXPECT_THAT(run(ArangeAttrs{DType::kFloat32}, {F32({0}), F32({0.3F}), F32({0.1F})}),
              TensorNear(F32({0, 0.1F, 0.2F})));
  EXPECT_EQ(InferText(ArangeAttrs{}, "i64[]{0} i64[]{n} i64[]{1}"), "i64[n]");
  EXPECT_THAT(run.Error(ArangeAttrs{}, {F64({0}), F64({1}), F64({0})}), HasSubstr("must not be 0"));
  EXPECT_THAT(run.Error(ArangeAttrs{}, {F64({0}), F64({1e300}), F64({1e-300})}),
              HasSubstr("must be finite"));
  EXPECT_FALSE(run.All(ArangeAttrs{}, {F64({0}), F64({1e300}), F64({1})}).ok());
}

}  // namespace
}  // namespace proa::phi::reference
