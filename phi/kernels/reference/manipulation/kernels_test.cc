#include "proa/phi/kernels/reference/kernels.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

Shape RandomShape(size_t rank, std::mt19937& bits) {
  Shape shape(rank);
  for (int64_t& dim : shape) dim = bits() % 10 == 0 ? 0 : 1 + static_cast<int>(bits() % 3);
  return shape;
}

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

using Repeat = RepeatInterleaveWithTensorIndexAttrs;

class ManipulationTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterManipulationKernels};
};

TEST_F(ManipulationTest, ViewsKeepTheElements) {
  const Tensor x = Iota({2, 1, 3}, DType::kInt32);
  const auto is = [](const Shape& shape) { return TensorEq(Iota(shape, DType::kInt32)); };
  EXPECT_THAT(run(AssignAttrs{}, {x}), is({2, 1, 3}));
  EXPECT_THAT(run(ReshapeAttrs{}, {x, I64({0, -1})}), is({2, 3}));
  EXPECT_THAT(run(ReshapeAttrs{}, {x, {I32({3}, Shape{}), I64({2})}}), is({3, 2}));
  EXPECT_THAT(run(FlattenAttrs{0, -2}, {x}), is({2, 3}));
  EXPECT_THAT(run(FlattenAttrs{0, -1}, {x}), is({6}));
  EXPECT_THAT(run(SqueezeAttrs{}, {x, I64({})}), is({2, 3}));
  EXPECT_THAT(run(SqueezeAttrs{}, {x, I64({0})}), is({2, 1, 3}));
  EXPECT_THAT(run(SqueezeAttrs{}, {x, I64({-2, 1})}), is({2, 3}));
  EXPECT_THAT(run(UnsqueezeAttrs{}, {x, I64({3, 0, -1})}), is({1, 2, 1, 3, 1, 1}));
}

TEST_F(ManipulationTest, ViewsOf0dTensors) {
  EXPECT_THAT(run(ReshapeAttrs{}, {Iota({1, 1}), I64({})}), TensorEq(Iota({})));
  EXPECT_THAT(run(ReshapeAttrs{}, {Iota({}), I64({1, -1})}), TensorEq(Iota({1, 1})));
  EXPECT_THAT(run(FlattenAttrs{0, -1}, {Iota({})}), TensorEq(Iota({1})));
  EXPECT_THAT(run(SqueezeAttrs{}, {Iota({}), I64({0})}), TensorEq(Iota({})));
  EXPECT_THAT(run(UnsqueezeAttrs{}, {Iota({}), I64({-1})}), TensorEq(Iota({1})));
  EXPECT_THAT(run(TransposeAttrs{}, {Iota({})}), TensorEq(Iota({})));
}

TEST_F(ManipulationTest, ReshapeCancelsEqualSymbols) {
  const ReshapeAttrs reshape;
  EXPECT_EQ(InferText(reshape, "f32[n,4,5] i64[2]{0,-1}"), "f32[n,20]");
  EXPECT_EQ(InferText(reshape, "f32[n,c,1,1] i64[2]{n,-1}"), "f32[n,c]");
  EXPECT_EQ(InferText(reshape, "f32[n,4,5] i64[2]{-1,20}"), "f32[n,20]");
  EXPECT_EQ(InferText(reshape, "f32[n,4,5] i64[2]{-1,10}"), "f32[?,10]");
  EXPECT_EQ(InferText(reshape, "f32[n,s,6] i64[4]{0,0,2,3}"), "f32[n,s,2,3]");
  EXPECT_EQ(InferText(reshape, "f32[*] i64[3]{0,-1,3}"), "f32[?,?,3]");
  EXPECT_EQ(InferText(reshape, "f32[6] i64[n]"), "f32[*]");
}

