// The constants of Winograd's transforms, worked out from the points when compiling.

#ifndef PROA_PHI_KERNELS_CPU_WINOGRAD_POLYNOMIALS_H_
#define PROA_PHI_KERNELS_CPU_WINOGRAD_POLYNOMIALS_H_

#include <array>

namespace proa::phi::cpu {

// The points are 0, infinity, and plus and minus each root. So with z for the variable, all that
// the transforms need are polynomials in z^2.
template <int kPoints>
struct Polynomials {
  static constexpr int kPairs = kPoints / 2 - 1;

  constexpr Polynomials() {
    // These are exact in binary, and near to the ones that round least. The usual 1 and 2 would
    // give six points four times the error.
    const auto chosen = kPairs == 2 ? std::array{0.625, 1.5, 0.0} : std::array{0.5, 1.0, 2.0};
    for (int skipped = 0; skipped <= kPairs; ++skipped) {
      const double root = skipped < kPairs ? chosen[skipped] : 0;
      std::array<double, kPairs + 1> product = {1};
      double value = skipped < kPairs ? 2 * root * root : 1;
      for (int other = 0; other < kPairs; ++other) {
        if (other == skipped) continue;
        const double square = chosen[other] * chosen[other];
        for (int i = kPairs; i >= 0; --i)
          product[i] = (i > 0 ? product[i - 1] : 0) - square * product[i];
        value *= root * root - square;
      }
      for (int i = 0; i <= kPairs; ++i) vanishing[skipped][i] = static_cast<float>(product[i]);
      double power = 1;
      for (int k = 0; k < kPoints; ++k, power *= root) {
        powers[skipped][k] = static_cast<float>(power);
        weights[skipped][k] = static_cast<float>(power / value);
      }
    }
  }

  // Each has a row for each pair, and a last one for 0 and infinity.

  // The coefficients of the polynomial in z^2 that vanishes at all other pairs, from the constant
  // term up. The leading one is 1.
  std::array<std::array<float, kPairs + 1>, kPairs + 1> vanishing{};
  std::array<std::array<float, kPoints>, kPairs + 1> powers{};  // Of the root.
  // The powers over the product of the root's distances to the other points, as Lagrange's
  // interpolation needs.
  std::array<std::array<float, kPoints>, kPairs + 1> weights{};
};

template <int kPoints>
inline constexpr Polynomials<kPoints> kPolynomials;

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_WINOGRAD_POLYNOMIALS_H_
