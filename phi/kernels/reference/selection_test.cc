#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/sort_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class SelectionTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterSelectionKernels};
};

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

TEST_F(SelectionTest, WhereBroadcastsAllThree) {
  const Tensor condition = Bool({1, 0, 1});
  const Tensor x = F32({1, 2}, Shape{2, 1});
  EXPECT_THAT(run(WhereAttrs{}, {condition, x, F32({9}, Shape{})}),
              TensorEq(F32({1, 9, 1, 2, 9, 2}, Shape{2, 3})));
  EXPECT_THAT(run.Error(WhereAttrs{}, {x, x, x}), HasSubstr("'condition' must be bool"));
  CheckGradient(WhereAttrs{}, {condition, x, Random({3}, 1)}, {.orders = 2});
}

TEST_F(SelectionTest, Gather) {
  const Tensor x = Iota({2, 3});
  EXPECT_THAT(run(GatherAttrs{}, {x, I32({-1, 0}), I32({1})}),
              TensorEq(F32({2, 0, 5, 3}, Shape{2, 2})));
  EXPECT_THAT(run(GatherAttrs{}, {x, I64({1}, Shape{}), I32({0})}), TensorEq(F32({3, 4, 5})));
  EXPECT_THAT(run(IndexSelectAttrs{-1}, {x, I64({1}, Shape{1, 1})}),
              TensorEq(F32({1, 4}, Shape{2, 1})));
  EXPECT_EQ(InferText(GatherAttrs{}, "i64[3]{n,4,m} i64[2]{-1,1} i32[]{0}"), "i64[2]{m,4}");
  EXPECT_THAT(run.Error(GatherAttrs{}, {x, Iota({2, 2}, DType::kInt64), I32({0})}),
              HasSubstr("index must have shape"));
  EXPECT_THAT(run.Error(IndexSelectAttrs{}, {x, F32({0})}), HasSubstr("int32 or int64"));
  CheckGradient(GatherAttrs{}, {x, I32({2, 0, -1}), I32({1})}, {.orders = 2});
  CheckGradient(GatherAttrs{}, {x, I32({1}, Shape{}), I32({-1})});
  CheckGradient(IndexSelectAttrs{}, {x, I64({1, 1, 0})});
}

TEST_F(SelectionTest, EveryIndexIsChecked) {
  const Tensor x = Iota({3});
  const Tensor one = F32({1});
  for (const int64_t at : Shape{3, -4, kMin}) {
    const Tensor index = I64({at});
    const Tensor row = I64({at}, Shape{1, 1});
    for (const std::string& error :
         {run.Error(GatherAttrs{}, {x, index, I32({0})}), run.Error(IndexSelectAttrs{}, {x, index}),
          run.Error(GatherNdAttrs{}, {x, row}), run.Error(ScatterAttrs{}, {x, index, one}),
          run.Error(ScatterAxisAddAttrs{}, {x, index, one, I32({0})}),
          run.Error(ScatterNdAddAttrs{}, {x, row, one}),
          run.Error(TakeAlongAxisAttrs{0}, {x, index}),
          run.Error(PutAlongAxisAttrs{0}, {x, index, one}),
          run.Error(IndexPutAttrs{}, {x, index, one})}) {
      EXPECT_THAT(error, HasSubstr(std::to_string(at) + " is out of range for axis 0 of size 3"));
    }
  }
  EXPECT_THAT(run.Error(IndexSelectAttrs{}, {Iota({0}), I64({0})}), HasSubstr("out of range"));
}

TEST_F(SelectionTest, Coordinates) {
  const Tensor x = Iota({2, 3});
  const Tensor pairs = I64({1, 2, 0, 1, -1, -1}, Shape{3, 2});
  EXPECT_THAT(run(GatherNdAttrs{}, {x, pairs}), TensorEq(F32({5, 1, 5})));
  EXPECT_THAT(run(GatherNdAttrs{}, {x, I32({1})}), TensorEq(F32({3, 4, 5})));
  EXPECT_THAT(run(GatherNdAttrs{}, {x, I32({}, Shape{1, 0})}), TensorEq(Iota({1, 2, 3})));
  EXPECT_THAT(run(ScatterNdAddAttrs{}, {x, pairs, F32({10, 20, 30})}),
              TensorEq(F32({0, 21, 2, 3, 4, 45}, Shape{2, 3})));
  EXPECT_THAT(run.Error(GatherNdAttrs{}, {x, I32({0, 0, 0})}), HasSubstr("3 coordinates"));
  EXPECT_THAT(run.Error(ScatterNdAddAttrs{}, {x, pairs, F32({1})}),
              HasSubstr("'updates' must have shape [3]"));
  CheckGradient(GatherNdAttrs{}, {x, pairs});
  CheckGradient(ScatterNdAddAttrs{}, {x, pairs, Random({3}, 1)});
}