TEST_F(ManipulationTest, ReshapeKnowsThatAnotherSymbolMayBeZeroOrMinusOne) {
  EXPECT_EQ(InferText(ReshapeAttrs{}, "f32[n,c,4] i64[3]{c,n,4}"), "f32[?,?,4]");
  EXPECT_EQ(InferText(ReshapeAttrs{}, "f32[n,4] i64[2]{m,-1}"), "f32[?,?]");
  EXPECT_EQ(InferText(ReshapeAttrs{}, "f32[2,6] i64[2]{m,3}"), "f32[4,3]");
}

TEST_F(ManipulationTest, ReshapeOfAnEmptyTensorTakesZeroAsZeroIfCopyingFails) {
  EXPECT_THAT(run(ReshapeAttrs{}, {Iota({0, 3}), I64({0, -1})}), TensorEq(Iota({0, 3})));
  EXPECT_THAT(run(ReshapeAttrs{}, {Iota({0, 4}), I64({1, 0, 4})}), TensorEq(Iota({1, 0, 4})));
  EXPECT_THAT(run(ReshapeAttrs{}, {Iota({0}), I64({2, 0, 3})}), TensorEq(Iota({2, 0, 3})));
}

// The runner checks what the rule says over symbols against what it gave for the numbers.
TEST_F(ManipulationTest, ReshapeOverSymbolsAgreesWithReshapeOverNumbers) {
  std::mt19937 bits(1);
  int accepted = 0;
  for (int round = 0; round < 4000; ++round) {
    Shape from(bits() % 4);
    for (int64_t& dim : from) dim = static_cast<int>(bits() % 4);
    std::vector<int64_t> to(bits() % 4);
    for (int64_t& dim : to) dim = static_cast<int>(bits() % 5) - 1;
    const absl::StatusOr<TensorLists> out = run.All(ReshapeAttrs{}, {Iota(from), I64(to)});
    if (!out.ok()) continue;
    ++accepted;
    ASSERT_EQ((*out)[0][0].numel(), Product(from));
  }
  EXPECT_GT(accepted, 500);
}

TEST_F(ManipulationTest, ViewsRefuseWhatIsSurelyWrong) {
  const ReshapeAttrs reshape;
  EXPECT_EQ(InferText(reshape, "f32[37] i64[2]{4,-1}"),
            "cannot reshape [37] (37 elements) to [4,-1]");
  EXPECT_EQ(InferText(reshape, "f32[n,3] i64[3]{0,2,-1}"), "cannot reshape [?,3] to [0,2,-1]");
  EXPECT_THAT(InferText(reshape, "f32[6] i64[2]{2,2}"), HasSubstr("cannot reshape"));
  EXPECT_THAT(InferText(reshape, "f32[6] i64[2]{6,0}"), HasSubstr("cannot reshape"));
  EXPECT_THAT(InferText(reshape, "f32[0] i64[2]{4294967296,4294967296}"), HasSubstr("cannot"));
  EXPECT_THAT(InferText(reshape, "f32[6] i64[2]{-1,-1}"), HasSubstr("more than one -1"));
  EXPECT_THAT(InferText(reshape, "f32[6] i64[2]{-2,-3}"), HasSubstr("negative size"));
  EXPECT_EQ(InferText(FlattenAttrs{1, 0}, "f32[2,3]"), "start_axis 1 comes after stop_axis 0");
  EXPECT_THAT(InferText(SqueezeAttrs{}, "f32[1] i64[1]{1}"), HasSubstr("axis 1 is out of range"));
  EXPECT_THAT(InferText(UnsqueezeAttrs{}, "f32[1] i64[1]{2}"), HasSubstr("axis 2 is out of range"));
}

