#include "proa/phi/kernels/reference/kernels.h"

#include <cstdint>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/array_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class ArrayTest : public ::testing::Test {
 protected:
  Tensor Write(Tensor array, const Tensor& x, int64_t index) {
    if (*run(ArrayIsFullAttrs{}, {array, x, I64({index})}).data<bool>()) {
      array = run(ArrayGrowAttrs{}, {array, x, I64({index})});
      ++growths;
    }
    return run(ArrayStoreAttrs{}, {array, x, I64({index})});
  }

  Tensor Of(const std::vector<Tensor>& elements) {
    Tensor array = run(ArrayCreateAttrs{}, {});
    for (int64_t i = 0; i < std::ssize(elements); ++i) array = Write(array, elements[i], i);
    return array;
  }

  void ExpectHolds(const Tensor& array, const std::vector<Tensor>& elements) const {
    ASSERT_THAT(run(ArrayLengthAttrs{}, {array}), TensorEq(I64({std::ssize(elements)})));
    for (int64_t i = 0; i < std::ssize(elements); ++i) {
      EXPECT_THAT(run(ArrayReadAttrs{.dtype = elements[i].dtype()}, {array, I64({i})}),
                  TensorEq(elements[i]));
    }
  }

  const OpRunner run{RegisterKernels};
  int growths = 0;
};

TEST_F(ArrayTest, BehavesAsAListOfAnyTensors) {
  std::mt19937 bits(1);
  const auto below = [&](int64_t count) { return static_cast<int64_t>(bits() % count); };
  std::vector<Tensor> list;
  Tensor array = Of({});
  for (int round = 0; round < 200; ++round) {
    const int64_t length = std::ssize(list);
    const int64_t choice = length == 0 ? 0 : below(10);
    Shape shape(below(4));
    for (int64_t& dim : shape) dim = below(4);
    const Tensor x = Random(shape, round, 0, 100, round % 3 == 0 ? DType::kUint8 : DType::kFloat32);
    const int64_t index = length == 0 ? 0 : below(length);
    const int64_t given = index - (below(2) * length);
    if (choice < 5) {
      array = Write(array, list.emplace_back(x), length);
    } else if (choice < 7) {
      array = Write(array, list[index] = x, given);
    } else if (choice < 9) {
      array = run(ArrayEraseAttrs{}, {array, I64({given})});
      list.erase(list.begin() + index);
    } else {
      array = run(ArraySliceAttrs{}, {array, I64({given}), I64({length + 5})});
      list.erase(list.begin(), list.begin() + index);
    }
    ExpectHolds(array, list);
  }
}

TEST_F(ArrayTest, DoublesAsItFillsButNotAsOneElementIsReplaced) {
  Of(std::vector(200, Iota({5})));
  EXPECT_LE(growths, 8);
  Tensor array = Of({});
  for (int i = 0; i < 100; ++i) array = Write(array, Iota({20}), 0);
  EXPECT_LT(array.numel(), 100);
}

TEST_F(ArrayTest, JoinsAsConcatAndStackDo) {
  for (const int32_t axis : {0, 1, -1}) {
    std::vector<Tensor> pieces;
    for (const int64_t size : {2, 0, 3}) {
      Shape shape = {2, 3, 4};
      shape[(axis + 3) % 3] = size;
      pieces.push_back(Random(shape, size));
    }
    const TensorLists out = Ok(run.All(ArrayToTensorAttrs{.axis = axis}, {Of(pieces)}));
    EXPECT_THAT(out[0][0], TensorEq(run(ConcatAttrs{}, {pieces, I32({axis})})));
    EXPECT_THAT(out[1][0], TensorEq(I32({2, 0, 3})));
    const std::vector<Tensor> alike = {Random({2, 3}, 1), Random({2, 3}, 2)};
    EXPECT_THAT(
        run(ArrayToTensorAttrs{.ranked = true, .shape = {-1, 3}, .axis = axis, .use_stack = true},
            {Of(alike)}),
        TensorEq(run(StackAttrs{.axis = axis}, {alike})));
  }
  const Tensor numbers = Of({F32({1}, Shape{}), F32({2}, Shape{})});
  EXPECT_THAT(run(ArrayToTensorAttrs{.use_stack = true}, {numbers}), TensorEq(F32({1, 2})));
  EXPECT_THAT(run.Error(ArrayToTensorAttrs{}, {numbers}), HasSubstr("can only be stacked"));
}

TEST_F(ArrayTest, FillsAndSlices) {
  const Tensor array = Of({Iota({2}), I64({4}), Iota({0})});
  ExpectHolds(run(ArrayFillAttrs{.value = 7}, {array}), {F32({7, 7}), I64({7}), Iota({0})});
  ExpectHolds(run(ArraySliceAttrs{}, {array, I32({-9}), I32({-1})}), {Iota({2}), I64({4})});
  ExpectHolds(run(ArraySliceAttrs{}, {array, I32({2}), I32({1})}), {});
}

TEST_F(ArrayTest, SaysWhatIsWrong) {
  const Tensor array = Of({Iota({2, 3}), Iota({2, 4})});
  for (const int64_t index : {2, -3}) {
    EXPECT_THAT(run.Error(ArrayReadAttrs{}, {array, I64({index})}),
                HasSubstr("is out of range for an array of 2 elements"));
    EXPECT_THAT(run.Error(ArrayEraseAttrs{}, {array, I64({index})}), HasSubstr("out of range"));
  }
  EXPECT_THAT(run.Error(ArrayReadAttrs{}, {Write(array, Iota({1}), 4), I64({3})}),
              HasSubstr("element 3 of the array has not been written"));
  EXPECT_THAT(run.Error(ArrayReadAttrs{.dtype = DType::kInt32}, {array, I64({0})}),
              HasSubstr("must be int32 [*], but is float32 [2,3]"));
  EXPECT_THAT(run.Error(ArrayToTensorAttrs{}, {array}), HasSubstr("must be float32 [?,3]"));
  EXPECT_THAT(run.Error(ArrayToTensorAttrs{}, {Of({})}), HasSubstr("no elements"));
  EXPECT_THAT(run.Error(ArrayStoreAttrs{}, {Of({}), Iota({1}), I64({0})}), HasSubstr("is full"));
  EXPECT_THAT(run.Error(ArrayGrowAttrs{}, {array, Iota({1}), I64({int64_t{1} << 62})}),
              HasSubstr("out of range"));
  EXPECT_THAT(run.Error(ArrayReadAttrs{}, {array, F32({0})}), HasSubstr("must be an integer"));
  EXPECT_THAT(run.Error(ArrayLengthAttrs{}, {Iota({2})}), HasSubstr("must be a tensor array"));
}

TEST_F(ArrayTest, ChecksEveryWord) {
  const Tensor good = Of({Iota({2, 3}), Iota({1, 3})});
  int refused = 0;
  for (int64_t word = 0; word < good.numel(); ++word) {
    for (const int64_t value : {int64_t{-1}, int64_t{3}, int64_t{1} << 40, INT64_MAX}) {
      const Tensor bad = Ok(Tensor::CopyOf(good.view()));
      reinterpret_cast<int64_t*>(bad.raw())[word] = value;
      const auto out = run.All(ArrayToTensorAttrs{}, {bad});
      refused += out.ok() ? 0 : 1;
      if (out.ok()) {
        EXPECT_LT((*out)[0][0].bytes(), good.bytes());
      }
    }
  }
  // The header, two offsets, and two records' dtype, rank and dims.
  EXPECT_GE(refused, 3 * 12);
}

}  // namespace
}  // namespace proa::phi::reference
