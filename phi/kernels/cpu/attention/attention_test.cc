#include <algorithm>
#include <cmath>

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

TEST_F(AttentionTest, CausalWithGroupedHeadsAndBoolMasks) {
  const KernelChecker check(RegisterAttentionKernels);
  for (int i = 0; i < 60; ++i) {
    SCOPED_TRACE(i);
    const int64_t shared = Pick(1, 3);
    const int64_t heads = shared * Pick(1, 3);
    const int64_t queries = i % 4 == 0 ? Pick(1, 4) : Pick(1, 170);
    const int64_t keys = Pick(1, i % 5 == 0 ? 400 : 100);
    const int64_t depth = Pick(1, 20);
    const auto maybe = [&](int64_t size) { return Pick(0, 2) == 0 ? 1 : size; };
    const Shape shape = {maybe(2), maybe(heads), maybe(queries), maybe(keys)};
    TestOperand mask;
    if (i % 3 == 1) mask = Values(shape);
    if (i % 3 == 2) {
      const Tensor seen = Ok(Tensor::Allocate(DType::kBool, shape));
      for (bool& flag : seen.values<bool>()) flag = Pick(0, 3) > 0;
      mask = seen;
    }
    const FusedAttentionAttrs attrs{
        .scale = 3, .causal = Coin(), .hidden = Coin() ? -INFINITY : -2, .heads_first = Coin()};
    const auto per_key = [&](int64_t count, int64_t size) {
      return Values(attrs.heads_first ? Shape{2, count, keys, size} : Shape{2, keys, count, size});
    };
    check(attrs, {Values({2, queries, heads, depth}), per_key(shared, depth),
                  per_key(Coin() ? shared : heads, Pick(1, 20)), mask});
  }
}

TEST_F(AttentionTest, WithWholeBlocksHiddenAndScoresThatAreNotFinite) {
  const KernelChecker check(RegisterAttentionKernels);
  constexpr int64_t kKeys = 500;
  for (const int64_t queries : {1, 21}) {
    const Tensor mask = Values({1, 4, queries, kKeys});
    const auto row = [&](int64_t head) { return mask.data<float>() + head * queries * kKeys; };
    std::fill_n(row(0), kKeys - 3, -INFINITY);
    std::fill_n(row(1), kKeys, -INFINITY);
    row(2)[300] = INFINITY;
    row(3)[7] = NAN;
    check(FusedAttentionAttrs{},
          {Values({1, queries, 4, 5}), Values({1, kKeys, 4, 5}), Values({1, kKeys, 4, 3}), mask});
    check(FusedAttentionAttrs{},
          {Values({1, queries, 2, 5}), Values({1, 0, 2, 5}), Values({1, 0, 2, 3}), {}});
  }
}

}  // namespace
}  // namespace proa::phi::cpu
