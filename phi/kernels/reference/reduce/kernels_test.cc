#include "proa/phi/kernels/reference/kernels.h"

#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

// Adds each element of x into its place, which is the other way round from the kernel.
Tensor SumByScattering(const Tensor& x, const Shape& kept) {
  std::vector<int64_t> sums(Product(kept));
  for (int64_t i = 0; i < x.numel(); ++i) {
    int64_t offset = 0;
    for (int64_t axis = x.rank() - 1, rest = i; axis >= 0; rest /= x.dim(axis--)) {
      offset += rest % x.dim(axis) % kept[axis] * Product(absl::MakeSpan(kept).subspan(axis + 1));
    }
    sums[offset] += x.data<int64_t>()[i];
  }
  return I64(sums, kept);
}

class ReduceTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterReduceKernels};
};

TEST_F(ReduceTest, ReducesTheListedAxesOrAll) {
  const Tensor x = F32({1, 5, 3, 4, 2, 6}, Shape{2, 3});
  EXPECT_THAT(run(SumAttrs{}, {x, I64({0})}), TensorEq(F32({5, 7, 9})));
  EXPECT_THAT(run(SumAttrs{}, {x, I64({})}), TensorEq(F32({21}, Shape{})));
  EXPECT_THAT(run(MeanAttrs{.keepdim = true}, {x, I64({-1})}), TensorEq(F32({3, 4}, Shape{2, 1})));
  EXPECT_THAT(run(MaxAttrs{}, {x, I64({0})}), TensorEq(F32({4, 5, 6})));
  EXPECT_THAT(run(MinAttrs{}, {x, I64({1})}), TensorEq(F32({1, 2})));
  EXPECT_THAT(run(MaxAttrs{true}, {F32({-7}, Shape{}), I64({-1})}), TensorEq(F32({-7}, Shape{})));
}

TEST_F(ReduceTest, SumsOverAnySetOfAxes) {
  std::mt19937 bits(1);
  for (uint32_t round = 0; round < 150; ++round) {
    Shape shape(bits() % 6);
    Shape kept;
    std::vector<int64_t> axes;
    for (int i = 0; i < std::ssize(shape); ++i) {
      shape[i] = bits() % 12 == 0 ? 0 : 1 + static_cast<int>(bits() % 3);
      const bool reduced = bits() % 2 == 0;
      if (reduced) axes.insert(axes.begin(), bits() % 2 == 0 ? i : i - std::ssize(shape));
      kept.push_back(reduced ? 1 : shape[i]);
    }
    if (axes.empty()) kept.assign(shape.size(), 1);
    const Tensor x = Random(shape, round, -1000, 1000, DType::kInt64);
    const Tensor wanted = SumByScattering(x, kept);
    ASSERT_THAT(run(SumAttrs{.keepdim = true}, {x, I64(axes)}), TensorEq(wanted));
    ASSERT_EQ(run(SumAttrs{}, {x, I64(axes)}).values<int64_t>(), wanted.values<int64_t>());
  }
}

TEST_F(ReduceTest, SumWidensOrConvertsEachElement) {
  const auto sum = [&](const Tensor& x, DType dtype = DType::kUndefined) {
    return run(SumAttrs{dtype, true}, {x, I64({})});
  };
  EXPECT_THAT(sum(Bool({1, 0, 1})), TensorEq(I64({2})));
  EXPECT_THAT(sum(I32({2147483647, 1})), TensorEq(I64({2147483648})));
  EXPECT_THAT(sum(F32({1.7, 1.7}), DType::kInt32), TensorEq(I32({2})));
  EXPECT_THAT(sum(I32({1, 2}), DType::kFloat64), TensorEq(F64({3})));
  EXPECT_THAT(sum(I32({1, -1}), DType::kBool), TensorEq(Bool({1})));
  EXPECT_THAT(sum(I64({kMax, kMax})), TensorEq(I64({-2})));
}

