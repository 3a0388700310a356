#include "proa/phi/core/dim.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/testing/substitute.h"

namespace proa::phi {
namespace {

constexpr int64_t kMin = std::numeric_limits<int64_t>::min();
constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

class DimTest : public testing::Test {
 protected:
  SymbolTable table_;
  const Dim n_ = table_.NewSymbol();
  const Dim m_ = table_.NewSymbol();
  const Dim k_ = table_.NewSymbol();
};

TEST_F(DimTest, ComputesWithNumbers) {
  EXPECT_EQ(Dim(7) + 2, 9);
  EXPECT_EQ(Dim(7) - 9, -2);
  EXPECT_EQ(Dim(7) * 2, 14);
  EXPECT_EQ(Dim(-7) / 2, -3);
  EXPECT_EQ(Dim(7) / -1, -7);
  EXPECT_EQ(FloorDivide(Dim(-7), 2), -4);
  EXPECT_EQ(FloorDivide(Dim(7), -2), -4);
  EXPECT_EQ(FloorDivide(Dim(-8), 2), -4);
}

TEST_F(DimTest, OverflowAndDivisionByZeroAreUnknown) {
  for (const Dim dim : {Dim(kMax) + 1, Dim(kMin) - 1, Dim(kMax) * 2, Dim(kMin) / -1, Dim(1) / 0,
                        FloorDivide(Dim(kMin), -1), FloorDivide(Dim(-1), 0), n_ / 0, n_ + kMax + 1,
                        n_ * kMax * 2, n_ * kMin / (0 - n_), Max(n_ * kMin, 0)}) {
    EXPECT_TRUE(dim.is_unknown());
  }
}

TEST_F(DimTest, UnknownSpreadsExceptThroughZero) {
  const Dim unknown = Dim::Unknown();
  for (const Dim dim : {n_ + unknown, unknown - n_, unknown * 2, unknown / 2, n_ / unknown,
                        FloorDivide(unknown, 2), Max(unknown, 0), Min(n_, unknown)}) {
    EXPECT_TRUE(dim.is_unknown());
  }
  EXPECT_EQ(0 * unknown, 0);
}

TEST_F(DimTest, EqualExpressionsAreEqual) {
  EXPECT_EQ((n_ + 1) - 1, n_);
  EXPECT_EQ(n_ + m_, m_ + n_);
  EXPECT_EQ(n_ + n_, 2 * n_);
  EXPECT_EQ((n_ + 3) - n_, 3);
  EXPECT_EQ((n_ + 1) * (n_ - 1), (n_ * n_) - 1);
  EXPECT_EQ(n_ * m_ * 8 / m_, n_ * 8);
  EXPECT_EQ(n_ * (m_ + 1) * 6 / ((2 * m_) + 2), 3 * n_);
  EXPECT_EQ(((2 * n_) + 1) / 2, n_);
  EXPECT_EQ((n_ + 2) / 2, (n_ / 2) + 1);
  EXPECT_EQ(n_ / 2 / 3, n_ / 6);
  EXPECT_EQ(((2 * n_) + 1) / 4, n_ / 2);
  EXPECT_EQ(Max(n_, 0), n_);
  EXPECT_EQ(Max(n_, 3), Max(3, n_));
  EXPECT_EQ(Min(n_, n_ + m_), n_);
  EXPECT_EQ(Max(Max(n_ - 1, 0) - 2, 0), Max(n_ - 3, 0));
}

TEST_F(DimTest, ExpressionsThatMayDifferAreNotEqual) {
  EXPECT_NE(n_ + 1, n_);
  EXPECT_NE(n_ / 2 * 2, n_);
  EXPECT_NE(Max(n_ - 1, 0) + 1, n_);
  EXPECT_NE((n_ - 1) / 2, FloorDivide(n_ - 1, 2));  // They part at 0.
  EXPECT_TRUE((n_ / m_).is_unknown());
}

TEST_F(DimTest, AVariableMayBeZeroAndAnExpressionNegative) {
  EXPECT_TRUE(AtLeast(n_, 0) && AtLeast((n_ * m_) + 2, 2) && AtLeast(Max(n_ - m_, 1), 1));
  EXPECT_TRUE(AtLeast(Min(n_, 512), 0) && AtLeast(Min(n_ + 1, m_ + 2), 1));
  EXPECT_FALSE(AtLeast(Min(n_, m_ - 1), 0));
  EXPECT_FALSE(AtLeast(n_, 1) || AtLeast(n_ - 1, 0) || AtLeast(n_ - m_, -100));
  EXPECT_FALSE(AtLeast(Dim::Unknown(), 0));
}

TEST_F(DimTest, AnExpressionsSizeIsBounded) {
  Dim sum = 0;
  Dim power = n_;
  Dim nested = n_;
  for (int i = 0; i < 100; ++i) {
    sum = sum + table_.NewSymbol();
    power = power * n_;
    nested = Max(nested - m_, 0);
  }
  EXPECT_TRUE(sum.is_unknown() && power.is_unknown() && nested.is_unknown());
}

TEST_F(DimTest, SymbolsOfTwoTablesDoNotMix) {
  SymbolTable other;
  const Dim first = other.NewSymbol();
  EXPECT_NE(first, n_);
  EXPECT_NE(first + 1, n_ + 1);
  EXPECT_TRUE((first - n_).is_unknown());
}

TEST_F(DimTest, ASymbolOutlivesItsTable) {
  auto table = std::make_unique<SymbolTable>();
  const Dim variable = table->NewSymbol();
  const Dims dims = {variable, variable + 1};
  table.reset();
  EXPECT_EQ(Dims(dims), dims);
  EXPECT_TRUE(Product(dims).is_unknown());
  EXPECT_TRUE((variable + 1).is_unknown());
}

TEST_F(DimTest, ThreadsGetOneSymbolForAnExpression) {
  std::array<Dims, 4> results;
  std::vector<std::thread> threads;
  for (Dims& dims : results) {
    threads.emplace_back([&] {
      for (int i = 0; i < 200; ++i) {
        const SymbolTable brief;
        dims.push_back(((n_ + i) * m_) / 7);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Dims& dims : results) EXPECT_EQ(dims, results[0]);
}

TEST_F(DimTest, ComparesOnlyWhatIsSure) {
  EXPECT_NE(n_, 0);
  EXPECT_NE(Dim::Unknown(), Dim::Unknown());
  EXPECT_TRUE(Differ(2, 3));
  EXPECT_FALSE(Differ(n_, m_) || Differ(n_, 3) || Differ(3, 3));
  EXPECT_EQ(Unify(n_, 3), Dim(3));
  EXPECT_EQ(Unify(3, n_), Dim(3));
  EXPECT_EQ(Unify(Dim::Unknown(), n_), n_);
  EXPECT_EQ(Unify(n_, Dim::Unknown()), n_);
  EXPECT_EQ(Unify(2, 3), std::nullopt);
}

TEST_F(DimTest, Lists) {
  EXPECT_EQ(Product(Dims{1, n_, 1}), n_);
  EXPECT_EQ(Product(Dims{n_, m_, 0}), 0);
  EXPECT_EQ(ToNumbers(Dims{2, 3}), Shape({2, 3}));
  EXPECT_EQ(ToNumbers(Dims{2, n_}), std::nullopt);
  EXPECT_EQ(ToString(Dims{2, n_, Dim::Unknown()}), "[2,?,?]");
}

// A dim, and what plain integers give for it. Nothing after a division by zero.
struct Sample {
  Dim dim;
  std::optional<int64_t> value;
};

Sample RandomSample(int depth, absl::Span<const Sample> variables, std::mt19937& bits) {
  if (depth == 0) {
    const int64_t number = static_cast<int64_t>(bits() % 12) - 3;
    return bits() % 2 == 0 ? Sample{number, number} : variables[bits() % variables.size()];
  }
  const Sample a = RandomSample(depth - 1, variables, bits);
  const Sample b = RandomSample(bits() % 2 == 0 ? 0 : depth - 1, variables, bits);
  if (!a.value || !b.value) return {};
  const int64_t x = *a.value;
  const int64_t y = *b.value;
  switch (bits() % 7) {
    case 0:
      return {a.dim + b.dim, x + y};
    case 1:
      return {a.dim - b.dim, x - y};
    case 2:
      return {a.dim * b.dim, x * y};
    case 3:
      return {Max(a.dim, b.dim), std::max(x, y)};
    case 4:
      return {Min(a.dim, b.dim), std::min(x, y)};
    case 5:
      return y == 0 ? Sample{} : Sample{a.dim / b.dim, x / y};
    default:
      if (y == 0) return {};
      return {FloorDivide(a.dim, b.dim),
              static_cast<int64_t>(std::floor(static_cast<double>(x) / static_cast<double>(y)))};
  }
}

TEST_F(DimTest, RandomExpressionsAgreeWithNumbers) {
  std::mt19937 bits(1);
  int symbolic = 0;
  for (int round = 0; round < 20000; ++round) {
    std::array<int64_t, 3> values{};
    for (int64_t& value : values) value = static_cast<int64_t>(bits() % 4 == 0 ? 0 : bits() % 9);
    const Sample sample =
        RandomSample(1 + (round % 4), {{n_, values[0]}, {m_, values[1]}, {k_, values[2]}}, bits);
    if (!sample.value || sample.dim.is_unknown()) continue;
    symbolic += sample.dim.is_symbol() ? 1 : 0;
    ASSERT_EQ(Substitute(sample.dim, values), *sample.value) << "round " << round;
    ASSERT_FALSE(AtLeast(sample.dim, *sample.value + 1)) << "round " << round;
  }
  EXPECT_GT(symbolic, 5000);  // Always giving up would pass the rest.
}

}  // namespace
}  // namespace proa::phi
