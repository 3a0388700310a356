#include <cmath>
#include <cstdint>
#include <limits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/scan_ops.h"
#include "proa/phi/ops/sort_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Repeat = RepeatInterleaveWithTensorIndexAttrs;

auto Is(const Tensor& tensor) { return ElementsAre(TensorEq(tensor)); }

TEST(Cumprod, RunsEitherWay) {
  const OpRunner run(reference::RegisterSequenceKernels);
  const Tensor x = F32({2, 3, 4, 5, 0, 7}, Shape{2, 3});
  EXPECT_THAT(run(CumprodAttrs{}, {x}), TensorEq(F32({2, 6, 24, 5, 0, 0}, Shape{2, 3})));
  EXPECT_THAT(run(CumprodAttrs{.dim = 0, .exclusive = true, .reverse = true}, {x}),
              TensorEq(F32({5, 0, 7, 1, 1, 1}, Shape{2, 3})));
  EXPECT_THAT(run(CumprodAttrs{}, {I32({1 << 30, 4})}), TensorEq(I32({1 << 30, 0})));
}

TEST(Cumprod, HasGradientsAtZeros) {
  const Tensor x = F32({2, 0, 0.5, 0, -1, 3, 1.5, -2}, Shape{2, 4});
  for (const bool exclusive : {false, true}) {
    for (const bool reverse : {false, true}) {
      CheckGradient(CumprodAttrs{-1, exclusive, reverse}, {x}, {.orders = 2});
    }
  }
  CheckGradient(CumprodAttrs{}, {F32({3}, Shape{})});
  CheckGradient(LinearScanAttrs{.axis = 0}, {Random({3, 2}, 1), Random({3, 2}, 2)}, {.orders = 2});
}

TEST(Unique, GivesValuesPlacesAndCounts) {
  const OpRunner run(reference::RegisterSequenceKernels);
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
  const OpRunner run(reference::RegisterSequenceKernels);
  EXPECT_THAT(Ok(run.All(UniqueConsecutiveAttrs{}, {I32({4, 4, 1, 4})})),
              ElementsAre(Is(I32({4, 1, 4})), Is(I64({0, 0, 1, 2})), Is(I64({2, 1, 1}))));
}

TEST(Bincount, CountsOrSums) {
  const OpRunner run(reference::RegisterSequenceKernels);
  const Tensor x = I32({2, 0, 2});
  EXPECT_THAT(run(BincountAttrs{}, {x, {}, I64({5})}), TensorEq(I64({1, 0, 2, 0, 0})));
  EXPECT_THAT(run(BincountAttrs{}, {x, F32({1, 2, 4}), I64({0})}), TensorEq(F32({2, 0, 5})));
  EXPECT_THAT(run.Error(BincountAttrs{}, {I32({-1}), {}, I64({0})}), HasSubstr("holds -1"));
  const Tensor huge = I64({std::numeric_limits<int64_t>::max()});
  EXPECT_FALSE(run.All(BincountAttrs{}, {huge, {}, I64({0})}).ok());
  CheckGradient(BincountAttrs{}, {x, Random({3}, 1), I64({4})});
}

TEST(RepeatInterleave, TakesACountForEachSlice) {
  const OpRunner run(reference::RegisterSequenceKernels);
  const Tensor x = F32({1, 2, 3, 4, 5, 6}, Shape{2, 3});
  EXPECT_THAT(run(Repeat{.axis = -1}, {x, I32({2, 0, 1})}),
              TensorEq(F32({1, 1, 3, 4, 4, 6}, Shape{2, 3})));
  EXPECT_THAT(run(Repeat{}, {F32({1, 2}), I64({2})}), TensorEq(F32({1, 1, 2, 2})));
  EXPECT_THAT(run.Error(Repeat{}, {x, I32({1, -1})}), HasSubstr("holds -1"));
  EXPECT_THAT(run.Error(Repeat{}, {x, I32({1, 1, 1})}), HasSubstr("each of the 2 slices"));
  EXPECT_THAT(run.Error(Repeat{.output_size = 4}, {x, I32({1, 2})}), HasSubstr("repeats make 3"));
  CheckGradient(Repeat{.axis = 1}, {x, I32({2, 0, 3})}, {.orders = 2});
}

}  // namespace
}  // namespace proa::phi
