#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/attention/register.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

using AttentionTest = RandomTest;

TEST_F(AttentionTest, WithEachKindOfMask) {
  const KernelChecker check(RegisterAttentionKernels);
  for (int i = 0; i < 20; ++i) {
    const int64_t heads = Pick(1, 3);
    const int64_t queries = Pick(1, 110);
    const int64_t keys = Pick(1, 90);
    const int64_t depth = Pick(1, 33);
    const auto maybe = [&](int64_t size) { return Pick(0, 2) == 0 ? 1 : size; };
    TestOperand mask;
    if (i % 3 > 0) mask = Values({maybe(2), maybe(heads), maybe(queries), maybe(keys)});
    check(FusedAttentionAttrs{Coin() ? 1.0F : 0.3F},
          {Values({2, queries, heads, depth}), Values({maybe(2), keys, maybe(heads), depth}),
           Values({maybe(2), keys, maybe(heads), Pick(1, 70)}), mask});
  }
}

}  // namespace
}  // namespace proa::phi::cpu
