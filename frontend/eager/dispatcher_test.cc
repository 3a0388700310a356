#include "proa/frontend/eager/dispatcher.h"

#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "proa/frontend/api/testing.h"
#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/kernel_cache.h"

namespace proa::eager {
namespace {

using ::proa::testing::Counting;
using ::proa::testing::Floats;
using ::proa::testing::ThrowsWith;
using ::proa::testing::Values;
using ::testing::ElementsAre;

TEST(Dispatcher, GivesAKernelADenseCopyOfAStridedInput) {
  const Tensor transposed = math::Transpose(Counting({2, 3}), {.perm = {1, 0}});
  EXPECT_THAT(Values(transposed + Floats({10, 20})), ElementsAre(10, 23, 11, 24, 12, 25));
}

TEST(Dispatcher, AnErrorNamesTheOpAndItsInputs) {
  EXPECT_THAT([] { math::Matmul(Counting({2, 3}), Counting({4, 5})); },
              ::testing::AllOf(ThrowsWith("matmul: "), ThrowsWith("[2,3], y is float32[4,5]")));
  EXPECT_THAT([] { Dispatcher().Emit(phi::AddAttrs{}, {{Floats({1})}}, 0); },
              ThrowsWith("add: takes 2 inputs, but has 1"));
}

TEST(Dispatcher, RunsACompositeOp) {
  EXPECT_THAT(Values(math::Lerp(Floats({0, 10}), Floats({4, 30}), Floats({0.25}))),
              ElementsAre(1, 15));
}

TEST(Dispatcher, AnErrorInAPartNamesTheCompositeOp) {
  const Tensor at = math::Cast(Counting({1, 3}), {.dtype = phi::DType::kInt64});
  EXPECT_THAT([&] { math::IndexSample(Counting({1, 2}), at); },
              ::testing::AllOf(ThrowsWith("index_sample: "), ThrowsWith("out of range")));
}

TEST(Dispatcher, SizesAnOutputByItsDataOnEachCall) {
  EXPECT_THAT(Values(math::Nonzero(Floats({0, 1, 1}))), ElementsAre(1, 2));
  EXPECT_THAT(Values(math::Nonzero(Floats({1, 0, 0}))), ElementsAre(0));
}

TEST(Dispatcher, TellsCallsApartByTheElementsThatDecideAShape) {
  const Tensor x = Counting({2, 2});
  EXPECT_THAT(Values(math::Sum(x, {0})), ElementsAre(2, 4));
  EXPECT_THAT(Values(math::Sum(x, {1})), ElementsAre(1, 5));
}

TEST(Dispatcher, FreesATensorWithItsLastHandle) {
  const int64_t before = LiveBytes();
  {
    const Tensor y = Counting({1000}) * 2;
    EXPECT_EQ(LiveBytes() - before, 4000);
  }
  EXPECT_EQ(LiveBytes(), before);
}

TEST(Dispatcher, ThreadsShareATensor) {
  const Tensor x = Counting({100});
  std::vector<double> totals(4);
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&, i] { totals[i] = testing::Total(x * i).item().as<double>(); });
    }
  }
  EXPECT_THAT(totals, ElementsAre(0, 4950, 9900, 14850));
}

TEST(KernelCache, DropsWhatWasUsedLeastRecently) {
  KernelCache cache(/*max_entries=*/2);
  const phi::Op exp = phi::ExpAttrs{};
  const auto get = [&](int64_t size) {
    const Array x = Array::Allocate(phi::DType::kFloat32, {size});
    Call call{.op = exp, .inputs = {{&x}}};
    call.arity.Append(1);
    return cache.Get(call);
  };
  const std::shared_ptr<const BoundOp> one = get(1);
  const std::shared_ptr<const BoundOp> two = get(2);
  EXPECT_EQ(get(1), one);
  get(3);
  EXPECT_EQ(cache.size(), 2U);
  EXPECT_EQ(get(1), one);
  EXPECT_NE(get(2), two);
}

}  // namespace
}  // namespace proa::eager