TEST_F(ManipulationTest, ViewsUnderUnknownDims) {
  EXPECT_EQ(InferText(SqueezeAttrs{}, "f32[n,1,3] i64[1]{1}"), "f32[n,3]");
  EXPECT_EQ(InferText(SqueezeAttrs{}, "f32[n,1,3] i64[1]{0}"), "f32[*]");
  EXPECT_EQ(InferText(SqueezeAttrs{}, "f32[n,1,3] i64[0]{}"), "f32[*]");
  EXPECT_EQ(InferText(SqueezeAttrs{}, "f32[2,3] i64[1]"), "f32[2,3]");
  EXPECT_EQ(InferText(UnsqueezeAttrs{}, "f32[n,3] i64[1]"), "f32[?,?,?]");
  EXPECT_EQ(InferText(FlattenAttrs{1, 3}, "f32[n,c,1,1]"), "f32[n,c]");
  EXPECT_EQ(InferText(FlattenAttrs{0, -1}, "f32[*]"), "f32[?]");
}

TEST_F(ManipulationTest, RulesFollowShapeArithmetic) {
  EXPECT_EQ(InferText(AssignAttrs{}, "i64[2]{n,3}"), "i64[2]{n,3}");
  EXPECT_EQ(InferText(ReshapeAttrs{}, "i64[]{n} i64[1]{1}"), "i64[1]{n}");
  EXPECT_EQ(InferText(FlattenAttrs{0, -1}, "i64[]{n}"), "i64[1]{n}");
  EXPECT_EQ(InferText(SqueezeAttrs{}, "i64[1]{n} i64[1]{0}"), "i64[]{n}");
  EXPECT_EQ(InferText(UnsqueezeAttrs{}, "i64[]{n} i64[1]{0}"), "i64[1]{n}");
  EXPECT_EQ(InferText(ConcatAttrs{}, "i64[2]{n,3}+i64[1] i32[]{-1}"), "i64[3]{n,3,?}");
  EXPECT_EQ(InferText(StackAttrs{}, "i32[]{n}+i32[]+i32[]{-1}"), "i32[3]{n,?,-1}");
  EXPECT_EQ(InferText(StackAttrs{1}, "i32[2]{1,2}+i32[2]{3,4}"), "i32[2,2]");
}

TEST_F(ManipulationTest, TransposeMovesElementsOfEverySize) {
  for (const DType dtype :
       {DType::kUint8, DType::kFloat16, DType::kInt32, DType::kInt64, DType::kComplex128}) {
    const Tensor out = run(TransposeAttrs{{-1, 0}}, {Iota({2, 3}, dtype)});
    std::vector<int> values(6);
    for (int i = 0; i < 6; ++i) values[i] = out.view().ScalarAt(i).as<int>();
    EXPECT_THAT(values, ::testing::ElementsAre(0, 3, 1, 4, 2, 5)) << Name(dtype);
  }
}

TEST_F(ManipulationTest, TransposesByAnyPermutation) {
  std::mt19937 bits(2);
  for (int round = 0; round < 100; ++round) {
    const Shape shape = RandomShape(bits() % 7, bits);
    std::vector<int64_t> perm(shape.size());
    std::iota(perm.begin(), perm.end(), 0);
    std::ranges::shuffle(perm, bits);
    const Tensor out = run(TransposeAttrs{perm}, {Iota(shape, DType::kInt64)});
    for (int64_t i = 0; i < out.numel(); ++i) {
      int64_t offset = 0;
      for (int64_t axis = out.rank() - 1, rest = i; axis >= 0; rest /= out.dim(axis--)) {
        offset += rest % out.dim(axis) * Product(absl::MakeSpan(shape).subspan(perm[axis] + 1));
      }
      ASSERT_EQ(out.data<int64_t>()[i], offset) << ToString(shape) << " by " << ToString(perm);
    }
  }
}

TEST_F(ManipulationTest, TransposeChecksItsPermutation) {
  EXPECT_EQ(InferText(TransposeAttrs{{1, 0}}, "f32[*]"), "f32[?,?]");
  EXPECT_EQ(InferText(TransposeAttrs{{1, -1}}, "f32[2,3]"), "perm: axis 1 comes twice in [1,-1]");
  EXPECT_THAT(InferText(TransposeAttrs{{0, 2}}, "f32[2,3]"), HasSubstr("axis 2 is out of range"));
  EXPECT_THAT(InferText(TransposeAttrs{{0}}, "f32[2,3]"), HasSubstr("must list each axis"));
}

