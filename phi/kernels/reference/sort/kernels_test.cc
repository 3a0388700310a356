#include "proa/phi/kernels/reference/kernels.h"

#include <cstdint>
#include <limits>
#include <tuple>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/sort_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

using ::testing::ElementsAre;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

auto Is(const Tensor& tensor) { return ElementsAre(TensorEq(tensor)); }

class SortTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterSortKernels};
};

TEST_F(SortTest, SortsStablyWithNanGreatest) {
  const Tensor x = F32({1, kNan, 1, 3, 0});
  const TensorLists up = Ok(run.All(ArgsortAttrs{}, {x}));
  EXPECT_THAT(up[0][0], TensorEq(F32({0, 1, 1, 3, kNan})));
  EXPECT_THAT(up[1][0], TensorEq(I64({4, 0, 2, 3, 1})));
  EXPECT_THAT(Ok(run.All(ArgsortAttrs{0, true}, {x}))[1][0], TensorEq(I64({1, 3, 0, 2, 4})));
  EXPECT_THAT(Ok(run.All(TopkAttrs{}, {x, I32({3})}))[1][0], TensorEq(I64({1, 3, 0})));
  EXPECT_THAT(run(TopkAttrs{0, false}, {I32({5, 1, 2, 6, 3, 0}, Shape{3, 2}), I32({2})}),
              TensorEq(I32({2, 0, 3, 1}, Shape{2, 2})));
  EXPECT_THAT(run(TopkAttrs{}, {F32({4}, Shape{}), I32({1})}), TensorEq(F32({4}, Shape{})));
  EXPECT_THAT(run.Error(TopkAttrs{}, {x, I32({6})}), HasSubstr("k must be from 0 to 5"));
  CheckGradient(TopkAttrs{0}, {Random({4, 3}, 1), I32({2})});
  CheckGradient(ArgsortAttrs{}, {Random({2, 4}, 1)});
  CheckGradient(ArgsortAttrs{}, {Random({}, 1)});
}

TEST_F(SortTest, Searchsorted) {
  const Tensor sorted = F32({1, 3, 3, 5});
  EXPECT_THAT(run(SearchsortedAttrs{}, {sorted, F32({3, 0, kNan})}), TensorEq(I64({1, 0, 4})));
  EXPECT_THAT(run(SearchsortedAttrs{true, true}, {sorted, I64({3}, Shape{})}),
              TensorEq(I32({3}, Shape{})));
  EXPECT_THAT(run(SearchsortedAttrs{}, {Iota({2, 2}, DType::kInt32), F32({0.5F, 2}, Shape{2, 1})}),
              TensorEq(I64({1, 0}, Shape{2, 1})));
  EXPECT_THAT(run.Error(SearchsortedAttrs{}, {Iota({2, 2}), Iota({3, 1})}),
              HasSubstr("'values' must have shape [2,?]"));
}

TEST(Unique, GivesValuesPlacesAndCounts) {
  const OpRunner run(reference::RegisterSortKernels);
  const Tensor x = I64({3, 1, 3, 2, 1, 3}, Shape{2, 3});
  EXPECT_THAT(Ok(run.All(UniqueAttrs{}, {x})),
              ElementsAre(Is(I64({1, 2, 3})), Is(I64({1, 3, 0})), Is(I64({2, 0, 2, 1, 0, 2})),
                          Is(I64({2, 1, 3}))));
  EXPECT_THAT(Ok(run.All(UniqueAttrs{.dtype = DType::kInt32, .is_sorted = false}, {x})),
              ElementsAre(Is(I64({3, 1, 2})), Is(I32({0, 1, 3})), Is(I32({0, 1, 0, 2, 1, 0})),
                          Is(I32({3, 2, 1}))));
  EXPECT_THAT(run(UniqueAttrs{.axis = {-1}}, {F32({2, 1, 2, 2, 5, 9, 4, 5}, Shape{2, 4})}),
              TensorEq(F32({1, 2, 2, 9, 4, 5}, Shape{2, 3})));
  EXPECT_THAT(run(UniqueAttrs{}, {F32({NAN, 0, NAN, -0.0, -1})}), TensorEq(F32({-1, 0, NAN, NAN})));
  EXPECT_THAT(run(UniqueAttrs{}, {F32({})}), TensorEq(F32({})));
}

TEST(UniqueConsecutive, GivesRuns) {
  const OpRunner run(reference::RegisterSortKernels);
  EXPECT_THAT(Ok(run.All(UniqueConsecutiveAttrs{}, {I32({4, 4, 1, 4})})),
              ElementsAre(Is(I32({4, 1, 4})), Is(I64({0, 0, 1, 2})), Is(I64({2, 1, 1}))));
}

TEST(Bincount, CountsOrSums) {
  const OpRunner run(reference::RegisterSortKernels);
  const Tensor x = I32({2, 0, 2});
  EXPECT_THAT(run(BincountAttrs{}, {x, {}, I64({5})}), TensorEq(I64({1, 0, 2, 0, 0})));
  EXPECT_THAT(run(BincountAttrs{}, {x, F32({1, 2, 4}), I64({0})}), TensorEq(F32({2, 0, 5})));
  EXPECT_THAT(run.Error(BincountAttrs{}, {I32({-1}), {}, I64({0})}), HasSubstr("holds -1"));
  const Tensor huge = I64({std::numeric_limits<int64_t>::max()});
  EXPECT_FALSE(run.All(BincountAttrs{}, {huge, {}, I64({0})}).ok());
  CheckGradient(BincountAttrs{}, {x, Random({3}, 1), I64({4})});
}

}  // namespace
}  // namespace proa::phi::reference
