#include "proa/phi/kernels/reference/kernels.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/special_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The mean of exp(x * cos(t) - |x|) * cos(order * t) over a period, which this sum gives exactly.
double ScaledBesselIntegral(int order, double x) {
  constexpr int kPoints = 1000;
  double sum = 0;
  for (int i = 0; i < kPoints; ++i) {
    const double t = 2 * std::numbers::pi * i / kPoints;
    sum += std::exp((x * std::cos(t)) - std::abs(x)) * std::cos(order * t);
  }
  return sum / kPoints;
}

// For a whole order, it is the chance that a Poisson count of mean y stays below that.
double PoissonTail(int order, double y) {
  long double sum = 0;
  for (int k = 0; k < order; ++k)
    sum += std::exp((k * std::log(y * 1.0L)) - y - std::lgamma(k + 1.0L));
  return static_cast<double>(sum);
}

double Only(const Tensor& x) { return *x.data<double>(); }

TEST(Bessel, MatchesItsIntegral) {
  const OpRunner run(RegisterSpecialKernels);
  for (const double x : {0.0, 0.1, -2.0, 9.0, 24.9, -25.1, 600.0}) {
    const double scale = std::exp(-std::abs(x));
    EXPECT_NEAR(Only(run(I0eAttrs{}, {F64({x})})), ScaledBesselIntegral(0, x), 1e-13) << x;
    EXPECT_NEAR(Only(run(I1eAttrs{}, {F64({x})})), ScaledBesselIntegral(1, x), 1e-13) << x;
    EXPECT_NEAR(Only(run(I0Attrs{}, {F64({x})})) * scale, ScaledBesselIntegral(0, x), 1e-13) << x;
    EXPECT_NEAR(Only(run(I1Attrs{}, {F64({x})})) * scale, ScaledBesselIntegral(1, x), 1e-13) << x;
  }
  EXPECT_EQ(Only(run(I1Attrs{}, {F64({-kInfinity})})), -kInfinity);
  EXPECT_EQ(Only(run(I0eAttrs{}, {F64({kInfinity})})), 0);
}

TEST(Bessel, HasGradients) {
  const Tensor x = F64({-3, 0, 0.5, 4});
  CheckGradient(I0Attrs{}, {x}, {.orders = 2});
  CheckGradient(I1Attrs{}, {x});
  CheckGradient(I0eAttrs{}, {x});
  CheckGradient(I1eAttrs{}, {x});
}

TEST(Gammaincc, MatchesPoissonsTailAndTheErrorFunction) {
  const OpRunner run(RegisterSpecialKernels);
  const auto upper = [&](double x, double y) {
    return Only(run(GammainccAttrs{}, {F64({x}), F64({y})}));
  };
  for (const int order : {1, 7, 300, 100001}) {
    for (const double y : {0.3, order * 0.997, order * 1.0, (order * 1.002) + 2}) {
      EXPECT_NEAR(upper(order, y), PoissonTail(order, y), 1e-10) << order << " " << y;
    }
  }
  EXPECT_NEAR(upper(0.5, 9) / std::erfc(3), 1, 1e-13);
  EXPECT_EQ(upper(1e300, 1e300), 0.5);
  EXPECT_EQ(upper(2, 0), 1);
  EXPECT_EQ(upper(2, kInfinity), 0);
  EXPECT_THAT(run.Error(GammainccAttrs{}, {F32({1}), F32({-1})}), HasSubstr("y must not be"));
  CheckGradient(GammaincAttrs{}, {F64({0.5, 1, 4}), F64({0.2, 3}, Shape{2, 1})},
                {.constant = {GammaincAttrs::kX}});
}

TEST(Multigammaln, SumsShiftedLogGammas) {
  const OpRunner run(RegisterSpecialKernels);
  // Gamma(3) is 2, and Gamma(2.5) is three quarters of the root of pi.
  EXPECT_NEAR(Only(run(MultigammalnAttrs{.p = 2}, {F64({3})})), std::log(1.5 * std::numbers::pi),
              1e-12);
  EXPECT_THAT(run.Error(MultigammalnAttrs{.p = 0}, {F64({3})}), HasSubstr("at least 1"));
}

}  // namespace
}  // namespace proa::phi::reference
