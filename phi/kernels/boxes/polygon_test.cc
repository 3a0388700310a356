#include "proa/phi/kernels/boxes/polygon.h"

#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace proa::phi::boxes {
namespace {

using Numbers = std::vector<double>;

double Overlap(const Numbers& a, const Numbers& b) {
  return Polygon(absl::MakeConstSpan(a)).IntersectionOverUnion(Polygon(absl::MakeConstSpan(b)));
}

// By the sides that a ray to the right crosses.
bool Contains(const Numbers& polygon, double x, double y) {
  bool inside = false;
  for (size_t i = 0, j = polygon.size() - 2; i < polygon.size(); j = i, i += 2) {
    if ((polygon[i + 1] > y) == (polygon[j + 1] > y)) continue;
    const double along = (y - polygon[i + 1]) / (polygon[j + 1] - polygon[i + 1]);
    inside ^= x < std::lerp(polygon[i], polygon[j], along);
  }
  return inside;
}

TEST(Polygon, KnownOverlaps) {
  const Numbers square = {0, 0, 2, 0, 2, 2, 0, 2};
  EXPECT_DOUBLE_EQ(Overlap(square, square), 1);
  EXPECT_DOUBLE_EQ(Overlap(square, {1, 0, 0, 1, 1, 2, 2, 1}), 0.5);
  EXPECT_DOUBLE_EQ(Overlap(square, {1, 0, 3, 0, 3, 2, 1, 2}), 1.0 / 3);
  EXPECT_EQ(Overlap(square, {2, 0, 4, 0, 4, 2, 2, 2}), 0);
  EXPECT_EQ(Overlap(square, {0, 0, 1, 1, 2, 2, 1, 1}), 0);
  EXPECT_EQ(Overlap(square, {0, 0, 2, 0, NAN, 2, 0, 2}), 0);
  EXPECT_EQ(Overlap(square, {0, 0, 2, 0, INFINITY, 2, 0, 2}), 0);
}

TEST(Polygon, AgreesWithCountingPoints) {
  std::mt19937 bits(1);
  std::uniform_real_distribution<double> uniform(0.2, 1);
  // A star, which is seldom convex, and winds either way.
  const auto star = [&](int corners) {
    const double step = (bits() % 2 == 0 ? 2 : -2) * std::numbers::pi / corners;
    const double first = 6 * uniform(bits);
    Numbers numbers;
    for (int i = 0; i < corners; ++i) {
      const double radius = uniform(bits);
      numbers.push_back(radius * std::cos(first + (i * step)));
      numbers.push_back(radius * std::sin(first + (i * step)));
    }
    return numbers;
  };
  for (int round = 0; round < 20; ++round) {
    const Numbers a = star(4 + (round % 4 * 4));
    const Numbers b = star(4 + (round % 4 * 4));
    double both = 0;
    double either = 0;
    for (int row = -100; row <= 100; ++row) {
      for (int column = -100; column <= 100; ++column) {
        const bool in_a = Contains(a, column / 100.0, row / 100.0);
        const bool in_b = Contains(b, column / 100.0, row / 100.0);
        both += in_a && in_b ? 1 : 0;
        either += in_a || in_b ? 1 : 0;
      }
    }
    EXPECT_NEAR(Overlap(a, b), both / either, 0.005) << "round " << round;
  }
}

}  // namespace
}  // namespace proa::phi::boxes