TEST_F(ManipulationTest, TransferLayoutPermutesTheDimsAndSetsTheLayout) {
  const Tensor x = Iota({2, 3, 4, 5});
  const Tensor last = run(TransferLayoutAttrs{.dst_layout = 1}, {x});
  EXPECT_THAT(last, TensorEq(run(TransposeAttrs{{0, 2, 3, 1}}, {x})));
  EXPECT_EQ(last.layout(), Layout::kNhwc);
  EXPECT_EQ(run(TransferLayoutAttrs{1, 2}, {last}), x);
  EXPECT_EQ(InferText(TransferLayoutAttrs{2, 1}, "f32[n,c,h,w]"), "f32[n,h,w,c]");
  EXPECT_THAT(InferText(TransferLayoutAttrs{2, 5}, "f32[n,c,h,w]"), HasSubstr("layout 5"));
  EXPECT_THAT(InferText(TransferLayoutAttrs{2, 1}, "f32[n,c]"), HasSubstr("must have rank 4"));
}

TEST_F(ManipulationTest, TransferLayoutReadsTheSourceLayoutFromItsInput) {
  const Tensor x = Iota({2, 3, 4, 5});
  const Tensor last = run(TransferLayoutAttrs{.dst_layout = 1}, {x});
  EXPECT_EQ(run(TransferLayoutAttrs{.dst_layout = 2}, {last}), x);
  EXPECT_EQ(run(TransferLayoutAttrs{.dst_layout = 1}, {last}), last);
  EXPECT_EQ(run(TransferLayoutAttrs{-1, -1}, {last}), last);
}

TEST_F(ManipulationTest, OnlyOpsThatKeepTheAxesKeepTheLayout) {
  const Tensor x = Iota({4}).Reshaped({1, 1, 2, 2}, Layout::kNhwc);
  EXPECT_EQ(run(AssignAttrs{}, {x}).layout(), Layout::kNhwc);
  EXPECT_EQ(run(ConcatAttrs{}, {{x, x}, I32({3})}).layout(), Layout::kNhwc);
  EXPECT_EQ(run(SplitWithNumAttrs{2}, {x, I32({3})}).layout(), Layout::kNhwc);
  EXPECT_EQ(run(ReshapeAttrs{}, {x, I64({1, 1, 2, 2})}).layout(), Layout::kNchw);
  EXPECT_EQ(run(TransposeAttrs{{0, 1, 2, 3}}, {x}).layout(), Layout::kNchw);
}

TEST_F(ManipulationTest, ConcatAndStack) {
  const Tensor x = I32({1, 2}, Shape{2, 1});
  const Tensor y = I32({3, 4, 5, 6}, Shape{2, 2});
  EXPECT_THAT(run(ConcatAttrs{}, {{x, I32({}, Shape{2, 0}), y}, I32({-1})}),
              TensorEq(I32({1, 3, 4, 2, 5, 6}, Shape{2, 3})));
  EXPECT_THAT(run(StackAttrs{-1}, {{I32({1, 2}), I32({3, 4})}}),
              TensorEq(I32({1, 3, 2, 4}, Shape{2, 2})));
  EXPECT_THAT(run(StackAttrs{}, {{I64({7}, Shape{}), I64({8}, Shape{})}}), TensorEq(I64({7, 8})));
  EXPECT_EQ(InferText(ConcatAttrs{}, "f32[n,2,w]+f32[m,3,7] i32[]{1}"), "f32[n,5,7]");
  EXPECT_EQ(InferText(ConcatAttrs{}, "f32[*]+f32[2,3] i32[]{1}"), "f32[2,?]");
  EXPECT_EQ(InferText(ConcatAttrs{}, "f32[2,3]+f32[2,3] i32[]"), "f32[?,?]");
  EXPECT_EQ(InferText(StackAttrs{1}, "f32[*]+f32[n,3]"), "f32[n,2,3]");
}