TEST_F(ReduceTest, AccumulatesInMoreThanItsOwnPrecision) {
  EXPECT_THAT(run(SumAttrs{}, {F32({1e8, 1, -1e8}), I64({})}), TensorEq(F32({1}, Shape{})));
  EXPECT_THAT(run(MeanAttrs{}, {F32({3e38, 3e38}), I64({})}), TensorEq(F32({3e38}, Shape{})));
  EXPECT_THAT(run(MeanAttrs{true}, {I64({kMax, kMax - 3}), I64({})}), TensorEq(I64({kMax - 2})));
}

TEST_F(ReduceTest, NanWinsWhereverItStands) {
  const Tensor x = F32({kNan, 1, 2, 1, kNan, kNan}, Shape{2, 3});
  EXPECT_THAT(run(MaxAttrs{}, {x, I64({1})}), TensorEq(F32({kNan, kNan})));
  EXPECT_THAT(run(MinAttrs{}, {x, I64({1})}), TensorEq(F32({kNan, kNan})));
}

TEST_F(ReduceTest, ArgmaxAndArgminPassOverNan) {
  const Tensor x = F32({kNan, 1, 2, 3, kNan, 1, kNan, kNan, kNan}, Shape{3, 3});
  EXPECT_THAT(run(ArgmaxAttrs{}, {x, I64({1})}), TensorEq(I64({2, 0, 0})));
  EXPECT_THAT(run(ArgminAttrs{}, {x, I64({1})}), TensorEq(I64({1, 2, 0})));
}

TEST_F(ReduceTest, EmptyAxes) {
  const Tensor x = Iota({0, 2});
  EXPECT_THAT(run(SumAttrs{}, {x, I64({0})}), TensorEq(F32({0, 0})));
  EXPECT_THAT(run(MeanAttrs{}, {x, I64({0})}), TensorEq(F32({kNan, kNan})));
  EXPECT_THAT(run(MaxAttrs{}, {x, I64({1})}), TensorEq(F32({})));
  EXPECT_EQ(run.Error(MaxAttrs{}, {x, I64({0})}),
            "cannot reduce axis 0 of shape [0,2], which is empty");
  EXPECT_THAT(run.Error(MeanAttrs{}, {I32({}), I64({})}), HasSubstr("which is empty"));
  EXPECT_THAT(run.Error(ArgminAttrs{}, {x, I64({0})}), HasSubstr("which is empty"));
}

TEST_F(ReduceTest, ArgmaxAndArgminGiveTheFirstOfEquals) {
  const Tensor x = F32({1, 5, 5, 6, 0, 0}, Shape{2, 3});
  EXPECT_THAT(run(ArgmaxAttrs{}, {x, I64({-1})}), TensorEq(I64({1, 0})));
  EXPECT_THAT(run(ArgminAttrs{}, {x, I64({1})}), TensorEq(I64({0, 1})));
  EXPECT_THAT(run(ArgmaxAttrs{.keepdims = true, .dtype = DType::kInt32}, {x, I64({0})}),
              TensorEq(I32({1, 0, 0}, Shape{1, 3})));
  EXPECT_THAT(run(ArgminAttrs{.flatten = true}, {x, I64({0})}), TensorEq(I64({4}, Shape{})));
  EXPECT_THAT(run(ArgmaxAttrs{true, true}, {x, I64({0})}), TensorEq(I64({3}, Shape{1, 1})));
  EXPECT_THAT(run(ArgmaxAttrs{}, {Iota({}), I64({0})}), TensorEq(I64({0}, Shape{})));
  EXPECT_THAT(run(ArgmaxAttrs{.keepdims = true}, {Iota({}), I64({0})}), TensorEq(I64({0})));
}

TEST_F(ReduceTest, KeepsAllThatItCanKnow) {
  EXPECT_EQ(InferText(MeanAttrs{true}, "f32[n,c,h,w] i64[2]{2,3}"), "f32[n,c,1,1]");
  EXPECT_EQ(InferText(MeanAttrs{true}, "f32[n,1,3,4] i64[2]{?,3}"), "f32[?,1,?,1]");
  EXPECT_EQ(InferText(MeanAttrs{}, "f32[n,3,4] i64[1]"), "f32[?,?]");
  EXPECT_EQ(InferText(MeanAttrs{}, "f32[n,3,4] i64[k]"), "f32[*]");
  EXPECT_EQ(InferText(MeanAttrs{}, "f32[*] i64[0]{}"), "f32[]");
}

