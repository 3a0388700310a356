#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/support/evaluator.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/taped_emitter.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class DeformableTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterKernels};
  const DeformableConvAttrs grouped{{2, 1}, {1, 0}, {1, 2}, 3, 2};
};

TEST_F(DeformableTest, WithoutOffsetsItIsAConvolution) {
  const Tensor x = Random({2, 6, 25, 14}, 1);
  const Tensor filter = Random({4, 3, 3, 2}, 2);
  const Conv2dAttrs plain{.strides = {2, 1}, .paddings = {1, 0}, .dilations = {1, 2}, .groups = 2};
  const Shape shape = {2, 36, 13, 12};
  EXPECT_THAT(run(grouped, {x, F32(std::vector<float>(Product(shape)), shape), filter}),
              TensorNear(run(plain, {x, filter})));
  EXPECT_THAT(run(grouped, {Iota({0, 6, 25, 14}), Iota({0, 36, 13, 12}), filter}),
              TensorEq(Iota({0, 4, 13, 12})));
  EXPECT_EQ(InferText(grouped, "f32[n,6,25,14] f32[*] f32[4,3,3,2] _"), "f32[n,4,13,12]");
}

TEST_F(DeformableTest, InterpolatesWithZerosOutside) {
  const Tensor x = F32({1, 2, 3, 4}, Shape{1, 1, 2, 2});
  const Tensor one = F32({1}, Shape{1, 1, 1, 1});
  const Tensor offset = F32({0.5, -0.5, 0, 0.5, 0.25, 0, -1, 0.5}, Shape{1, 2, 2, 2});
  EXPECT_THAT(run(DeformableConvAttrs{}, {x, offset, one, x}),
              TensorNear(F32({2.25, 2, 0, 4}, Shape{1, 1, 2, 2})));
  constexpr float kInf = std::numeric_limits<float>::infinity();
  const Tensor wild = F32({std::nanf(""), kInf, -1e30F, 0, 0, 0, 0, 1e30F}, Shape{1, 2, 2, 2});
  EXPECT_THAT(run(DeformableConvAttrs{}, {x, wild, one}),
              TensorEq(F32({0, 0, 0, 0}, Shape{1, 1, 2, 2})));
}

TEST_F(DeformableTest, ChecksItsShapes) {
  const auto error = [](const DeformableConvAttrs& attrs, std::string_view rest) {
    return InferText(attrs, absl::StrCat("f32[1,2,4,4] ", rest));
  };
  constexpr std::string_view kFitting = "f32[1,18,2,2] f32[5,2,3,3] _";
  EXPECT_THAT(error({}, "f32[1,18,4,4] f32[5,2,3,3] _"), HasSubstr("shape [1,18,2,2]"));
  EXPECT_THAT(error({}, "f32[1,18,2,2] f32[5,2,3,3] f32[1,8,2,2]"), HasSubstr("shape [1,9,2,2]"));
  EXPECT_THAT(error({}, "f64[1,18,2,2] f32[5,2,3,3] _"), HasSubstr("float64"));
  EXPECT_THAT(error({}, "f32[1,18,2,2] f32[0,2,3,3] _"), HasSubstr("only the batch may be empty"));
  EXPECT_THAT(error({.strides = {0, 1}}, kFitting), HasSubstr("strides"));
  EXPECT_THAT(error({.paddings = {0, 0, 0, 0}}, kFitting), HasSubstr("paddings must be 2"));
  EXPECT_THAT(error({.deformable_groups = 0}, kFitting), HasSubstr("must divide"));
  EXPECT_THAT(error({.deformable_groups = 3}, kFitting), HasSubstr("must divide"));
  EXPECT_THAT(error({.groups = 2}, kFitting), HasSubstr("groups = 2"));
}

TEST_F(DeformableTest, TheKernelAgreesWithItsDecomposition) {
  CheckDecomposition(DeformableIm2colAttrs{{2, 1}, {1, 0}, {1, 2}, 3, 2},
                     {Random({2, 6, 25, 14}, 1), Random({2, 36, 13, 12}, 2, -3, 3),
                      Random({4, 3, 3, 2}, 3), Random({2, 18, 13, 12}, 4)});
}

TEST_F(DeformableTest, Gradients) {
  const Tensor x = Random({2, 6, 2, 3}, 1);
  const Tensor offset = Random({2, 12, 2, 1}, 2);
  const Tensor filter = Random({2, 3, 1, 2}, 3);
  CheckGradient(grouped, {x, offset, filter});
  CheckGradient(grouped, {x, offset, filter, Random({2, 6, 2, 1}, 4)});
}

TEST_F(DeformableTest, ThreadsDoNotChangeTheGradients) {
  const DeformableIm2colGradAttrs attrs{.paddings = {1, 1}, .deformable_groups = 2};
  const TensorLists inputs = {{Random({2, 6, 20, 21}, 1)},
                              {Random({2, 36, 20, 21}, 2, -3, 3)},
                              {Random({1, 6, 3, 3}, 3)},
                              {Random({2, 18, 20, 21}, 4)},
                              {Random({2, 1, 54, 20, 21}, 5)}};
  EXPECT_EQ(Ok(EvaluateOrDecompose(AllReferenceKernels(), attrs, inputs, {.threads = 3})),
            Ok(EvaluateOrDecompose(AllReferenceKernels(), attrs, inputs)));
}

}  // namespace
}  // namespace proa::phi::reference