TEST_F(ManipulationTest, ConcatAndStackNameTheInputThatDiffers) {
  EXPECT_EQ(InferText(ConcatAttrs{}, "f32[1,255]+f32[1,255]+f32[2,255] i32[]{1}"),
            "input 2 has shape [2,255], but dim 0 must be 1 as in input 0");
  EXPECT_EQ(InferText(StackAttrs{}, "f32[n]+f32[2]+f32[3]"),
            "input 2 has shape [3], but dim 0 must be 2 as in input 1");
  EXPECT_EQ(InferText(ConcatAttrs{}, "f32[2]+f32[2,1] i32[]{0}"),
            "input 1 has shape [2,1], but must have rank 1 as input 0 has");
  EXPECT_EQ(InferText(ConcatAttrs{}, "f32[2]+i32[2] i32[]{0}"),
            "input 1 is int32, but must be float32 as input 0 is");
  EXPECT_THAT(InferText(ConcatAttrs{}, "f32[]+f32[] i32[]{0}"), HasSubstr("rank 0"));
}

TEST_F(ManipulationTest, SplitAndUnbind) {
  using ::testing::ElementsAre;
  const Tensor x = Iota({2, 3});
  EXPECT_THAT(Ok(run.All(SplitAttrs{}, {x, I64({-1, 0, 1}), I32({1})}))[0],
              ElementsAre(TensorEq(F32({0, 1, 3, 4}, Shape{2, 2})), TensorEq(Iota({2, 0})),
                          TensorEq(F32({2, 5}, Shape{2, 1}))));
  EXPECT_THAT(Ok(run.All(SplitWithNumAttrs{2}, {x, I32({-2})}))[0],
              ElementsAre(TensorEq(Iota({1, 3})), TensorEq(F32({3, 4, 5}, Shape{1, 3}))));
  EXPECT_THAT(Ok(run.All(UnbindAttrs{1}, {x}))[0],
              ElementsAre(TensorEq(F32({0, 3})), TensorEq(F32({1, 4})), TensorEq(F32({2, 5}))));
  EXPECT_THAT(run(UnbindAttrs{}, {I64({7, 8})}), TensorEq(I64({7}, Shape{})));
}

TEST_F(ManipulationTest, ConcatUndoesSplitAndStackUndoesUnbind) {
  std::mt19937 bits(3);
  for (int round = 0; round < 100; ++round) {
    const Tensor x = Iota(RandomShape(1 + (bits() % 4), bits), DType::kInt32);
    const int axis = static_cast<int>(bits() % x.rank()) - (round % 2 * x.rank());
    const auto cut = static_cast<int64_t>(bits() % (x.dim(axis) + 1));
    const Tensor sections = I64({cut, round % 3 == 0 ? -1 : x.dim(axis) - cut});
    const TensorLists pieces = Ok(run.All(SplitAttrs{}, {x, sections, I32({axis})}));
    ASSERT_EQ(run(ConcatAttrs{}, {pieces[0], I32({axis})}), x);
    const TensorLists slices = Ok(run.All(UnbindAttrs{axis}, {x}));
    ASSERT_EQ(std::ssize(slices[0]), x.dim(axis));
    if (x.dim(axis) > 0) {
      ASSERT_EQ(run(StackAttrs{axis}, {slices[0]}), x);
    }
  }
}

TEST_F(ManipulationTest, SplittingAnUnknownBatchInTwoKeepsTheOtherDims) {
  EXPECT_EQ(InferText(SplitWithNumAttrs{2}, "f32[?,4,5] i32[]{0}"), "f32[?,4,5]+f32[?,4,5]");
  EXPECT_EQ(InferText(SplitWithNumAttrs{2}, "f32[n,4,5] i32[]{1}"), "f32[n,2,5]+f32[n,2,5]");
}