TEST_F(ReduceTest, RefusesBadAxesAndDTypes) {
  EXPECT_EQ(InferText(SumAttrs{}, "f32[2,3] i64[2]{1,-1}"), "axis 1 comes twice in [1,-1]");
  EXPECT_THAT(InferText(SumAttrs{}, "f32[2,3] i64[1]{2}"), HasSubstr("axis 2 is out of range"));
  EXPECT_THAT(InferText(SumAttrs{}, "f32[2,3] i64[3]"), HasSubstr("has 3 axes to reduce"));
  EXPECT_THAT(InferText(ArgmaxAttrs{.dtype = DType::kFloat32}, "f32[2] i64[]{0}"),
              HasSubstr("must be int32 or int64"));
  EXPECT_THAT(InferText(ArgmaxAttrs{.dtype = DType::kInt32}, "f32[4294967296] i64[]{0}"),
              HasSubstr("does not fit int32"));
}

TEST_F(ReduceTest, SumTo) {
  const Tensor x = Iota({2, 2, 3});
  EXPECT_THAT(run(SumToAttrs{}, {x, I64({3})}), TensorEq(F32({18, 22, 26})));
  EXPECT_THAT(run(SumToAttrs{}, {x, I64({2, 1})}), TensorEq(F32({24, 42}, Shape{2, 1})));
  EXPECT_THAT(run(SumToAttrs{}, {x, I64({})}), TensorEq(F32({66}, Shape{})));
  EXPECT_THAT(run(SumToAttrs{}, {x, I64({2, 2, 3})}), TensorEq(x));
  EXPECT_THAT(run(SumToAttrs{}, {Iota({0, 2}), I64({2})}), TensorEq(F32({0, 0})));
  EXPECT_THAT(run(SumToAttrs{}, {F32({1e8F, 1, -1e8F}), I64({1})}), TensorEq(F32({1})));
  EXPECT_THAT(run.Error(SumToAttrs{}, {x, I64({2})}), HasSubstr("does not broadcast"));
  CheckGradient(SumToAttrs{}, {x, I64({2, 1})}, {.orders = 2});
}

TEST_F(ReduceTest, Prod) {
  const Tensor x = F32({2, 3, 4, 0, 5, 6, 0, 0, 7}, Shape{3, 3});
  EXPECT_THAT(run(ProdAttrs{}, {x, I64({1})}), TensorEq(F32({24, 0, 0})));
  EXPECT_THAT(run(ProdAttrs{true, true}, {I32({2, 3}, Shape{1, 2}), I64({0})}),
              TensorEq(I32({6}, Shape{1, 1})));
  EXPECT_THAT(run(ProdAttrs{}, {Iota({0, 2}), I64({0})}), TensorEq(F32({1, 1})));
  CheckGradient(ProdAttrs{}, {x, I64({1})});
  CheckGradient(ProdAttrs{true}, {Random({2, 3, 2}, 1, 1, 2), I64({0, -1})}, {.orders = 2});
  CheckGradient(ProdAttrs{false, true}, {Random({2, 3}, 1), I64({0})});
}

TEST_F(ReduceTest, AllAndAny) {
  const Tensor x = F32({0.5F, 0, 2, 0}, Shape{2, 2});
  EXPECT_THAT(run(AllAttrs{{0}}, {x}), TensorEq(Bool({1, 0})));
  EXPECT_THAT(run(AnyAttrs{{-1}, true}, {x}), TensorEq(Bool({1, 1}, Shape{2, 1})));
  EXPECT_THAT(run(AllAttrs{}, {Bool({})}), TensorEq(Bool({1}, Shape{})));
  EXPECT_THAT(run(AnyAttrs{}, {Bool({})}), TensorEq(Bool({0}, Shape{})));
  EXPECT_THAT(run.Error(AnyAttrs{{0, 0}}, {x}), HasSubstr("comes twice"));
}

}  // namespace
}  // namespace proa::phi::reference
