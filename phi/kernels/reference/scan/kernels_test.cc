#include "proa/phi/kernels/reference/kernels.h"

#include <limits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/scan_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class ScanTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterScanKernels};
};

TEST_F(ScanTest, Cumsum) {
  const Tensor x = I32({1, 2, 3, 4}, Shape{2, 2});
  EXPECT_THAT(run(CumsumAttrs{}, {x, I32({0})}), TensorEq(I32({1, 2, 4, 6}, Shape{2, 2})));
  EXPECT_THAT(run(CumsumAttrs{.flatten = true}, {x, I32({-1})}), TensorEq(I32({1, 3, 6, 10})));
  EXPECT_THAT(run(CumsumAttrs{.exclusive = true, .reverse = true}, {x, I32({-1})}),
              TensorEq(I32({2, 0, 4, 0}, Shape{2, 2})));
  EXPECT_THAT(run(CumsumAttrs{}, {F32({3}, Shape{}), I32({0})}), TensorEq(F32({3}, Shape{})));
  EXPECT_THAT(run.Error(CumsumAttrs{}, {x, I32({2})}), HasSubstr("axis 2 is out of range"));
  for (int bits = 0; bits < 8; ++bits) {
    CheckGradient(CumsumAttrs{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0},
                  {Random({3, 2}, 1), I32({0})});
  }
}

TEST(Cumprod, RunsEitherWay) {
  const OpRunner run(reference::RegisterScanKernels);
  const Tensor x = F32({2, 3, 4, 5, 0, 7}, Shape{2, 3});
  EXPECT_THAT(run(CumprodAttrs{}, {x}), TensorEq(F32({2, 6, 24, 5, 0, 0}, Shape{2, 3})));
  EXPECT_THAT(run(CumprodAttrs{.dim = 0, .exclusive = true, .reverse = true}, {x}),
              TensorEq(F32({5, 0, 7, 1, 1, 1}, Shape{2, 3})));
  EXPECT_THAT(run(CumprodAttrs{}, {I32({1 << 30, 4})}), TensorEq(I32({1 << 30, 0})));
}

TEST(Cumprod, HasGradientsAtZeros) {
  const Tensor x = F32({2, 0, 0.5, 0, -1, 3, 1.5, -2}, Shape{2, 4});
  for (const bool exclusive : {false, true}) {
    for (const bool reverse : {false, true}) {
      CheckGradient(CumprodAttrs{-1, exclusive, reverse}, {x}, {.orders = 2});
    }
  }
  CheckGradient(CumprodAttrs{}, {F32({3}, Shape{})});
  CheckGradient(LinearScanAttrs{.axis = 0}, {Random({3, 2}, 1), Random({3, 2}, 2)}, {.orders = 2});
}

TEST_F(ScanTest, RunningExtremesKeepTheLastOfEqualElements) {
  using ::testing::ElementsAre;
  const Tensor x = I32({1, 5, 3, 2, 3, 2}, Shape{3, 2});
  EXPECT_THAT(Ok(run.All(CummaxAttrs{.axis = 0}, {x})),
              ElementsAre(ElementsAre(TensorEq(I32({1, 5, 3, 5, 3, 5}, Shape{3, 2}))),
                          ElementsAre(TensorEq(I64({0, 0, 1, 0, 2, 0}, Shape{3, 2})))));
  CheckGradient(CummaxAttrs{.axis = 0}, {Random({5, 2}, 1)});
  CheckGradient(CumminAttrs{.dtype = DType::kInt32}, {Random({2, 5}, 2)});
  CheckGradient(CumminAttrs{}, {F32({3}, Shape{})});
}

TEST_F(ScanTest, Logcumsumexp) {
  const Tensor x = F32({1000, 1000, 0});
  EXPECT_THAT(run(LogcumsumexpAttrs{}, {x}), TensorNear(F32({1000, 1000.693147, 1000.693147})));
  EXPECT_THAT(run(LogcumsumexpAttrs{.exclusive = true, .reverse = true}, {x}),
              TensorEq(F32({1000, 0, -std::numeric_limits<float>::infinity()})));
  for (const bool flatten : {false, true}) {
    for (const bool reverse : {false, true}) {
      CheckGradient(LogcumsumexpAttrs{.flatten = flatten, .reverse = reverse}, {Random({2, 4}, 1)},
                    {.orders = 2});
    }
  }
  // The running sums are those of the first element, and of the first two.
  EXPECT_THAT(GradientsOf(LogcumsumexpAttrs{.exclusive = true}, {F32({2, 2, 7})})[0][0],
              TensorNear(F32({1.5, 0.5, 0})));
}

}  // namespace
}  // namespace proa::phi::reference