TEST_F(ManipulationTest, SplitKeepsAllThatItCanKnow) {
  const SplitAttrs split;
  EXPECT_EQ(InferText(split, "f32[n,4] i64[2]{2,-1} i32[]{0}"), "f32[2,4]+f32[?,4]");
  EXPECT_EQ(InferText(split, "f32[n,4] i64[2] i32[]{1}"), "f32[n,?]+f32[n,?]");
  EXPECT_EQ(InferText(split, "f32[n,4] i64[2]{1,3} i32[]"), "f32[?,?]+f32[?,?]");
  EXPECT_EQ(InferText(split, "f32[n] i64[2]{s,3} i32[]"), "f32[s]+f32[3]");
  EXPECT_EQ(InferText(split, "f32[7] i64[2]{s,3} i32[]{0}"), "f32[4]+f32[3]");
  EXPECT_EQ(InferText(split, "f32[n,m] i64[2]{n,-1} i32[]{1}"), "f32[n,n]+f32[n,?]");
  EXPECT_EQ(InferText(split, "f32[*] i64[2]{1,3} i32[]{0}"), "f32[*]+f32[*]");
}

TEST_F(ManipulationTest, SplitRefusesPiecesThatDoNotFit) {
  const SplitAttrs split;
  EXPECT_EQ(InferText(split, "f32[2,37] i64[2]{2,3} i32[]{1}"),
            "sections [2,3] do not add up to 37, the size of the axis in shape [2,37]");
  EXPECT_THAT(InferText(split, "f32[3] i64[2]{4,-1} i32[]{0}"), HasSubstr("do not add up to 3"));
  EXPECT_THAT(InferText(split, "f32[3] i64[3]{9223372036854775807,1,-1} i32[]{0}"),
              HasSubstr("do not add up to 3"));
  EXPECT_THAT(InferText(split, "f32[3] i64[2]{-1,-1} i32[]{0}"), HasSubstr("more than one -1"));
  EXPECT_THAT(InferText(split, "f32[3] i64[2]{5,-2} i32[]{0}"), HasSubstr("negative size"));
  EXPECT_THAT(InferText(split, "f32[3] i64[0]{} i32[]{0}"), HasSubstr("but there are 0"));
  EXPECT_THAT(InferText(SplitWithNumAttrs{2}, "f32[37] i32[]{0}"), HasSubstr("size 37"));
  EXPECT_THAT(InferText(SplitWithNumAttrs{0}, "f32[37] i32[]{0}"), HasSubstr("but is 0"));
}

TEST_F(ManipulationTest, TheLengthOfAListMustBeKnownAndBounded) {
  EXPECT_THAT(InferText(SplitAttrs{}, "f32[3] i64[n] i32[]{0}"), HasSubstr("must be known"));
  EXPECT_THAT(InferText(UnbindAttrs{}, "f32[n,2]"), HasSubstr("must be known"));
  EXPECT_THAT(InferText(UnbindAttrs{}, "f32[4194305]"), HasSubstr("past the limit of 4194304"));
  EXPECT_THAT(InferText(SplitWithNumAttrs{4194305}, "f32[n] i32[]{0}"),
              HasSubstr("past the limit"));
}