TEST_F(SelectionTest, Scatter) {
  const std::vector<TestOperand> twice = {F32({1, 2, 3}), I64({0, 0}), F32({5, 6})};
  EXPECT_THAT(run(ScatterAttrs{}, twice), TensorEq(F32({6, 2, 3})));
  EXPECT_THAT(run(ScatterAttrs{false}, twice), TensorEq(F32({11, 2, 3})));
  EXPECT_THAT(run(ScatterAxisAddAttrs{}, {Iota({2, 2}), I64({1, 1}), Iota({2, 2}), I32({1})}),
              TensorEq(F32({0, 2, 2, 8}, Shape{2, 2})));
  CheckGradient(ScatterAttrs{false}, twice);
  CheckGradient(ScatterAttrs{}, {Iota({3, 2}), I64({2, 0}), Random({2, 2}, 1)});
  CheckGradient(ScatterAxisAddAttrs{}, {Iota({2, 2}), I64({1, 1}), Iota({2, 2}), I32({1})});
  EXPECT_THAT(GradientsOf(ScatterAttrs{}, twice)[2][0], TensorEq(F32({1, 1})));
}

TEST_F(SelectionTest, TakeAlongAxis) {
  const Tensor indices = I64({1, 0, -1}, Shape{1, 3});
  EXPECT_THAT(run(TakeAlongAxisAttrs{1}, {Iota({2, 2}), indices}),
              TensorEq(F32({1, 0, 1}, Shape{1, 3})));
  EXPECT_THAT(run(TakeAlongAxisAttrs{0}, {Iota({2, 3}), indices}),
              TensorEq(F32({3, 1, 5}, Shape{1, 3})));
  EXPECT_THAT(run.Error(TakeAlongAxisAttrs{0}, {Iota({2, 2}), indices}), HasSubstr("reach past"));
  CheckGradient(TakeAlongAxisAttrs{1}, {Iota({2, 2}), indices});
}

TEST_F(SelectionTest, PutAlongAxisReduces) {
  // The first element, with and without its own value.
  const std::vector<std::tuple<std::string, float, float>> reductions = {
      {"assign", 4, 4},  {"add", 12, 11}, {"mul", 28, 28},
      {"mean", 4, 5.5F}, {"amax", 7, 7},  {"amin", 1, 4}};
  const Tensor indices = I64({0, 2, 0, 1, 1, 1}, Shape{2, 3});
  for (const auto& [reduce, with, without] : reductions) {
    for (const bool self : {true, false}) {
      SCOPED_TRACE(reduce + (self ? " with self" : ""));
      const PutAlongAxisAttrs put{-1, reduce, self};
      EXPECT_THAT(run(put, {F32({1, 2}), I32({0, 0}), F32({7, 4})}),
                  TensorEq(F32({self ? with : without, 2})));
      CheckGradient(put, {Random({2, 3}, 1), indices, Random({2, 3}, 2)});
      CheckGradient(put, {Random({2, 3}, 3), indices, Random({2, 1}, 4)});
    }
  }
  EXPECT_THAT(run(PutAlongAxisAttrs{0, "mean"}, {I32({-1}), I32({0, 0}), I32({-4, -6})}),
              TensorEq(I32({-4})));
  CheckGradient(PutAlongAxisAttrs{1, "multiply"}, {F32({2, 3, 0, 4, 5, 6}, Shape{2, 3}), indices,
                                                   F32({0, 2, 3, 0, 0, 2}, Shape{2, 3})});
  EXPECT_THAT(run.Error(PutAlongAxisAttrs{0, "sum"}, {F32({1}), I32({0}), F32({1})}),
              HasSubstr("but is 'sum'"));
  EXPECT_THAT(run.Error(PutAlongAxisAttrs{0}, {F32({1}), I32({0}), F32({1, 2})}),
              HasSubstr("do not broadcast"));
}

TEST_F(SelectionTest, IndexPut) {
  const Tensor x = Iota({2, 3});
  const Tensor mask = Bool({0, 1, 0, 1, 0, 0}, Shape{2, 3});
  const TestOperand grid = {I64({1, 0}, Shape{2, 1}), Bool({1, 0, 1})};
  EXPECT_THAT(run(IndexPutAttrs{}, {x, mask, F32({8, 9})}),
              TensorEq(F32({0, 8, 2, 9, 4, 5}, Shape{2, 3})));
  EXPECT_THAT(run(IndexPutAttrs{}, {x, grid, F32({8, 9})}),
              TensorEq(F32({8, 1, 9, 8, 4, 9}, Shape{2, 3})));
  EXPECT_THAT(run(IndexPutAttrs{true}, {x, I32({1, -1}), F32({10}, Shape{})}),
              TensorEq(F32({0, 1, 2, 23, 24, 25}, Shape{2, 3})));
  EXPECT_THAT(run(IndexPutAttrs{}, {x, Bool({0, 0}), F32({1})}), TensorEq(x));
  EXPECT_THAT(run.Error(IndexPutAttrs{}, {x, mask, F32({1, 2, 3})}), HasSubstr("not broadcast"));
  EXPECT_THAT(run.Error(IndexPutAttrs{}, {x, Bool({1}), F32({1})}), HasSubstr("have shape [2]"));
  EXPECT_THAT(run.Error(IndexPutAttrs{}, {x, {mask, I64({0})}, F32({1})}), HasSubstr("too many"));
  CheckGradient(IndexPutAttrs{}, {x, mask, F32({8, 9})});
  CheckGradient(IndexPutAttrs{}, {x, grid, F32({8, 9})});
  CheckGradient(IndexPutAttrs{true}, {x, I32({1, -1}), Random({3}, 1)});
}

