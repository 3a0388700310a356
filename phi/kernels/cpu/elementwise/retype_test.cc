#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/elementwise/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

class RetypeTest : public testing::Test {
 protected:
  Tensor As(DType dtype, const Tensor& x) const {
    return Ok(Evaluate(check_.kernels(), CastAttrs{.dtype = dtype}, {{x}}))[0][0];
  }

  // Halves from -4 to 4, and some that no integer holds.
  Tensor Elements(DType dtype, int64_t count) const {
    const Tensor x = Random({count}, count, -8, 8);
    for (float& value : x.values<float>()) value = std::round(value) / 2;
    const std::vector<float> special = {NAN, INFINITY, -3e10F, 1e-40F, 300};
    if (count > 40) std::ranges::copy(special, x.data<float>() + 30);
    return As(dtype, x);
  }

  const KernelChecker check_{RegisterRetypeKernels};
  const CheckOptions exact_{.tolerance = 0, .each_target = false};
};

TEST_F(RetypeTest, Cast) {
  const auto dtypes = {DType::kBool, DType::kUint8, DType::kInt32, DType::kInt64, DType::kFloat32};
  for (const DType from : dtypes) {
    for (const DType to : dtypes) {
      for (const int64_t count : {1, 77, 50001})
        check_(CastAttrs{.dtype = to}, {Elements(from, count)}, exact_);
    }
  }
  EXPECT_EQ(check_.Chosen(CastAttrs{.dtype = DType::kFloat64}, {F32({1})}), "reference");
}

TEST_F(RetypeTest, CastOfHalvesGivesTheBitsOfTheReference) {
  const auto expect_same_bits = [&](const Tensor& x, DType to) {
    const CastAttrs cast{.dtype = to};
    EXPECT_EQ(check_.Chosen(cast, {x}), "cpu");
    const Tensor wanted = As(to, x);
    ForEachTarget([&] {
      const Tensor got = Ok(Evaluate(check_.kernels(), cast, {{x}},
                                     {.backends = {Backend::kCpu}, .threads = 3}))[0][0];
      EXPECT_EQ(std::memcmp(got.raw(), wanted.raw(), wanted.bytes()), 0)
          << x.numel() << " of " << Name(x.dtype()) << " to " << Name(to);
    });
  };
  // Every upper half of a float, with each lower half that is at or beside a tie of either type.
  std::vector<float> floats;
  for (uint32_t high = 0; high <= 0xffff; ++high) {
    for (const uint32_t tie : {0, 0x1000, 0x2000, 0x3000, 0x4000, 0x8000, 0xf000}) {
      for (const int step : {-1, 0, 1})
        floats.push_back(std::bit_cast<float>((high << 16) + tie + step));
    }
  }
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    const Tensor halves = Ok(Tensor::Allocate(dtype, {1 << 16}));
    auto* bits = static_cast<uint16_t*>(halves.view().data);
    std::iota(bits, bits + halves.numel(), 0);
    expect_same_bits(halves, DType::kFloat32);
    expect_same_bits(Tensor::Of<float>(floats, {std::ssize(floats)}), dtype);
    for (int64_t count = 1; count < 35; ++count) {
      expect_same_bits(Elements(dtype, count), DType::kFloat32);
      expect_same_bits(Random({count}, count), dtype);
    }
  }
}

TEST_F(RetypeTest, ComparisonWithANumber) {
  const std::vector<Op> ops = {EqualAttrs{},     NotEqualAttrs{},    LessThanAttrs{},
                               LessEqualAttrs{}, GreaterThanAttrs{}, GreaterEqualAttrs{}};
  for (const Op& op : ops) {
    for (const DType dtype : {DType::kInt32, DType::kInt64, DType::kFloat32}) {
      check_(op, {Elements(dtype, 77), As(dtype, F32({0}).Reshaped({1, 1}))}, exact_);
      check_(op, {Elements(dtype, 50001), As(dtype, F32({2}))}, exact_);
    }
    EXPECT_EQ(check_.Chosen(op, {F32({1}), F32({1, 2})}), "reference");
  }
}

}  // namespace
}  // namespace proa::phi::cpu
