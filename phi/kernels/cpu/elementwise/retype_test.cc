#include <algorithm>
#include <cmath>
#include <cstdint>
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
  EXPECT_EQ(check_.Chosen(CastAttrs{.dtype = DType::kFloat16}, {F32({1})}), "reference");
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