TEST_F(SelectionTest, StridedSliceAndFlip) {
  const Tensor x = Iota({2, 5});
  const std::vector<TestOperand> inputs = {x, I64({-1, 1}), I64({kMin, 9}), I64({-2, 1})};
  EXPECT_THAT(run(StridedSliceAttrs{{-1, 0}}, inputs), TensorEq(F32({9, 7, 5}, Shape{1, 3})));
  EXPECT_THAT(run.Error(StridedSliceAttrs{{0}}, {x, I64({0}), I64({1}), I64({0})}),
              HasSubstr("stride on axis 0 is 0"));
  EXPECT_THAT(run.Error(StridedSliceAttrs{{0}}, inputs), HasSubstr("one for each axis"));
  CheckGradient(StridedSliceAttrs{{-1, 0}}, inputs);
  EXPECT_THAT(run(FlipAttrs{{-1}}, {Iota({2, 2})}), TensorEq(F32({1, 0, 3, 2}, Shape{2, 2})));
  EXPECT_THAT(run(FlipAttrs{{0}}, {Iota({})}), TensorEq(Iota({})));
  EXPECT_THAT(run.Error(FlipAttrs{{1, -1}}, {x}), HasSubstr("comes twice"));
  CheckGradient(FlipAttrs{{0, 1}}, {x});
}

TEST_F(SelectionTest, Roll) {
  const Tensor x = Iota({2, 3});
  EXPECT_THAT(run(RollAttrs{}, {x, I64({8})}), TensorEq(F32({4, 5, 0, 1, 2, 3}, Shape{2, 3})));
  EXPECT_THAT(run(RollAttrs{{0, 1, -1}}, {x, I64({1, -2, 1})}),
              TensorEq(F32({4, 5, 3, 1, 2, 0}, Shape{2, 3})));
  EXPECT_THAT(run(RollAttrs{{0}}, {x, I64({kMin})}), TensorEq(x));
  EXPECT_THAT(run.Error(RollAttrs{}, {x, I64({1, 1})}), HasSubstr("one for each axis"));
  CheckGradient(RollAttrs{{0, 1}}, {x, I32({1, 2})});
  CheckGradient(RollAttrs{}, {x, I64({2})});
}

TEST_F(SelectionTest, MaskedSelect) {
  const Tensor mask = Bool({1, 0, 1, 1}, Shape{2, 2});
  EXPECT_THAT(run(MaskedSelectAttrs{}, {Iota({2, 3}), Bool({1, 0, 1})}),
              TensorEq(F32({0, 2, 3, 5})));
  EXPECT_THAT(run(MaskedSelectAttrs{}, {F32({7, 8}), mask}), TensorEq(F32({7, 7, 8})));
  EXPECT_THAT(run(MaskedSelectAttrs{}, {F32({7}), Bool({0})}), TensorEq(F32({})));
  CheckGradient(MaskedSelectAttrs{}, {F32({7, 8}), mask});
  CheckGradient(MaskedSelectAttrs{}, {Iota({2, 3}), Bool({1, 0, 1})});
  CheckGradient(MaskedSelectAttrs{}, {Iota({}), Bool({1}, Shape{})});
}

TEST_F(SelectionTest, SortsStablyWithNanGreatest) {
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

TEST_F(SelectionTest, Searchsorted) {
  const Tensor sorted = F32({1, 3, 3, 5});
  EXPECT_THAT(run(SearchsortedAttrs{}, {sorted, F32({3, 0, kNan})}), TensorEq(I64({1, 0, 4})));
  EXPECT_THAT(run(SearchsortedAttrs{true, true}, {sorted, I64({3}, Shape{})}),
              TensorEq(I32({3}, Shape{})));
  EXPECT_THAT(run(SearchsortedAttrs{}, {Iota({2, 2}, DType::kInt32), F32({0.5F, 2}, Shape{2, 1})}),
              TensorEq(I64({1, 0}, Shape{2, 1})));
  EXPECT_THAT(run.Error(SearchsortedAttrs{}, {Iota({2, 2}), Iota({3, 1})}),
              HasSubstr("'values' must have shape [2,?]"));
}

}  // namespace
}  // namespace proa::phi::reference
