// The kernels that pick elements by their order. Their results are exact.

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/reduce/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/sort_ops.h"

namespace proa::phi::cpu {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();

class SelectionTest : public RandomTest {
 protected:
  // With one long axis. Some have ties, and some are nearly all zeros, infinities and NaN.
  Tensor Elements(int round) {
    Shape shape = {Pick(1, 4), Pick(1, 20), Pick(1, 20)};
    shape[Pick(0, 2)] = Pick(1, round % 8 == 0 ? 1500 : 70);
    const Tensor x = Values(shape);
    constexpr auto kSpecial = std::to_array({0.0F, -0.0F, kInf, -kInf, NAN, NAN, NAN});
    for (float& value : x.values<float>()) {
      if (round % 3 > 0) value = std::round(value * 9);
      if (round % 3 == 2 && Pick(0, round % 2 == 0 ? 40 : 0) == 0) value = kSpecial[Pick(0, 6)];
    }
    return x;
  }

  const CheckOptions exact_{.tolerance = 0, .constant = {false, true}};
};

TEST_F(SelectionTest, ExtremesAlongAnyAxis) {
  const KernelChecker check(RegisterExtremeKernels);
  for (int round = 0; round < 90; ++round) {
    SCOPED_TRACE(round);
    const Tensor x = Elements(round);
    const int64_t axis = Pick(-3, 2);
    check(ArgmaxAttrs{.flatten = round % 10 == 0}, {x, I64({axis})}, exact_);
    check(ArgminAttrs{.dtype = DType::kInt32}, {x, I64({axis})}, exact_);
    check(MaxAttrs{}, {x, round % 7 == 0 ? I64({0, 1}) : I64({axis})}, exact_);
    check(MinAttrs{.keepdim = true}, {x, round % 7 == 0 ? I64({}) : I64({axis})}, exact_);
  }
  check(ArgmaxAttrs{}, {F32({NAN, NAN, NAN}), I64({0})}, exact_);
  check(ArgmaxAttrs{}, {F32({NAN, -kInf}), I64({0})}, exact_);
  EXPECT_EQ(check.Chosen(MaxAttrs{}, {Iota({2, 3, 2}), I64({0, 2})}, exact_), "reference");
}

TEST_F(SelectionTest, TopkAndArgsortKeepEqualElementsInOrder) {
  const KernelChecker check(RegisterSortKernels);
  const CheckOptions options{.tolerance = 0, .each_target = false};
  for (int round = 0; round < 120; ++round) {
    SCOPED_TRACE(round);
    const Tensor x = Elements(round);
    const auto axis = static_cast<int>(Pick(-3, 2));
    const int64_t k = Pick(1, Coin() ? x.dim(axis) : std::min<int64_t>(x.dim(axis), 5));
    check(TopkAttrs{.axis = axis, .largest = Coin()}, {x, I64({k})}, options);
    check(ArgsortAttrs{.axis = axis, .descending = Coin()}, {x}, options);
  }
  for (const bool largest : {false, true})
    check(TopkAttrs{.largest = largest}, {Iota({2, 5000}), I64({300})}, options);
}

TEST_F(SelectionTest, AnyAndAll) {
  const KernelChecker check(RegisterAnyAllKernels);
  const std::vector<std::vector<int64_t>> last_axes = {{}, {2}, {-1}, {2, -2}, {0, 1, 2}};
  for (int i = 0; i < 60; ++i) {
    const Tensor x = Ok(Tensor::Allocate(DType::kBool, {Pick(1, 3), Pick(1, 9), Pick(0, 40)}));
    for (bool& value : x.values<bool>()) value = (Pick(0, 50) == 0) == (i % 2 == 0);
    check(AnyAttrs{.axis = last_axes[i % 5], .keepdim = Coin()}, {x}, {.each_target = false});
    check(AllAttrs{.axis = last_axes[i % 5], .keepdim = Coin()}, {x}, {.each_target = false});
    EXPECT_EQ(check.Chosen(AnyAttrs{.axis = {i % 2, -1 - i % 2 * 2}}, {x}), "reference");
  }
}

}  // namespace
}  // namespace proa::phi::cpu
