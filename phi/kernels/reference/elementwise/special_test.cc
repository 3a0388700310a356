#include "proa/phi/kernels/reference/elementwise/special.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::std::numbers::pi;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

class SpecialTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterElementwiseKernels};
};

TEST_F(SpecialTest, InverseErfUndoesErfInBothTails) {
  for (int exponent = -300; exponent < 0; ++exponent) {
    const double small = 3 * std::pow(10, exponent);
    EXPECT_NEAR(std::erf(InverseErf(small)) / small, 1, 1e-15);
    if (const double x = 1 - small; x < 1) {
      EXPECT_NEAR(std::erfc(InverseErf(x)) / (1 - x), 1, 1e-13);
    }
  }
  EXPECT_THAT(run(ErfinvAttrs{}, {F32({-1, 0, 1, 2, kNan})}),
              TensorEq(F32({-kInf, 0, kInf, kNan, kNan})));
}

TEST_F(SpecialTest, PolygammaHasItsKnownValuesAndRecurrence) {
  EXPECT_NEAR(Polygamma(0, 1), -std::numbers::egamma, 1e-15);
  EXPECT_NEAR(Polygamma(1, 1), pi * pi / 6, 1e-15);
  EXPECT_NEAR(Polygamma(3, 0.5), std::pow(pi, 4), 1e-13);
  EXPECT_NEAR(Polygamma(1, -1e15 - 0.5), pi * pi, 1e-13);
  for (const int n : {0, 1, 2, 5, 40}) {
    for (const double x : {-20.3, -0.7, 0.01, 1.5, 11.5, 13.2, 52.5, 400.0}) {
      const double step = (n % 2 == 0 ? 1 : -1) * std::tgamma(n + 1) * std::pow(x, -n - 1);
      EXPECT_NEAR((Polygamma(n, x + 1) - step) / Polygamma(n, x), 1, 1e-12) << n << " " << x;
    }
  }
}

TEST_F(SpecialTest, PolesAndInfinities) {
  const Tensor x = F32({-2, -0.0F, 0, kInf, -kInf, kNan});
  EXPECT_THAT(run(LgammaAttrs{}, {x}), TensorEq(F32({kInf, kInf, kInf, kInf, kInf, kNan})));
  EXPECT_THAT(run(DigammaAttrs{}, {x}), TensorEq(F32({kNan, kInf, -kInf, kInf, kNan, kNan})));
  EXPECT_THAT(run(PolygammaAttrs{1}, {x}), TensorEq(F32({kInf, kInf, kInf, 0, kNan, kNan})));
  EXPECT_THAT(run.Error(PolygammaAttrs{0}, {x}), ::testing::HasSubstr("from 1 to 170"));
}

TEST_F(SpecialTest, LogitHoldsItsArgumentOnlyWithAnEps) {
  const Tensor x = F32({-1, 0, 0.25, 1, kNan});
  const float edge = std::log(3.0F);
  EXPECT_THAT(run(LogitAttrs{}, {x}), TensorNear(F32({kNan, -kInf, -edge, kInf, kNan})));
  EXPECT_THAT(run(LogitAttrs{0.25}, {x}), TensorNear(F32({-edge, -edge, -edge, edge, kNan})));
  EXPECT_THAT(GradientsOf(LogitAttrs{0.25}, {F32({0, 0.25, 0.5, 2})})[0][0],
              TensorNear(F32({0, 16.0F / 3, 4, 0})));
  EXPECT_THAT(GradientsOf(LogitAttrs{}, {F32({0, 2})})[0][0], TensorEq(F32({kInf, kNan})));
}

TEST_F(SpecialTest, GradientsMatchDifferences) {
  for (const Op& op : std::vector<Op>{AsinhAttrs{}, AtanhAttrs{}, ErfinvAttrs{}, LogitAttrs{},
                                      LogitAttrs{0.4F}, LgammaAttrs{}, DigammaAttrs{}}) {
    CheckGradient(op, {F32({0.3F, 0.5F, 0.8F})}, {.orders = 2});
  }
  CheckGradient(AcoshAttrs{}, {Random({2, 3}, 1, 1.2, 9)}, {.orders = 2});
  CheckGradient(PolygammaAttrs{2}, {F32({-1.5, 1.2F, 30})});
}

TEST_F(SpecialTest, CopysignAndHeaviside) {
  EXPECT_THAT(run(CopysignAttrs{}, {F32({2, -3}), F32({-0.0F})}), TensorEq(F32({-2, -3})));
  EXPECT_THAT(run(CopysignAttrs{}, {I32({2, -3, -4}), I32({-1, 0, -1})}),
              TensorEq(I32({-2, 3, -4})));
  EXPECT_THAT(run(HeavisideAttrs{}, {F32({-1, 0, 2, kNan}), F32({5})}),
              TensorEq(F32({0, 5, 1, 0})));
  CheckGradient(CopysignAttrs{}, {F32({2, -3}, Shape{2, 1}), F32({1, -1, -2})});
  CheckGradient(HeavisideAttrs{}, {F32({2, -3}, Shape{2, 1}), F32({1, -1, -2})});
  const TensorLists at_zero = GradientsOf(HeavisideAttrs{}, {F32({0, 0, 1}), F32({5})});
  EXPECT_THAT(at_zero[0][0], TensorEq(F32({0, 0, 0})));
  EXPECT_THAT(at_zero[1][0], TensorEq(F32({2})));
}

}  // namespace
}  // namespace proa::phi::reference
