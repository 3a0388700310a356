#include <cmath>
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

class TransducerTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterLossKernels};
  const Tensor certain = F32(std::vector<float>(18), Shape{1, 3, 3, 2});
  const Tensor label = I32({1, 1}, Shape{1, 2});
};

// The last blank ends a path. The two letters may come anywhere among the two blanks before it.
TEST_F(TransducerTest, CountsThePaths) {
  EXPECT_THAT(run(WarprnntAttrs{}, {certain, label, I32({3}), I32({2})}),
              TensorNear(F32({-std::log(6.0F)})));
  EXPECT_THAT(run(WarprnntAttrs{}, {certain, label, I32({3}), I32({0})}), TensorNear(F32({0})));
}

TEST_F(TransducerTest, ChecksLengthsAndLetters) {
  EXPECT_THAT(run.Error(WarprnntAttrs{}, {certain, label, I32({4}), I32({2})}),
              HasSubstr("1 to 3 steps"));
  EXPECT_THAT(run.Error(WarprnntAttrs{}, {certain, I32({1, 2}, Shape{1, 2}), I32({3}), I32({2})}),
              HasSubstr("one of 2 classes"));
  EXPECT_THAT(run.Error(WarprnntAttrs{.blank = 2}, {certain, label, I32({3}), I32({2})}),
              HasSubstr("out of range"));
}

TEST_F(TransducerTest, Gradient) {
  CheckGradient(WarprnntAttrs{.blank = 1}, {Random({2, 4, 3, 3}, 1), I32({2, 0, 2, 2}, Shape{2, 2}),
                                            I32({4, 2}), I32({2, 1})});
}

}  // namespace
}  // namespace proa::phi::reference
