// What rules say in symbols must hold for all numbers, and empty tensors are where it fails first.

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/core/shape_rule.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/testing/substitute.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi {
namespace {

using Inputs = std::vector<std::vector<TensorInfo>>;

constexpr int64_t kToTheEnd = std::numeric_limits<int64_t>::max();

std::vector<TensorInfo> Floats(Dims dims) { return {{{DType::kFloat32, std::move(dims)}}}; }
std::vector<TensorInfo> Ints(const Dims& elements, DType dtype = DType::kInt64) {
  return {{{dtype, {std::ssize(elements)}}, elements}};
}

absl::StatusOr<TensorInfo> Infer(const Op& op, const Inputs& inputs) {
  Arity arity;
  std::vector<TensorInfo> flat;
  for (const std::vector<TensorInfo>& input : inputs) {
    arity.Append(input.size());
    flat.insert(flat.end(), input.begin(), input.end());
  }
  absl::StatusOr<OutputInfos> outputs = InferOutputs(op, {arity, flat.data()});
  if (!outputs.ok()) return outputs.status();
  return outputs->flat.back();
}

Dims DimsOf(const Op& op, const Inputs& inputs) { return Ok(Infer(op, inputs)).meta.dims; }
Dim ElementOf(const Op& op, const Inputs& inputs) {
  return Ok(Infer(op, inputs)).contents.value_or(Dims{Dim::Unknown()})[0];
}

class SymbolicShapes : public testing::Test {
 protected:
  SymbolTable table_;
  const Dim b_ = table_.NewSymbol();
  const Dim n_ = table_.NewSymbol();
};

TEST_F(SymbolicShapes, Reshape) {
  const auto x = Floats({b_, n_, 8});
  EXPECT_EQ(DimsOf(ReshapeAttrs{}, {x, Ints({-1, 8})}), Dims({b_ * n_, 8}));
  EXPECT_EQ(DimsOf(ReshapeAttrs{}, {x, Ints({b_ * n_, 8})}), Dims({b_ * n_, 8}));
  EXPECT_EQ(DimsOf(ReshapeAttrs{}, {x, Ints({b_, -1})}), Dims({b_, 8 * n_}));
  EXPECT_EQ(DimsOf(ReshapeAttrs{}, {Floats({b_, n_ + 1, 8}), Ints({n_ + 1, -1})}),
            Dims({n_ + 1, 8 * b_}));
  EXPECT_EQ(DimsOf(ReshapeAttrs{}, {Floats({b_, n_ + 1, 8}), Ints({0, 1, n_ + 1, 8})}),
            Dims({b_, 1, n_ + 1, 8}));
  // If n is 0, it copies b.
  EXPECT_FALSE(DimsOf(ReshapeAttrs{}, {x, Ints({n_, -1})})[0].is_symbol());
}

TEST_F(SymbolicShapes, SlicesUndoAConcat) {
  const Dims joined =
      DimsOf(ConcatAttrs{}, {{Floats({n_})[0], Floats({b_})[0], Floats({1})[0]}, Ints({0})});
  EXPECT_EQ(joined, Dims{n_ + b_ + 1});
  const auto sliced = [&](Dim start, Dim end) {
    return DimsOf(SliceAttrs{.axes = {0}}, {Floats(joined), Ints({start}), Ints({end})})[0];
  };
  EXPECT_EQ(sliced(0, n_), n_);
  EXPECT_EQ(sliced(n_, -1), b_);
  EXPECT_EQ(sliced(-1, kToTheEnd), 1);
  EXPECT_EQ(sliced(2, kToTheEnd), sliced(0, -2));
}

TEST_F(SymbolicShapes, TwoWaysToHalveAnImageAgree) {
  const auto x = Floats({1, 1, b_, n_});
  const Dims wide =
      DimsOf(Conv2dAttrs{.strides = {2, 2}, .paddings = {1, 1}}, {x, Floats({1, 1, 3, 3})});
  EXPECT_EQ(wide, DimsOf(Conv2dAttrs{.strides = {2, 2}}, {x, Floats({1, 1, 1, 1})}));
}

TEST_F(SymbolicShapes, ArithmeticFollowsElementsUnlessTheyMayWrap) {
  EXPECT_EQ(ElementOf(MultiplyAttrs{}, {Ints({b_, 2}), Ints({n_})}), b_ * n_);
  EXPECT_EQ(ElementOf(ScaleAttrs{.bias = 1}, {Ints({n_}), Ints({2})}), (2 * n_) + 1);
  EXPECT_EQ(ElementOf(RemainderAttrs{}, {Ints({(4 * n_) + 3}), Ints({2})}), 1);
  EXPECT_TRUE(ElementOf(RemainderAttrs{}, {Ints({n_}), Ints({0})}).is_unknown());
  EXPECT_TRUE(
      ElementOf(MultiplyAttrs{}, {Ints({n_}, DType::kInt32), Ints({1 << 30}, DType::kInt32)})
          .is_unknown());
  EXPECT_TRUE(
      ElementOf(AddAttrs{}, {Ints({100}, DType::kInt8), Ints({100}, DType::kInt8)}).is_unknown());
}

class RandomUse {
 public:
  RandomUse(Dim b, Dim n) : b_(b), n_(n) {}

  std::pair<Op, Inputs> Next() {
    const Dims dims = {Size(), Size(), Size()};
    const auto x = Floats(dims);
    const auto image = Floats({1, 1, Size(), Size()});
    const std::vector<int64_t> strides = {Pick({1, 2, 3}), Pick({1, 2})};
    const std::vector<int64_t> paddings = {Pick({0, 1, 2}), Pick({0, 1})};
    const char* algorithm = Pick({"EXPLICIT", "EXPLICIT", "SAME"});
    const Dims taps = {Pick({1, 2, 3}), Pick<Dim>({3, n_})};
    const auto factor = [&] {
      return Pick<Dim>(
          {-1, 0, 2, dims[0], dims[1], dims[2], dims[0] * dims[1], dims[1] * dims[2], Element()});
    };
    switch (bits_() % 14) {
      case 0:
        return {ReshapeAttrs{}, {x, Ints({factor(), factor()})}};
      case 1:
        return {ReshapeAttrs{}, {x, Ints({factor(), factor(), factor()})}};
      case 2:
        return {ReshapeAttrs{},
                {Floats({dims[0] * dims[1], dims[2]}), Ints({factor(), factor(), factor()})}};
      case 3:
        return {SliceAttrs{.axes = {1}},
                {x, Ints({Element()}), Ints({Pick<Dim>({Element(), kToTheEnd})})}};
      case 4:
        return {StridedSliceAttrs{.axes = {1}},
                {x, Ints({Element()}), Ints({Element()}), Ints({Pick({-2, 2, 3})})}};
      case 5:
        return {ExpandAttrs{}, {Floats({1, dims[1]}), Ints({Element(), factor()})}};
      case 6:
        return {TileAttrs{}, {x, Ints({Element(), 2})}};
      case 7:
        return {SplitAttrs{}, {x, Ints({Element(), factor()}), Ints({1})}};
      case 8:
        return {ArangeAttrs{.dtype = DType::kInt64},
                {Ints({Element()}), Ints({Element()}), Ints({Pick({-2, 1, 3})})}};
      case 9:
        return {AddAttrs{}, {x, Floats({Size()})}};
      case 10:
        return {Pick<Op>({DivideAttrs{}, FloorDivideAttrs{}, RemainderAttrs{}, MinimumAttrs{}}),
                {Ints({Element()}), Ints({Element()})}};
      case 11:
        return {
            Conv2dAttrs{.strides = strides, .paddings = paddings, .padding_algorithm = algorithm},
            {image, Floats({1, 1, taps[0], taps[1]})}};
      case 12:
        return {Conv2dTransposeAttrs{
                    .strides = strides, .paddings = paddings, .padding_algorithm = algorithm},
                {image, Floats({1, 1, taps[0], taps[1]}), {}}};
      default:
        return {Pool2dAttrs{.strides = strides,
                            .paddings = paddings,
                            .ceil_mode = Pick({false, true}),
                            .pooling_type = "max",
                            .padding_algorithm = algorithm},
                {image, Ints(taps)}};
    }
  }

 private:
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[bits_() % choices.size()];
  }
  Dim Size() {
    return Pick<Dim>({b_, n_, b_, n_, 0, 1, 4, n_ + 1, b_ + 2, 2 * n_, b_ * n_, n_ / 2});
  }
  Dim Element() { return Pick<Dim>({Size(), Size(), -1, -3, 2, n_ - 1, b_ - n_, 0 - b_ - 1}); }

  Dim b_;
  Dim n_;
  std::mt19937 bits_{1};
};

TensorInfo Substituted(TensorInfo info, absl::Span<const int64_t> values) {
  for (Dim& dim : info.meta.dims) dim = Substitute(dim, values);
  if (info.contents) {
    for (Dim& element : *info.contents) element = Substitute(element, values);
  }
  return info;
}

// Where numbers give nothing, as for a division by zero, the op fails when it runs.
bool Agree(const Dims& said, const Dims& real) {
  return std::ranges::equal(said, real, [](Dim a, Dim b) { return !Differ(a, b); });
}

TEST_F(SymbolicShapes, RandomUsesAgreeWithNumbers) {
  RandomUse uses(b_, n_);
  int checked = 0;
  for (int round = 0; round < 3000; ++round) {
    const auto [op, inputs] = uses.Next();
    const absl::StatusOr<TensorInfo> said = Infer(op, inputs);
    for (const std::array<int64_t, 2> values :
         {std::array<int64_t, 2>{0, 0}, {0, 3}, {2, 0}, {1, 1}, {1, 2}, {4, 1}, {6, 7}}) {
      Inputs numbers = inputs;
      for (std::vector<TensorInfo>& input : numbers) {
        for (TensorInfo& info : input) info = Substituted(info, values);
      }
      const absl::StatusOr<TensorInfo> real = Infer(op, numbers);
      if (!real.ok()) continue;
      ++checked;
      ASSERT_TRUE(said.ok()) << op.name() << " in round " << round << ": " << said.status();
      const TensorInfo claim = Substituted(*said, values);
      ASSERT_TRUE(Agree(claim.meta.dims, real->meta.dims) &&
                  Agree(claim.contents.value_or(Dims()), real->contents.value_or(Dims())))
          << op.name() << " in round " << round << " of " << numbers[0][0].meta.ShapeString()
          << " and " << ToString(numbers[1][0].contents.value_or(Dims())) << " is said to give "
          << claim.meta.ShapeString() << ", but gives " << real->meta.ShapeString();
    }
  }
  EXPECT_GT(checked, 8000);
}

}  // namespace
}  // namespace proa::phi
