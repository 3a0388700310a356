// The ops under unknown dims, and their gradients. frontend/python/tests/saved_ops_test.py compares
// them with NumPy.

#include "proa/phi/kernels/reference/kernels.h"

#include <cmath>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/transformer_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class TransformerTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterTransformerKernels};
};

TEST_F(TransformerTest, Linear) {
  const Tensor x = F32({1, -2});
  EXPECT_THAT(run(LinearV2Attrs{}, {x, Iota({2, 2}), F32({10, 0})}), TensorEq(F32({6, -5})));
  EXPECT_THAT(run(FusedGemmEpilogueAttrs{.trans_y = true, .activation = "relu"},
                  {x, Iota({2, 2}), F32({10, 0})}),
              TensorEq(F32({8, 0})));
}

TEST_F(TransformerTest, RmsNorm) {
  EXPECT_THAT(run(RmsNormAttrs{{2}, 0}, {F32({1, 7}, Shape{1, 2}), F32({5, 10})}),
              TensorNear(F32({1, 14}, Shape{1, 2})));
  EXPECT_THAT(run.Error(RmsNormAttrs{{3}}, {Iota({1, 2})}), HasSubstr("must have shape [?,3]"));
  CheckGradient(RmsNormAttrs{{2, 3}}, {Random({4, 2, 3}, 1), Random({2, 3}, 2)});
  EXPECT_THAT(
      run.Error(FusedRmsNormQuantAttrs{.quant_scale = 1}, {Iota({1, 2}), {}, {}, Iota({2})}),
      HasSubstr("quant_scale"));
}

TEST_F(TransformerTest, Swiglu) {
  EXPECT_THAT(run(SwigluAttrs{}, {F32({0, 100, 3, 2})}), TensorNear(F32({0, 200})));
  CheckGradient(SwigluAttrs{}, {Random({2, 3}, 1), Random({2, 3}, 2)});
}

TEST_F(TransformerTest, RotaryEmbeddingTurnsByOneRadianAStep) {
  EXPECT_THAT(run(FusedRotaryPositionEmbeddingAttrs{}, {F32({1, 0, 1, 0}, Shape{1, 2, 1, 2})}),
              TensorNear(F32({1, 0, std::cos(1.0F), std::sin(1.0F)}, Shape{1, 2, 1, 2})));
  CheckGradient(FusedRotaryPositionEmbeddingAttrs{}, {Random({2, 3, 2, 4}, 1)});
}

TEST_F(TransformerTest, CausalAttentionWithEqualScoresIsARunningMean) {
  const Tensor zeros = F32({0, 0, 0}, Shape{1, 3, 1, 1});
  const Tensor values = F32({2, 4, 9}, Shape{1, 3, 1, 1});
  EXPECT_THAT(run(FlashAttnAttrs{.causal = true}, {zeros, zeros, values}),
              TensorNear(F32({2, 3, 5}, Shape{1, 3, 1, 1})));
  EXPECT_THAT(run.Error(FlashAttnAttrs{.causal = true}, {Iota({1, 1, 1, 1}), zeros, values}),
              HasSubstr("'key' must have shape"));
  const Tensor two_heads = Iota({1, 3, 2, 1});
  EXPECT_THAT(run.Error(FlashAttnAttrs{}, {zeros, two_heads, two_heads}), HasSubstr("'key'"));
  EXPECT_THAT(run.Error(FlashAttnAttrs{.dropout = 0.5}, {zeros, zeros, values}),
              HasSubstr("after eval()"));
}

}  // namespace
}  // namespace proa::phi::reference
