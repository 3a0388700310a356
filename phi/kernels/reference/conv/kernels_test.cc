#include "proa/phi/kernels/reference/kernels.h"

#include <cstdint>
#include <random>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

double Dot(const Tensor& a, const Tensor& b) {
  return std::inner_product(a.data<double>(), a.data<double>() + a.numel(), b.data<double>(), 0.0);
}

class ConvTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterKernels};
};

TEST(Conv2d, SumsEachWindow) {
  const OpRunner run(RegisterKernels);
  const Tensor x = Iota({1, 1, 3, 3});
  const Tensor filter = F32({1, 0, 0, -2}, Shape{1, 1, 2, 2});
  EXPECT_THAT(run(Conv2dAttrs{}, {x, filter}),
              TensorEq(F32({-8, -9, -11, -12}, Shape{1, 1, 2, 2})));
  EXPECT_THAT(run(Conv2dAttrs{.dilations = {2, 2}}, {x, filter}),
              TensorEq(F32({-16}, Shape{1, 1, 1, 1})));
  EXPECT_THAT(run(Conv2dAttrs{.strides = {2, 2}, .paddings = {1, 0, 0, 1}}, {x, filter}),
              TensorEq(F32({-2, 0, -11, 5}, Shape{1, 1, 2, 2})));
  EXPECT_THAT(run(Conv2dAttrs{.strides = {2, 2}, .padding_algorithm = "SAME", .dilations = {3, 3}},
                  {x, filter}),
              TensorEq(F32({-8, 2, 6, 8}, Shape{1, 1, 2, 2})));
}

TEST(Conv2d, KeepsAWindowThatOverhangsByLessThanAStride) {
  const OpRunner run(RegisterKernels);
  EXPECT_THAT(run(Conv2dAttrs{.strides = {2, 2}},
                  {F64({1, 2, 3, 4, 5}, Shape{1, 1, 1, 5}), F64({1, 1, 1, 1}, Shape{1, 1, 2, 2})}),
              TensorEq(F64({3, 7}, Shape{1, 1, 1, 2})));
}

TEST(Conv2d, TakesGroupsInEitherLayout) {
  const OpRunner run(RegisterKernels);
  const Tensor filter = F32({1, 2, 10, 20}, Shape{4, 1, 1, 1});
  EXPECT_THAT(run(DepthwiseConv2dAttrs{.groups = 2}, {Iota({1, 2, 1, 2}), filter}),
              TensorEq(F32({0, 1, 0, 2, 20, 30, 40, 60}, Shape{1, 4, 1, 2})));
  const Tensor out =
      run(Conv2dAttrs{.groups = 2, .data_format = "NHWC"}, {Iota({1, 1, 2, 2}), filter});
  EXPECT_THAT(out, TensorEq(F32({0, 0, 10, 20, 2, 4, 30, 60}, Shape{1, 1, 2, 4})));
  EXPECT_EQ(out.layout(), Layout::kNhwc);
}

TEST(Conv2d, TakesEmptyInputs) {
  const OpRunner run(RegisterKernels);
  EXPECT_THAT(run(Conv2dAttrs{}, {Iota({0, 2, 3, 3}), Iota({4, 2, 3, 3})}),
              TensorEq(Iota({0, 4, 1, 1})));
  EXPECT_THAT(run(Conv2dAttrs{}, {Iota({1, 0, 1, 2}), Iota({1, 0, 1, 1})}),
              TensorEq(F32({0, 0}, Shape{1, 1, 1, 2})));
}

TEST(Conv2dTranspose, AddsEachWindow) {
  const OpRunner run(RegisterKernels);
  const Tensor x = F32({1, 2, 3, 4, 5}, Shape{1, 1, 1, 5});
  const Tensor filter = F32({1, 1, 1}, Shape{1, 1, 1, 3});
  EXPECT_THAT(
      run(Conv2dTransposeAttrs{.strides = {1, 2}, .padding_algorithm = "SAME"}, {x, filter}),
      TensorEq(F32({1, 3, 2, 5, 3, 7, 4, 9, 5}, Shape{1, 1, 1, 9})));
  EXPECT_THAT(
      run(Conv2dTransposeAttrs{.strides = {1, 2}, .paddings = {0, 4}}, {x, filter, I64({1, 4})}),
      TensorEq(F32({5, 3, 7, 4}, Shape{1, 1, 1, 4})));
}

TEST(Conv2dTranspose, IsTheAdjointOfConv2d) {
  const OpRunner run(RegisterKernels);
  std::mt19937 bits(1);
  const auto pick = [&](int low, int high) -> int64_t {
    return low + static_cast<int>(bits() % (high - low + 1));
  };
  for (uint32_t i = 0; i < 30; ++i) {
    const Conv2dAttrs conv{.strides = {pick(1, 3), pick(1, 3)},
                           .paddings = {pick(0, 2), pick(0, 2), pick(0, 2), pick(0, 2)},
                           .dilations = {pick(1, 2), pick(1, 2)},
                           .groups = static_cast<int>(pick(1, 3)),
                           .data_format = i % 2 == 0 ? "NCHW" : "NHWC"};
    const Conv2dTransposeAttrs transpose{.strides = conv.strides,
                                         .paddings = conv.paddings,
                                         .groups = conv.groups,
                                         .dilations = conv.dilations,
                                         .data_format = conv.data_format};
    const auto random = [&](const Shape& shape) {
      return Random(shape, bits(), -1, 1, DType::kFloat64);
    };
    const int64_t groups = conv.groups;
    const int64_t h = pick(5, 9);
    const int64_t w = pick(5, 9);
    const Tensor x = random(i % 2 == 0 ? Shape{2, 2 * groups, h, w} : Shape{2, h, w, 2 * groups});
    const Tensor filter = random({3 * groups, 2, pick(1, 3), pick(1, 3)});
    const Tensor out = run(conv, {x, filter});
    const Tensor y = random(Shape(out.shape().begin(), out.shape().end()));
    EXPECT_NEAR(Dot(out, y), Dot(x, run(transpose, {y, filter, I64({h, w})})), 1e-10);
  }
}

