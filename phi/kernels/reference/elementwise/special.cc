#include "proa/phi/kernels/reference/elementwise/special.h"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace proa::phi::reference {
namespace {

using ::std::numbers::pi;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// The Bernoulli numbers B2, B4 and so on, for the Euler-Maclaurin formula.
constexpr std::array kBernoulli = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                   5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
// From here on, those terms are enough.
constexpr double kAsymptotic = 12;

double Digamma(double x) {
  if (x < 0) {
    const double fraction = x - std::round(x);
    return fraction == 0 ? kNan : Digamma(1 - x) - (pi / std::tan(pi * fraction));
  }
  double sum = 0;
  while (x < kAsymptotic) sum -= 1 / x++;
  sum += std::log(x) - (0.5 / x);
  double power = 1;
  int order = 0;
  for (const double bernoulli : kBernoulli) {
    power /= x * x;
    order += 2;
    sum -= bernoulli / order * power;
  }
  return sum;
}

// Hurwitz's: the sum of (x + k) to the power of -s over k from 0 up, for s above 1.
double Zeta(int s, double x) {
  if (x < 0) {
    // The negative terms mirror a difference of two sums of positive ones.
    const double negative = Zeta(s, std::abs(std::ceil(x) - x)) - Zeta(s, 1 - x);
    return Zeta(s, x - std::floor(x)) + (s % 2 == 0 ? negative : -negative);
  }
  double sum = 0;
  while (x < kAsymptotic + s) sum += std::pow(x++, -s);
  sum += (std::pow(x, 1 - s) / (s - 1)) + (std::pow(x, -s) / 2);
  double term = std::pow(x, -s - 1) * s / 2;
  int order = 2;
  for (const double bernoulli : kBernoulli) {
    sum += bernoulli * term;
    term *= (s + order - 1) * (s + order) / ((order + 1) * (order + 2) * x * x);
    order += 2;
  }
  return sum;
}

}  // namespace

double InverseErf(double x) {
  const double size = std::abs(x);
  if (size == 1) return x * std::numeric_limits<double>::infinity();
  // Winitzki's approximation is within 1%, and each step of Halley's method triples the digits.
  constexpr double kWinitzki = 0.147;
  const double log = std::log1p(-size) + std::log1p(size);
  const double middle = (2 / (pi * kWinitzki)) + (log / 2);
  double y =
      size < 0.01 ? size : std::sqrt(std::sqrt((middle * middle) - (log / kWinitzki)) - middle);
  for (int step = 0; step < 4; ++step) {
    const double miss = size < 0.5 ? std::erf(y) - size : (1 - size) - std::erfc(y);
    const double slope = 2 * std::numbers::inv_sqrtpi * std::exp(-y * y);
    y -= miss / (slope + (y * miss));
  }
  return std::copysign(y, x);
}

double LogGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double Polygamma(int n, double x) {
  if (n == 0) return Digamma(x);
  return (n % 2 == 0 ? -1 : 1) * std::tgamma(n + 1) * Zeta(n + 1, x);
}

}  // namespace proa::phi::reference
