#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

// Python's `start:end:step`, one position at a time.
std::vector<int64_t> Positions(int64_t start, int64_t end, int64_t step, int64_t size) {
  if (start < 0) start += size;
  if (end < 0) end += size;
  std::vector<int64_t> positions;
  int64_t at = step > 0 ? std::max<int64_t>(start, 0) : std::min(start, size - 1);
  for (; at >= 0 && at < size && (step > 0 ? at < end : at > end); at += step) {
    positions.push_back(at);
  }
  return positions;
}

class IndexingTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterKernels};
};

TEST_F(IndexingTest, SliceClampsAsPythonDoes) {
  for (const int64_t size : {0, 1, 3}) {
    for (const int64_t start : Shape{kMin, -4, -3, -1, 0, 1, 3, 4, kMax}) {
      for (const int64_t end : Shape{kMin, -4, -3, -1, 0, 1, 3, 4, kMax}) {
        ASSERT_THAT(run(SliceAttrs{{0}}, {Iota({size}, DType::kInt64), I64({start}), I64({end})}),
                    TensorEq(I64(Positions(start, end, 1, size))))
            << start << ":" << end << " of " << size;
      }
    }
  }
}

TEST_F(IndexingTest, SlicesSeveralAxesAndDropsSome) {
  const Tensor x = Iota({2, 3, 4});
  EXPECT_THAT(run(SliceAttrs{{-1, 1}}, {x, I64({1, 2}), {I32({3}), I64({9}, Shape{})}}),
              TensorEq(F32({9, 10, 21, 22}, Shape{2, 1, 2})));
  EXPECT_THAT(
      run(SliceAttrs{.axes = {0, 2}, .decrease_axis = {0, 2}}, {x, I64({1, -2}), I64({2, -1})}),
      TensorEq(F32({14, 18, 22})));
  EXPECT_THAT(run(SliceAttrs{}, {Iota({}), I64({}), I64({})}), TensorEq(Iota({})));
  const Tensor last = Iota({4}).Reshaped({1, 1, 2, 2}, Layout::kNhwc);
  EXPECT_EQ(run(SliceAttrs{{3}}, {last, I64({0}), I64({1})}).layout(), Layout::kNhwc);
}

TEST_F(IndexingTest, AnIndexOfMinusOneEndsAtZero) {
  const Tensor x = F32({4, 7, 9});
  EXPECT_THAT(run(SliceAttrs{.axes = {0}, .decrease_axis = {0}}, {x, I64({-1}), I64({0})}),
              TensorEq(F32({9}, Shape{})));
  EXPECT_THAT(run(SetValueAttrs{.axes = {0}, .decrease_axes = {0}, .values = {1}},
                  {x, I64({-1}), I64({0}), I64({1})}),
              TensorEq(F32({4, 7, 1})));
}

TEST_F(IndexingTest, SliceUnderUnknownDims) {
  const SliceAttrs slice{{0}};
  EXPECT_EQ(InferText(slice, "f32[n,4] i64[1]{0} i64[1]{2147483647}"), "f32[?,4]");
  EXPECT_EQ(InferText(slice, "f32[n,4] i64[1]{0} i64[1]{9223372036854775807}"), "f32[n,4]");
  EXPECT_EQ(InferText(slice, "f32[n,4] i64[1]{0} i64[1]{n}"), "f32[n,4]");
  EXPECT_EQ(InferText(slice, "f32[5,c] i64[1] i64[1]{3}"), "f32[?,c]");
  EXPECT_EQ(InferText(slice, "i64[4]{n,3,h,w} i64[1]{-2} i64[1]{9}"), "i64[2]{h,w}");
  const SliceAttrs index{.axes = {0}, .decrease_axis = {0}};
  EXPECT_EQ(InferText(index, "f32[n,c] i64[1] i64[1]"), "f32[c]");
  EXPECT_EQ(InferText(index, "i64[2]{n,3} i64[1]{0} i64[1]{1}"), "i64[]{n}");
}