TEST_F(ManipulationTest, Expand) {
  const Tensor x = F32({1, 2}, Shape{2, 1});
  const Tensor wanted = F32({1, 1, 2, 2}, Shape{1, 2, 2});
  EXPECT_THAT(run(ExpandAttrs{}, {x, I64({1, -1, 2})}), TensorEq(wanted));
  EXPECT_THAT(run(ExpandAsAttrs{}, {x, Iota({1, 2, 2}, DType::kInt32)}), TensorEq(wanted));
  EXPECT_THAT(run(ExpandAsAttrs{{1, 2, 2}}, {x}), TensorEq(wanted));
  EXPECT_THAT(run(ExpandAttrs{}, {x, I64({2, 0})}), TensorEq(Iota({2, 0})));
  EXPECT_EQ(InferText(ExpandAttrs{}, "f32[n,1,3] i64[3]{-1,m,?}"), "f32[n,m,3]");
  for (const Tensor& shape : {I64({2}), I64({3, 1}), I64({-1, 2, 1}), I64({2, -2})}) {
    EXPECT_THAT(run.Error(ExpandAttrs{}, {x, shape}), HasSubstr("cannot expand shape [2,1]"));
  }
  CheckGradient(ExpandAttrs{}, {x, I64({3, -1, 2})}, {.orders = 2});
  CheckGradient(ExpandAsAttrs{}, {x, Iota({3, 2, 2})}, {.constant = {ExpandAsAttrs::kY}});
  CheckDecomposition(ExpandAsAttrs{}, {x, Iota({3, 2, 2})});
  CheckDecomposition(ExpandAsAttrs{{2, 4}}, {x});
}

TEST_F(ManipulationTest, Tile) {
  EXPECT_THAT(run(TileAttrs{}, {I32({1, 2}), I64({2, 2})}),
              TensorEq(I32({1, 2, 1, 2, 1, 2, 1, 2}, Shape{2, 4})));
  EXPECT_THAT(run(TileAttrs{}, {Iota({2, 2}), I64({2})}),
              TensorEq(F32({0, 1, 0, 1, 2, 3, 2, 3}, Shape{2, 4})));
  EXPECT_THAT(run.Error(TileAttrs{}, {Iota({2}), I64({-1})}), HasSubstr("must not be negative"));
  EXPECT_THAT(run.Error(TileAttrs{}, {Iota({2}), I64({kMax})}), HasSubstr("overflows"));
  CheckGradient(TileAttrs{}, {Random({2, 3}, 1), I32({2, 1, 3})});
  CheckGradient(TileAttrs{}, {Random({2, 3}, 1), I64({2})});
  CheckGradient(TileAttrs{}, {Random({2, 3}, 1), I64({2, 0})});
  CheckGradient(TileAttrs{}, {Random({}, 1), I64({})});
}

TEST_F(ManipulationTest, Pad) {
  const PadAttrs pad{{1, 0, 0, 1}};
  EXPECT_THAT(run(pad, {F32({1, 2}, Shape{1, 2}), F32({9})}),
              TensorEq(F32({9, 9, 9, 1, 2, 9}, Shape{2, 3})));
  EXPECT_THAT(run(PadAttrs{{1, 1}}, {Iota({0}), F32({9})}), TensorEq(F32({9, 9})));
  EXPECT_THAT(run.Error(pad, {Iota({2}), F32({0})}), HasSubstr("two widths for each axis"));
  EXPECT_THAT(run.Error(PadAttrs{{-1, 0}}, {Iota({2}), F32({0})}), HasSubstr("not be negative"));
  CheckGradient(pad, {Random({2, 3}, 1), F32({9})});
}

