#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

using AddLayerNormTest = RandomTest;

TEST_F(AddLayerNormTest, AgreesWithItsDecomposition) {
  const KernelChecker check(RegisterLayerNormKernels);
  for (int i = 0; i < 12; ++i) {
    const Shape shape = {Pick(1, 90), Pick(1, 3), Pick(2, 70)};
    const int64_t length = shape[2] * (i % 3 == 0 ? shape[1] : 1);
    check(FusedAddLayerNormAttrs{.begin_norm_axis = i % 3 == 0 ? 1 : -1},
          {Values(shape), Values(shape), MaybeBias(length), MaybeBias(length)},
          {.optional_outputs = i % 2 == 0});
  }
}

}  // namespace
}  // namespace proa::phi::cpu
