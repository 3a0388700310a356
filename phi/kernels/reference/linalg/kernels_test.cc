#include "proa/phi/kernels/reference/kernels.h"

#include <limits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

TEST(Matmul, MultipliesMatrices) {
  const OpRunner run(RegisterLinalgKernels);
  const Tensor wide = Iota({2, 3});
  const Tensor tall = Iota({3, 2});
  EXPECT_THAT(run(MatmulAttrs{}, {wide, tall}), TensorEq(F32({10, 13, 28, 40}, Shape{2, 2})));
  EXPECT_THAT(run(MatmulAttrs{.transpose_y = true}, {wide, wide}),
              TensorEq(F32({5, 14, 14, 50}, Shape{2, 2})));
  EXPECT_THAT(run(MatmulAttrs{.transpose_x = true, .transpose_y = true}, {tall, wide}),
              TensorEq(F32({10, 28, 13, 40}, Shape{2, 2})));
  EXPECT_THAT(run(MatmulAttrs{}, {Iota({2, 0}), Iota({0, 1})}), TensorEq(F32({0, 0}, Shape{2, 1})));
}

TEST(Matmul, NeverTransposesAVector) {
  const OpRunner run(RegisterLinalgKernels);
  const Tensor v = F32({1, 2, 3});
  EXPECT_THAT(run(MatmulAttrs{.transpose_x = true, .transpose_y = true}, {v, v}),
              TensorEq(F32({14}, Shape{})));
  EXPECT_THAT(run(MatmulAttrs{}, {Iota({2, 3}), v}), TensorEq(F32({8, 26})));
  EXPECT_THAT(run(MatmulAttrs{}, {v, Iota({2, 3, 1})}), TensorEq(F32({8, 26}, Shape{2, 1})));
}

TEST(Matmul, BroadcastsBothBatches) {
  const OpRunner run(RegisterLinalgKernels);
  EXPECT_THAT(run(MatmulAttrs{}, {I64({1, 10}, Shape{2, 1, 1, 1}), I64({1, 2, 3}, Shape{3, 1, 1})}),
              TensorEq(I64({1, 2, 3, 10, 20, 30}, Shape{2, 3, 1, 1})));
}

TEST(Matmul, WrapsIntegers) {
  const OpRunner run(RegisterLinalgKernels);
  EXPECT_THAT(run(MatmulAttrs{}, {I32({std::numeric_limits<int32_t>::max()}), I32({2})}),
              TensorEq(I32({-2}, Shape{})));
}

TEST(Matmul, Shape) {
  EXPECT_EQ(InferText(MatmulAttrs{.transpose_y = true}, "f32[n,6,t,64] f32[n,1,s,k]"),
            "f32[n,6,t,s]");
  EXPECT_EQ(InferText(MatmulAttrs{}, "f32[*] f32[3,4]"), "f32[*]");
  EXPECT_THAT(InferText(MatmulAttrs{}, "f32[2,3] f32[4,5]"),
              HasSubstr("has 3 columns, but y of shape [4,5] has 4 rows"));
  EXPECT_THAT(InferText(MatmulAttrs{}, "f32[2,1,1] f32[3,1,1]"), HasSubstr("the batch axes"));
  EXPECT_THAT(InferText(MatmulAttrs{}, "f32[] f32[1]"), HasSubstr("rank 1 or more"));
  EXPECT_THAT(InferText(MatmulAttrs{}, "f32[1] f64[1]"), HasSubstr("y is float64"));
}

}  // namespace
}  // namespace proa::phi::reference