TEST(ConvShape, KeepsWhatItCan) {
  EXPECT_EQ(InferText(Conv2dAttrs{.paddings = {1, 1}}, "f32[n,3,h,w] f32[8,3,3,3]"),
            "f32[n,8,h,w]");
  EXPECT_EQ(
      InferText(Conv2dAttrs{.strides = {2, 1}, .padding_algorithm = "SAME", .data_format = "NHWC"},
                "f32[n,h,w,c] f32[8,3,4,4]"),
      "f32[n,?,w,8]");
  EXPECT_EQ(InferText(Conv2dAttrs{}, "f32[*] f32[8,3,3,3]"), "f32[?,8,?,?]");
  EXPECT_EQ(
      InferText(Conv2dTransposeAttrs{.paddings = {1, 1}, .groups = 2}, "f32[n,4,h,w] f32[4,3,3,3]"),
      "f32[n,6,h,w]");
  EXPECT_EQ(InferText(Conv2dTransposeAttrs{.strides = {2, 2}, .output_padding = {1, 0}},
                      "f32[n,4,3,3] f32[4,3,2,2]"),
            "f32[n,3,7,6]");
}

TEST(ConvShape, RefusesWhatIsWrong) {
  const auto error = [](const Op& op) { return InferText(op, "f32[1,4,5,5] f32[4,4,3,3]"); };
  EXPECT_THAT(error(Conv2dAttrs{.strides = {0, 1}}), HasSubstr("strides must be 2 numbers from 1"));
  EXPECT_THAT(error(Conv2dAttrs{.strides = {1, int64_t{1} << 62}}), HasSubstr("strides must be"));
  EXPECT_THAT(error(Conv2dAttrs{.paddings = {1, 1, 1}}), HasSubstr("but is [1,1,1]"));
  EXPECT_THAT(error(Conv2dAttrs{.padding_algorithm = "FULL"}), HasSubstr("but is 'FULL'"));
  EXPECT_THAT(error(Conv2dAttrs{.dilations = {3, 1}}), HasSubstr("height of 5 is too small"));
  EXPECT_THAT(error(Conv2dAttrs{.groups = 0}), HasSubstr("groups must be positive"));
  EXPECT_THAT(error(Conv2dAttrs{.groups = 2}), HasSubstr("the input has 4 channels"));
  EXPECT_THAT(error(Conv2dAttrs{.data_format = "CHWN"}), HasSubstr("must be NCHW or NHWC"));
  EXPECT_THAT(error(Conv2dTransposeAttrs{.output_padding = {1, 0}}),
              HasSubstr("less than the stride"));
  EXPECT_THAT(InferText(Conv2dAttrs{}, "f32[4,5,5] f32[4,4,3,3]"), HasSubstr("must have rank 4"));
  EXPECT_THAT(InferText(Conv2dAttrs{}, "f32[*] f64[*]"), HasSubstr("the filter is float64"));
  EXPECT_THAT(
      InferText(Conv2dTransposeAttrs{.strides = {2, 2}}, "f32[1,1,2,2] f32[1,1,2,2] i64[2]{4,6}"),
      HasSubstr("width of 6, but it must be from 4 to 5"));
}

TEST_F(ConvTest, ConvolutionsHaveTwoDerivatives) {
  CheckGradient(
      Conv2dAttrs{.strides = {2, 1}, .paddings = {1, 0, 2, 1}, .dilations = {1, 2}, .groups = 2},
      {Random({2, 4, 4, 3}, 1), Random({2, 2, 2, 3}, 2)}, {.orders = 2});
  CheckGradient(Conv2dAttrs{.strides = {2, 2}, .padding_algorithm = "SAME", .data_format = "NHWC"},
                {Random({1, 4, 3, 2}, 1), Random({3, 2, 3, 2}, 2)}, {.orders = 2});
  CheckGradient(Conv2dTransposeAttrs{.strides = {2, 1},
                                     .paddings = {1, 0},
                                     .output_padding = {1, 1},
                                     .groups = 2,
                                     .dilations = {1, 2}},
                {Random({2, 2, 3, 2}, 1), Random({2, 2, 3, 2}, 2), {}}, {.orders = 2});
  CheckGradient(Conv2dTransposeAttrs{.strides = {2, 2}, .data_format = "NHWC"},
                {Random({1, 2, 2, 2}, 1), Random({2, 3, 2, 2}, 2), I64({5, 4})}, {.orders = 2});
}

TEST_F(ConvTest, EmptyBatchesGiveZeroGradients) {
  EXPECT_THAT(Ok(run.All(Conv2dGradAttrs{},
                         {Iota({0, 1, 2, 2}), Iota({2, 1, 1, 1}), Iota({0, 2, 2, 2})}))[1][0],
              TensorEq(F32({0, 0}, Shape{2, 1, 1, 1})));
  EXPECT_THAT(Ok(run.All(LayerNormGradAttrs{},
                         {Iota({0, 2}), {}, Iota({0}), Iota({0}), Iota({0, 2})}))[2][0],
              TensorEq(F32({0, 0})));
}

}  // namespace
}  // namespace proa::phi::reference
