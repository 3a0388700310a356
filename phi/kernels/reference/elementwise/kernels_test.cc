#include "proa/phi/kernels/reference/kernels.h"

#include <cstdint>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

constexpr float kInf = std::numeric_limits<float>::infinity();

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

constexpr int32_t kMin32 = std::numeric_limits<int32_t>::min();

constexpr int32_t kMax32 = std::numeric_limits<int32_t>::max();

constexpr int64_t kMin64 = std::numeric_limits<int64_t>::min();

constexpr int64_t kMax64 = std::numeric_limits<int64_t>::max();

// The element of `x` that broadcasting puts at `index` in `shape`.
double BroadcastAt(const Tensor& x, absl::Span<const int64_t> shape, int64_t index) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (int back = 1; back <= x.rank(); ++back) {
    const int64_t size = shape[shape.size() - back];
    offset += index % size % x.dim(-back) * stride;
    stride *= x.dim(-back);
    index /= size;
  }
  return x.data<double>()[offset];
}

constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

class ElementwiseTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterKernels};
};

TEST_F(ElementwiseTest, Arithmetic) {
  const Tensor x = F32({6, -3, 1, 0}, Shape{2, 2});
  const Tensor y = F32({2, 0});
  EXPECT_THAT(run(AddAttrs{}, {x, y}), TensorEq(F32({8, -3, 3, 0}, Shape{2, 2})));
  EXPECT_THAT(run(SubtractAttrs{}, {y, x}), TensorEq(F32({-4, 3, 1, 0}, Shape{2, 2})));
  EXPECT_THAT(run(MultiplyAttrs{}, {x, y}), TensorEq(F32({12, 0, 2, 0}, Shape{2, 2})));
  EXPECT_THAT(run(DivideAttrs{}, {x, y}), TensorEq(F32({3, -kInf, 0.5, kNan}, Shape{2, 2})));
  EXPECT_THAT(run(AddAttrs{}, {Bool({0, 1, 1}), Bool({0, 0, 1})}), TensorEq(Bool({0, 1, 1})));
  EXPECT_THAT(run(MultiplyAttrs{}, {Bool({0, 1, 1}), Bool({0, 0, 1})}), TensorEq(Bool({0, 0, 1})));
}

TEST_F(ElementwiseTest, BroadcastsAnyPairOfShapes) {
  std::mt19937 bits(1);
  for (uint32_t round = 0; round < 150; ++round) {
    Shape full(bits() % 6);
    for (int64_t& dim : full) dim = bits() % 12 == 0 ? 0 : 2 + static_cast<int>(bits() % 2);
    const auto operand = [&](uint32_t seed) {
      Shape shape(full.begin() + (bits() % (full.size() + 1) / 2), full.end());
      for (int64_t& dim : shape) dim = bits() % 3 == 0 ? 1 : dim;
      return Random(shape, seed, -1, 1, DType::kFloat64);
    };
    const Tensor x = operand(round);
    const Tensor y = operand(round + 1000);
    const Tensor out = run(SubtractAttrs{}, {x, y});
    for (int64_t i = 0; i < out.numel(); ++i) {
      ASSERT_EQ(out.data<double>()[i],
                BroadcastAt(x, out.shape(), i) - BroadcastAt(y, out.shape(), i))
          << ToString(x.shape()) << " and " << ToString(y.shape());
    }
  }
}

TEST_F(ElementwiseTest, RefusesInputsThatDisagree) {
  EXPECT_EQ(run.Error(AddAttrs{}, {Iota({2, 37}), Iota({2, 5})}),
            "shapes [2,37] and [2,5] do not broadcast: dim 1 has 37 against 5");
  EXPECT_EQ(run.Error(EqualAttrs{}, {F32({1}), I32({1})}),
            "input 'y' is int32, but must be float32 as input 'x' is");
}