TEST_F(IndexingTest, SliceRefusesBadBounds) {
  const SliceAttrs index{.axes = {0}, .decrease_axis = {0}};
  EXPECT_EQ(InferText(index, "f32[5] i64[1]{7} i64[1]{8}"),
            "index 7 is out of range for axis 0 of size 5");
  EXPECT_THAT(InferText(index, "f32[5] i64[1]{-6} i64[1]{-5}"), HasSubstr("index -6"));
  EXPECT_THAT(InferText(index, "f32[5] i64[1]{1} i64[1]{3}"), HasSubstr("but selects 2"));
  EXPECT_EQ(InferText(index, "f32[5] i64[2] i64[1]"),
            "input 'starts' has 2 elements, but needs one for each of axes [0]");
  EXPECT_THAT(InferText(index, "f32[] i64[1] i64[1]"), HasSubstr("no axis to slice"));
  EXPECT_THAT(InferText(SliceAttrs{{0, -1}}, "f32[5] i64[2] i64[2]"), HasSubstr("comes twice"));
  EXPECT_EQ(InferText(SliceAttrs{.axes = {0}, .decrease_axis = {1}}, "f32[5,2] i64[1] i64[1]"),
            "axis 1 is dropped, but has size 2");
}

TEST_F(IndexingTest, SetValueStepsAsPythonDoes) {
  constexpr int64_t kSize = 4;
  for (const int64_t step : Shape{kMin, -3, -1, 1, 2, kMax - kSize}) {
    for (const int64_t start : Shape{kMin, -5, -2, 0, 3, kMax}) {
      for (const int64_t end : Shape{kMin, -4, -1, 0, 2, kMax}) {
        const std::vector<int64_t> positions = Positions(start, end, step, kSize);
        std::vector<int64_t> wanted(kSize, -1);
        const Tensor x = I64(wanted);
        for (int64_t i = 0; i < std::ssize(positions); ++i) wanted[positions[i]] = i;
        const Tensor values = Iota({std::ssize(positions)}, DType::kInt64);
        ASSERT_THAT(
            run(SetValueWithTensorAttrs{{0}}, {x, values, I64({start}), I64({end}), I64({step})}),
            TensorEq(I64(wanted)))
            << start << ":" << end << ":" << step;
      }
    }
  }
}

TEST_F(IndexingTest, SetValueBroadcastsOverDroppedAndNewAxes) {
  const Tensor x = Iota({2, 3});
  const auto set_column = [&](std::vector<int64_t> none_axes, std::vector<int64_t> shape) {
    return run(SetValueAttrs{{1}, {1}, std::move(none_axes), std::move(shape), {8, 9.0}},
               {x, I64({1}), I64({2}), I64({1})});
  };
  const Tensor wanted = F32({0, 8, 2, 3, 9, 5}, Shape{2, 3});
  EXPECT_THAT(set_column({}, {2}), TensorEq(wanted));
  EXPECT_THAT(set_column({}, {1, 1, 2}), TensorEq(wanted));
  EXPECT_THAT(set_column({0}, {1, 2}), TensorEq(wanted));
  EXPECT_THAT(set_column({1}, {2, 1}), TensorEq(wanted));
  EXPECT_THAT(set_column({2, 2}, {2, 1, 1}), TensorEq(wanted));
  EXPECT_THAT(run(SetValueWithTensorAttrs{{1}},
                  {x, F32({8, 9}, Shape{2, 1}), I64({0}), I64({3}), I64({2})}),
              TensorEq(F32({8, 1, 8, 9, 4, 9}, Shape{2, 3})));
  EXPECT_THAT(run(SetValueAttrs{.values = {7}}, {Iota({}), {}, {}, {}}),
              TensorEq(F32({7}, Shape{})));
  EXPECT_THAT(x, TensorEq(Iota({2, 3})));
}

TEST_F(IndexingTest, SetValueWorksInPlaceEvenOnItsOwnElements) {
  KernelRegistry kernels;
  RegisterKernels(kernels);
  const Op op = SetValueWithTensorAttrs{{0}};
  const std::vector<Tensor> bounds = {I64({-1}), I64({kMin}), I64({-1})};
  const Tensor x = Iota({4});
  const std::vector<TensorView> views = {x.view(), x.view(), bounds[0].view(), bounds[1].view(),
                                         bounds[2].view()};
  const std::vector<StaticOperand> metas(views.size());
  Arity five;
  for (int i = 0; i < 5; ++i) five.Append(1);
  Arity one;
  one.Append(1);
  Team team;
  const auto kernel = Ok(kernels.KernelsOf(op.def())[0].prepare(
      {op, {five, metas.data()}, {one, metas.data()}, team}));
  const BindArgs args{{five, views.data()}, {one, views.data()}, team};
  Ok(Ok(kernel->Bind(args))->Run({args}));
  EXPECT_THAT(x, TensorEq(F32({3, 2, 1, 0})));
}