TEST_F(ManipulationTest, Pad3dRepeatsPositionsByMode) {
  // Where each position of an axis of 3 comes from, when it is padded by 2 and 1.
  const std::vector<std::pair<std::string, Shape>> modes = {{"constant", {-1, -1, 0, 1, 2, -1}},
                                                            {"reflect", {2, 1, 0, 1, 2, 1}},
                                                            {"replicate", {0, 0, 0, 1, 2, 2}},
                                                            {"circular", {1, 2, 0, 1, 2, 0}}};
  const Tensor widths = I64({2, 1, 0, 0, 2, 1});
  for (const auto& [mode, sources] : modes) {
    SCOPED_TRACE(mode);
    std::vector<float> wanted;
    for (const int64_t depth : sources) {
      for (const int64_t column : sources) {
        wanted.push_back(static_cast<float>(depth < 0 || column < 0 ? 50 : (depth * 3) + column));
      }
    }
    EXPECT_THAT(run(Pad3dAttrs{mode, 50}, {Iota({1, 1, 3, 1, 3}), widths}),
                TensorEq(F32(wanted, Shape{1, 1, 6, 1, 6})));
    EXPECT_THAT(run(Pad3dAttrs{mode, 50, "NDHWC"}, {Iota({1, 3, 1, 3, 1}), widths}),
                TensorEq(F32(wanted, Shape{1, 6, 1, 6, 1})));
    for (const char* format : {"NCDHW", "NDHWC"}) {
      CheckGradient(Pad3dAttrs{mode, 1, format},
                    {Random({1, 2, 2, 3, 2}, 1), I32({1, 0, 1, 1, 0, 1})});
    }
  }
  EXPECT_THAT(run.Error(Pad3dAttrs{"reflect"}, {Iota({1, 1, 3, 1, 2}), widths}),
              HasSubstr("size 2 is too short to pad by 2"));
  EXPECT_THAT(run.Error(Pad3dAttrs{"circular"}, {Iota({1, 1, 0, 1, 2}), widths}),
              HasSubstr("size 0 is too short"));
  EXPECT_THAT(run.Error(Pad3dAttrs{}, {Iota({1, 1, 1, 1, 1}), I64({1})}), HasSubstr("6 widths"));
}

TEST_F(ManipulationTest, Pad3dCutsByNegativeWidths) {
  const auto row = [](const std::vector<float>& values) {
    return F32(values, Shape{1, 1, 1, 1, std::ssize(values)});
  };
  const Tensor x = row({0, 1, 2, 3});
  EXPECT_THAT(run(Pad3dAttrs{"reflect"}, {x, I64({-1, 2, 0, 0, 0, 0})}),
              TensorEq(row({1, 2, 3, 2, 1})));
  EXPECT_THAT(run(Pad3dAttrs{"circular"}, {x, I64({2, -1, 0, 0, 0, 0})}),
              TensorEq(row({2, 3, 0, 1, 2})));
  EXPECT_THAT(run(Pad3dAttrs{"constant", 7}, {x, I64({-5, 3, 0, 0, 0, 0})}), TensorEq(row({7, 7})));
  EXPECT_THAT(run.Error(Pad3dAttrs{}, {x, I64({-3, -2, 0, 0, 0, 0})}), HasSubstr("cannot cut 5"));
  EXPECT_THAT(run.Error(Pad3dAttrs{}, {x, I64({kMin, -(kMin + 1), 0, 0, 0, 0})}),
              HasSubstr("out of range"));
  for (const char* mode : {"constant", "replicate"}) {
    CheckGradient(Pad3dAttrs{mode, 1}, {Random({1, 2, 2, 3, 2}, 1), I32({1, -1, -2, 1, -1, 0})},
                  {.orders = 2});
  }
}

TEST_F(ManipulationTest, Roll) {
  const Tensor x = Iota({2, 3});
  EXPECT_THAT(run(RollAttrs{}, {x, I64({8})}), TensorEq(F32({4, 5, 0, 1, 2, 3}, Shape{2, 3})));
  EXPECT_THAT(run(RollAttrs{{0, 1, -1}}, {x, I64({1, -2, 1})}),
              TensorEq(F32({4, 5, 3, 1, 2, 0}, Shape{2, 3})));
  EXPECT_THAT(run(RollAttrs{{0}}, {x, I64({kMin})}), TensorEq(x));
  EXPECT_THAT(run.Error(RollAttrs{}, {x, I64({1, 1})}), HasSubstr("one for each axis"));
  CheckGradient(RollAttrs{{0, 1}}, {x, I32({1, 2})});
  CheckGradient(RollAttrs{}, {x, I64({2})});
}

TEST(RepeatInterleave, TakesACountForEachSlice) {
  const OpRunner run(reference::RegisterManipulationKernels);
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
}  // namespace proa::phi::reference