TEST_F(ElementwiseTest, IntegersWrap) {
  EXPECT_THAT(run(AddAttrs{}, {I32({kMax32}), I32({1})}), TensorEq(I32({kMin32})));
  EXPECT_THAT(run(SubtractAttrs{}, {I64({kMin64}), I64({1})}), TensorEq(I64({kMax64})));
  EXPECT_THAT(run(MultiplyAttrs{}, {I64({kMax64}), I64({2})}), TensorEq(I64({-2})));
  EXPECT_THAT(run(DivideAttrs{}, {I64({kMin64}), I64({-1})}), TensorEq(I64({kMin64})));
  EXPECT_THAT(run(AbsAttrs{}, {I32({kMin32, -2, 3})}), TensorEq(I32({kMin32, 2, 3})));
  const Tensor byte = Tensor::Of<uint8_t>({200}, {});
  EXPECT_THAT(run(AddAttrs{}, {byte, byte}), TensorEq(Tensor::Of<uint8_t>({144}, {})));
}

TEST_F(ElementwiseTest, IntegersDivideTowardZeroAndNotByZero) {
  EXPECT_THAT(run(DivideAttrs{}, {I32({7, -7, 7}), I32({2, 2, -1})}), TensorEq(I32({3, -3, -7})));
  EXPECT_EQ(run.Error(DivideAttrs{}, {I32({7}), I32({2, 0})}),
            "integer division by zero: element 1 of y is 0");
}

TEST_F(ElementwiseTest, MaximumAndMinimumPassNanFromEitherSide) {
  const Tensor x = F32({1, 5, kNan, 0});
  const Tensor y = F32({2, 3, 0, kNan});
  EXPECT_THAT(run(MaximumAttrs{}, {x, y}), TensorEq(F32({2, 5, kNan, kNan})));
  EXPECT_THAT(run(MinimumAttrs{}, {x, y}), TensorEq(F32({1, 3, kNan, kNan})));
  EXPECT_THAT(run(MaximumAttrs{}, {I64({kMax64 - 1}), I64({kMax64})}), TensorEq(I64({kMax64})));
}

TEST_F(ElementwiseTest, FunctionsOfOneInput) {
  const Tensor x = F32({-1, 0, 4});
  EXPECT_THAT(run(AbsAttrs{}, {x}), TensorEq(F32({1, 0, 4})));
  EXPECT_THAT(run(ExpAttrs{}, {x}), TensorNear(F32({0.367879, 1, 54.59815})));
  EXPECT_THAT(run(SqrtAttrs{}, {x}), TensorEq(F32({kNan, 0, 2})));
  EXPECT_THAT(run(ErfAttrs{}, {x}), TensorNear(F32({-0.842701, 0, 1})));
  EXPECT_THAT(run(PowAttrs{.y = 3}, {x}), TensorNear(F32({-1, 0, 64})));
  EXPECT_THAT(run(PowAttrs{.y = -0.5}, {x}), TensorNear(F32({kNan, kInf, 0.5})));
}

TEST_F(ElementwiseTest, PowersOfIntegersAreExact) {
  EXPECT_THAT(run(PowAttrs{.y = 39}, {I64({3, -1, 0})}),
              TensorEq(I64({4052555153018976267, -1, 0})));
  EXPECT_THAT(run(PowAttrs{.y = 2.5}, {I32({-3, 7})}), TensorEq(I32({9, 49})));
  EXPECT_THAT(run.Error(PowAttrs{.y = -1}, {I32({2})}), HasSubstr("must not be negative"));
}

TEST_F(ElementwiseTest, ScaleAddsItsBiasBeforeOrAfter) {
  const Tensor x = F32({1, -2});
  EXPECT_THAT(run(ScaleAttrs{.bias = 1}, {x, F64({2.5})}), TensorEq(F32({3.5, -4})));
  EXPECT_THAT(run(ScaleAttrs{.bias = 1, .bias_after_scale = false}, {x, F32({2.5})}),
              TensorEq(F32({5, -2.5})));
}

TEST_F(ElementwiseTest, ScaleOfIntegersTruncatesItsFactorsAndIsExact) {
  EXPECT_THAT(run(ScaleAttrs{.bias = 0.75}, {I32({1, -3}), F32({2.5})}), TensorEq(I32({2, -6})));
  EXPECT_THAT(run(ScaleAttrs{.bias = 1.0}, {I64({kMax64 - 2}), F32({1})}),
              TensorEq(I64({kMax64 - 1})));
}