TEST_F(IndexingTest, SetValueChecksItsBoundsWhenItRuns) {
  const auto error = [&](const Tensor& values, int64_t index, int64_t step) {
    return run.Error(SetValueWithTensorAttrs{{0}, {0}},
                     {Iota({2, 3}), values, I64({index}), I64({index + 1}), I64({step})});
  };
  EXPECT_EQ(error(F32({1}), 37, 1), "index 37 is out of range for axis 0 of size 2");
  EXPECT_EQ(error(F32({1}), 0, 0), "the step on axis 0 is 0");
  EXPECT_EQ(error(F32({1, 2}), 0, 1),
            "values of shape [2] do not broadcast to the slice, of shape [3]");
  EXPECT_THAT(error(Iota({2, 3}), 0, 1), HasSubstr("do not broadcast"));
  EXPECT_THAT(error(I32({1}), 0, 1), HasSubstr("'values' is int32"));
  EXPECT_EQ(InferText(SetValueAttrs{.shape = {2}, .values = {1}}, "f32[3]"),
            "shape [2] needs 2 values, but there are 1");
  EXPECT_THAT(InferText(SetValueAttrs{.none_axes = {-1}, .values = {1}}, "f32[3]"),
              HasSubstr("none_axes"));
}

TEST_F(IndexingTest, Embedding) {
  const Tensor weight = Iota({3, 2});
  EXPECT_THAT(run(EmbeddingAttrs{}, {I64({2, 0}, Shape{2, 1}), weight}),
              TensorEq(F32({4, 5, 0, 1}, Shape{2, 1, 2})));
  EXPECT_THAT(run(EmbeddingAttrs{}, {I32({1}, Shape{}), weight}), TensorEq(F32({2, 3})));
  EXPECT_THAT(run(EmbeddingAttrs{.padding_idx = 2}, {I64({2, 1}), weight}),
              TensorEq(F32({0, 0, 2, 3}, Shape{2, 2})));
  EXPECT_EQ(run.Error(EmbeddingAttrs{}, {I64({1, 3}), weight}),
            "index 3 (element 1 of x) is out of range for a table of 3 rows");
  EXPECT_THAT(run.Error(EmbeddingAttrs{}, {I64({-1}), weight}), HasSubstr("index -1"));
  EXPECT_THAT(run.Error(EmbeddingAttrs{}, {F32({1}), weight}), HasSubstr("must hold integers"));
  EXPECT_THAT(run.Error(EmbeddingAttrs{}, {I64({1}), Iota({3})}), HasSubstr("must have rank 2"));
}

TEST_F(IndexingTest, Triangles) {
  const Shape shape = {2, 2, 2};
  const Tensor x = I32({1, 2, 3, 4, 5, 6, 7, 8}, shape);
  constexpr int32_t kFar = std::numeric_limits<int32_t>::max();
  EXPECT_THAT(run(TriuAttrs{}, {x}), TensorEq(I32({1, 2, 0, 4, 5, 6, 0, 8}, shape)));
  EXPECT_THAT(run(TriuAttrs{1}, {x}), TensorEq(I32({0, 2, 0, 0, 0, 6, 0, 0}, shape)));
  EXPECT_THAT(run(TrilAttrs{}, {x}), TensorEq(I32({1, 0, 3, 4, 5, 0, 7, 8}, shape)));
  EXPECT_THAT(run(TrilAttrs{-1}, {x}), TensorEq(I32({0, 0, 3, 0, 0, 0, 7, 0}, shape)));
  EXPECT_THAT(run(TrilAttrs{kFar}, {x}), TensorEq(x));
  EXPECT_THAT(run(TriuAttrs{-kFar}, {x}), TensorEq(x));
  EXPECT_THAT(run(TriuAttrs{}, {Iota({2, 0})}), TensorEq(Iota({2, 0})));
  EXPECT_THAT(run.Error(TriuAttrs{}, {Iota({2})}), HasSubstr("rank 2 or more"));
}

TEST_F(IndexingTest, Nonzero) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(run(NonzeroAttrs{}, {F32({0, 2, -0.0F, kNan, 0, -1}, Shape{2, 3})}),
              TensorEq(I64({0, 1, 1, 0, 1, 2}, Shape{3, 2})));
  EXPECT_THAT(run(NonzeroAttrs{}, {Bool({0, 0})}), TensorEq(I64({}, Shape{0, 1})));
  EXPECT_THAT(run(NonzeroAttrs{}, {Iota({0, 3})}), TensorEq(I64({}, Shape{0, 2})));
  EXPECT_THAT(run(NonzeroAttrs{}, {I32({5}, Shape{})}), TensorEq(I64({}, Shape{1, 0})));
  EXPECT_EQ(InferText(NonzeroAttrs{}, "bool[2,n]"), "i64[?,2]");
}

TEST_F(IndexingTest, EmbeddingSumsRepeatedRowsAndSkipsPadding) {
  const std::vector<TestOperand> inputs = {I64({2, 0, 2, 1}), Iota({3, 2}), Iota({4, 2})};
  EXPECT_THAT(run(EmbeddingGradAttrs{.padding_idx = 1}, inputs),
              TensorEq(F32({2, 3, 0, 0, 4, 6}, Shape{3, 2})));
  CheckGradient(EmbeddingGradAttrs{.padding_idx = 1}, inputs);
  EXPECT_THAT(run.Error(EmbeddingGradAttrs{}, {I64({3}), Iota({3, 2}), Iota({1, 2})}),
              HasSubstr("index 3 (element 0 of x) is out of range for a table of 3 rows"));
}

TEST_F(IndexingTest, WhereBroadcastsAllThree) {
  const Tensor condition = Bool({1, 0, 1});
  const Tensor x = F32({1, 2}, Shape{2, 1});
  EXPECT_THAT(run(WhereAttrs{}, {condition, x, F32({9}, Shape{})}),
              TensorEq(F32({1, 9, 1, 2, 9, 2}, Shape{2, 3})));
  EXPECT_THAT(run.Error(WhereAttrs{}, {x, x, x}), HasSubstr("'condition' must be bool"));
  CheckGradient(WhereAttrs{}, {condition, x, Random({3}, 1)}, {.orders = 2});
}

TEST_F(IndexingTest, Gather) {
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

TEST_F(IndexingTest, EveryIndexIsChecked) {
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

TEST_F(IndexingTest, Coordinates) {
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

TEST_F(IndexingTest, Scatter) {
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

TEST_F(IndexingTest, TakeAlongAxis) {
  const Tensor indices = I64({1, 0, -1}, Shape{1, 3});
  EXPECT_THAT(run(TakeAlongAxisAttrs{1}, {Iota({2, 2}), indices}),
              TensorEq(F32({1, 0, 1}, Shape{1, 3})));
  EXPECT_THAT(run(TakeAlongAxisAttrs{0}, {Iota({2, 3}), indices}),
              TensorEq(F32({3, 1, 5}, Shape{1, 3})));
  EXPECT_THAT(run.Error(TakeAlongAxisAttrs{0}, {Iota({2, 2}), indices}), HasSubstr("reach past"));
  CheckGradient(TakeAlongAxisAttrs{1}, {Iota({2, 2}), indices});
}

TEST_F(IndexingTest, PutAlongAxisReduces) {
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

TEST_F(IndexingTest, IndexPut) {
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

TEST_F(IndexingTest, StridedSliceAndFlip) {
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

TEST_F(IndexingTest, MaskedSelect) {
  const Tensor mask = Bool({1, 0, 1, 1}, Shape{2, 2});
  EXPECT_THAT(run(MaskedSelectAttrs{}, {Iota({2, 3}), Bool({1, 0, 1})}),
              TensorEq(F32({0, 2, 3, 5})));
  EXPECT_THAT(run(MaskedSelectAttrs{}, {F32({7, 8}), mask}), TensorEq(F32({7, 7, 8})));
  EXPECT_THAT(run(MaskedSelectAttrs{}, {F32({7}), Bool({0})}), TensorEq(F32({})));
  CheckGradient(MaskedSelectAttrs{}, {F32({7, 8}), mask});
  CheckGradient(MaskedSelectAttrs{}, {Iota({2, 3}), Bool({1, 0, 1})});
  CheckGradient(MaskedSelectAttrs{}, {Iota({}), Bool({1}, Shape{})});
}

}  // namespace
}  // namespace proa::phi::reference