TEST_F(ElementwiseTest, Clip) {
  EXPECT_THAT(run(ClipAttrs{}, {F32({-2, 0, 9, kNan}), F32({-1}), I32({3})}),
              TensorEq(F32({-1, 0, 3, kNan})));
  EXPECT_THAT(run(ClipAttrs{}, {I32({kMin32, 9}), F32({-1e12}), F32({2.5})}),
              TensorEq(I32({kMin32, 2})));
  EXPECT_EQ(run.Error(ClipAttrs{}, {F32({0}), F32({3}), F32({1})}),
            "min must be at most max, but they are 3 and 1");
  EXPECT_THAT(run.Error(ClipAttrs{}, {F32({0}), F32({kNan}), F32({1})}), HasSubstr("nan and 1"));
}

TEST_F(ElementwiseTest, CastsBetweenAnyTwoTypes) {
  for (int from = 0; from < static_cast<int>(DType::kUndefined); ++from) {
    for (int to = 0; to < static_cast<int>(DType::kUndefined); ++to) {
      const Shape shape = {from == 0 ? 2 : 100};
      EXPECT_THAT(run(CastAttrs{static_cast<DType>(to)}, {Iota(shape, static_cast<DType>(from))}),
                  TensorEq(Iota(shape, static_cast<DType>(to))));
    }
  }
  const Tensor x = F32({-1.9, 0.5, kNan});
  EXPECT_THAT(run(CastAttrs{DType::kInt32}, {x}), TensorEq(I32({-1, 0, 0})));
  EXPECT_THAT(run(CastAttrs{DType::kBool}, {x}), TensorEq(Bool({1, 1, 1})));
  EXPECT_THAT(run.Error(CastAttrs{DType::kUndefined}, {x}), HasSubstr("needs a dtype"));
}

TEST_F(ElementwiseTest, CastFollowsTheElementsThatSurelyFit) {
  const char* x = "i64[3]{n,300,4294967296}";
  EXPECT_EQ(InferText(CastAttrs{DType::kInt32}, x), "i32[3]{n,300,?}");
  EXPECT_EQ(InferText(CastAttrs{DType::kInt16}, x), "i16[3]{?,300,?}");
  EXPECT_EQ(InferText(CastAttrs{DType::kUint8}, x), "u8[3]{?,?,?}");
  EXPECT_EQ(InferText(CastAttrs{DType::kFloat32}, x), "f32[3]");
}

TEST_F(ElementwiseTest, KeepsTheLayout) {
  const Tensor x = Iota({4}).Reshaped({1, 1, 2, 2}, Layout::kNhwc);
  EXPECT_EQ(run(AddAttrs{}, {F32({1}), x}).layout(), Layout::kNhwc);
  EXPECT_EQ(run(CastAttrs{DType::kInt32}, {x}).layout(), Layout::kNhwc);
}

TEST_F(ElementwiseTest, SmoothFunctionsAndTheirGradients) {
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

TEST_F(ElementwiseTest, StepFunctions) {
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

TEST_F(ElementwiseTest, RoundsToDecimals) {
  EXPECT_THAT(run(RoundAttrs{1}, {F32({1.26F, 3e38F})}), TensorEq(F32({1.3F, 3e38F})));
  EXPECT_THAT(run(RoundAttrs{-1}, {I32({25, 36, -14})}), TensorEq(I32({20, 40, -10})));
  EXPECT_THAT(run(RoundAttrs{999}, {F32({0, 1.26F})}), TensorEq(F32({0, 1.26F})));
  EXPECT_THAT(run(RoundAttrs{-999}, {F32({1.26F, kInf})}), TensorEq(F32({0, kInf})));
}

TEST_F(ElementwiseTest, DividesAsPythonDoes) {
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

TEST_F(ElementwiseTest, Powers) {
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

TEST_F(ElementwiseTest, AddN) {
  EXPECT_THAT(run(AddNAttrs{}, {{I32({1, 2}), I32({3, 4}), I32({5, 6})}}), TensorEq(I32({9, 12})));
  EXPECT_EQ(InferText(AddNAttrs{}, "f32[*]+f32[n,?]+f32[?,3]"), "f32[n,3]");
  EXPECT_THAT(InferText(AddNAttrs{}, "f32[2]+f32[1]"), HasSubstr("must have shape [2]"));
  EXPECT_THAT(InferText(AddNAttrs{}, "f32[2]+f64[2]"), HasSubstr("must be float32"));
  CheckGradient(AddNAttrs{}, {{Random({2}, 1), Random({2}, 2), Random({2}, 3)}});
}

}  // namespace
}  // namespace proa::phi::reference
