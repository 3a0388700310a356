// The kernels of a training step, against the reference ones.

#include "proa/phi/kernels/cpu/training.h"

#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/loss_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

using ::testing::HasSubstr;

Shape ShapeOf(const Tensor& tensor) { return {tensor.shape().begin(), tensor.shape().end()}; }

class TrainingTest : public ::testing::Test {
 protected:
  int64_t Pick(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }
  Tensor Any(const Shape& shape, double low = -1, double high = 1) {
    return Random(shape, static_cast<uint32_t>(random_()), low, high);
  }
  absl::StatusOr<TensorLists> Reference(const Op& op, const std::vector<TestOperand>& inputs) {
    return Evaluate(check.kernels(), op, ToLists(inputs));
  }

  // The forward op too, where these kernels take it. False if the operands do not fit it.
  bool CheckConv(const Op& op, const Tensor& x, const Tensor& filter, double tolerance = 2e-5) {
    const auto out = Reference(op, {x, filter});
    if (!out.ok()) return false;
    if (std::get<std::string>(op.Get(*op.def().FindAttribute("data_format"))) == "NCHW") {
      check(op, {x, filter}, {.tolerance = tolerance});
    }
    const OpDef& grad =
        op.is<Conv2dAttrs>() ? Conv2dGradAttrs::kDef : Conv2dTransposeGradAttrs::kDef;
    check(Ok(op.As(grad)), {x, filter, Any(ShapeOf((*out)[0][0]))}, {.tolerance = tolerance});
    return true;
  }

  void CheckPool(const Pool2dAttrs& attrs, const Tensor& x, const Tensor& size) {
    const Tensor out = Ok(Reference(attrs, {x, size}))[0][0];
    if (attrs.pooling_type == "max") check(attrs, {x, size});
    check(Ok(Op(attrs).As(Pool2dGradAttrs::kDef)), {x, Any(ShapeOf(out)), size});
  }

  const KernelChecker check{RegisterTrainingKernels};

 private:
  std::mt19937 random_{7};
};

TEST_F(TrainingTest, RandomConvolutions) {
  int checked = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const int64_t groups = Pick(1, 3);
    const Conv2dAttrs attrs{.strides = {Pick(1, 2), Pick(1, 3)},
                            .paddings = {Pick(0, 3), Pick(0, 2), Pick(0, 3), Pick(0, 2)},
                            .padding_algorithm = Pick(0, 2) == 0 ? "SAME" : "EXPLICIT",
                            .dilations = {Pick(1, 2), Pick(1, 2)},
                            .groups = static_cast<int32_t>(groups),
                            .data_format = Pick(0, 3) == 0 ? "NHWC" : "NCHW"};
    const Shape filter = {groups * Pick(1, 9), Pick(1, 4), Pick(1, 3), Pick(1, 4)};
    const bool transposed = trial % 3 == 0;
    Shape x = {Pick(1, 3), Pick(1, 7), Pick(1, 19)};
    x.insert(attrs.data_format == "NHWC" ? x.end() : x.begin() + 1,
             transposed ? filter[0] : filter[1] * groups);
    const Op op = transposed ? Ok(Op(attrs).As(Conv2dTransposeAttrs::kDef)) : Op(attrs);
    checked += CheckConv(op, Any(x), Any(filter)) ? 1 : 0;
  }
  EXPECT_GT(checked, 150);
}

TEST_F(TrainingTest, ConvolutionsInBandsAndOnThreads) {
  EXPECT_TRUE(
      CheckConv(Conv2dAttrs{.paddings = {1, 1}}, Any({2, 24, 25, 21}), Any({5, 24, 3, 3}), 1e-4));
  EXPECT_TRUE(CheckConv(Conv2dAttrs{.strides = {2, 2}, .paddings = {2, 2}, .groups = 2},
                        Any({2, 32, 31, 30}), Any({6, 16, 5, 5}), 1e-4));
  EXPECT_TRUE(CheckConv(Conv2dAttrs{.paddings = {3, 3}}, Any({4, 3, 2, 2}), Any({18, 3, 7, 7})));
  EXPECT_TRUE(CheckConv(Conv2dAttrs{}, Any({4, 33, 8, 8}), Any({70, 33, 1, 1}), 1e-4));
}

TEST_F(TrainingTest, EmptyConvolutions) {
  EXPECT_TRUE(CheckConv(Conv2dAttrs{}, Any({0, 2, 3, 3}), Any({2, 2, 2, 2})));
  EXPECT_TRUE(CheckConv(Conv2dAttrs{}, Any({2, 0, 3, 3}), Any({2, 0, 2, 2})));
  EXPECT_TRUE(CheckConv(Conv2dAttrs{}, Any({2, 2, 3, 3}), Any({0, 2, 2, 2})));
  EXPECT_TRUE(CheckConv(Conv2dAttrs{.paddings = {2, 2}}, Any({2, 2, 0, 3}), Any({2, 2, 2, 2})));
}

TEST_F(TrainingTest, FusedConvolutionWithAFedFilter) {
  check(FusedConv2dAttrs{.paddings = {1, 1}, .groups = 2},
        {Any({2, 48, 25, 21}), Any({6, 24, 3, 3}), Any({6})}, {.tolerance = 1e-4});
}

TEST_F(TrainingTest, Pooling) {
  for (int trial = 0; trial < 60; ++trial) {
    const Pool2dAttrs attrs{.strides = {Pick(1, 3), Pick(1, 3)},
                            .paddings = {Pick(0, 2), Pick(0, 1)},
                            .ceil_mode = Pick(0, 1) == 0,
                            .exclusive = Pick(0, 1) == 0,
                            .pooling_type = trial % 2 == 0 ? "max" : "avg",
                            .adaptive = Pick(0, 3) == 0};
    CheckPool(attrs, Any({Pick(1, 3), Pick(1, 9), Pick(3, 20), Pick(3, 20)}),
              I64({Pick(1, 3), Pick(1, 3)}));
  }
}

TEST_F(TrainingTest, HalvingKeepsTheOrderOfTiesAndNans) {
  const std::vector<float> few = {0, 0, 1, 1, 2, -INFINITY, -INFINITY, NAN};
  for (const int64_t width : {1, 3, 4, 7, 8, 9, 16, 21, 40}) {
    const Tensor x = Any({4, 9, 16, 2 * width});
    for (float& value : x.values<float>()) value = few[Pick(0, 7)];
    CheckPool({.strides = {2, 2}, .pooling_type = "max"}, x, I64({2, 2}));
    CheckPool({.pooling_type = "max"}, x, I64({2, 2}));
  }
}

TEST_F(TrainingTest, BatchNorm) {
  for (const Shape& shape :
       {Shape{5, 3}, Shape{300, 70}, Shape{2, 17, 1, 1}, Shape{3, 5, 19}, Shape{4, 6, 33, 35},
        Shape{0, 3, 2}, Shape{1, 19}, Shape{1, 3, 1, 1}}) {
    for (int mode = 0; mode < 4; ++mode) {
      const BatchNormAttrs attrs{.data_format = mode % 2 == 0 ? "NCHW" : "NHWC",
                                 .use_global_stats = mode >= 2};
      const Shape channels = {mode % 2 == 0 ? shape[1] : shape.back()};
      const Tensor x = Any(shape, 2, 6);
      const TestOperand scale = mode == 1 ? TestOperand() : Any(channels);
      const std::vector<TestOperand> inputs = {x, Any(channels, 3, 5), Any(channels, 1, 2), scale,
                                               scale};
      check(attrs, inputs);
      check(attrs, inputs, {.optional_outputs = false});
      const TensorLists out = Ok(Reference(attrs, inputs));
      check(Ok(Op(attrs).As(BatchNormGradAttrs::kDef)),
            {x, scale, out[BatchNormAttrs::kSavedMean], out[BatchNormAttrs::kSavedVariance],
             Any(shape)},
            {.tolerance = 3e-5});
    }
  }
}

TEST_F(TrainingTest, RowGradients) {
  for (const Shape& shape :
       {Shape{1, 1}, Shape{3, 7}, Shape{5, 16}, Shape{200, 131}, Shape{0, 4}}) {
    const Tensor x = Any(shape, -8, 8);
    const Tensor out_grad = Any(shape);
    const TensorLists out = Ok(Reference(LayerNormAttrs{}, {x}));
    for (const TestOperand& scale : {TestOperand(), TestOperand(Any({shape[1]}))}) {
      check(LayerNormGradAttrs{}, {x, scale, out[1], out[2], out_grad});
    }
    check(SoftmaxGradAttrs{}, {Any(shape, 0, 0.1), out_grad});
    check(ReluGradAttrs{}, {x, out_grad});
    check(GeluGradAttrs{}, {x, out_grad});
    check(GeluGradAttrs{.approximate = true}, {x, out_grad});
  }
  EXPECT_EQ(check.Chosen(SoftmaxGradAttrs{.axis = 0}, {Any({2, 2}), Any({2, 2})}), "reference");
}

TEST_F(TrainingTest, CrossEntropy) {
  for (const int64_t classes : {1, 10, 16, 301}) {
    std::vector<int64_t> labels(100);
    for (int64_t& label : labels) label = Pick(0, 5) == 0 ? -100 : Pick(0, classes - 1);
    const Tensor label = I64(labels, Shape{100, 1});
    check(CrossEntropyWithSoftmaxAttrs{}, {Any({100, classes}, -90, 90), label});
    check(CrossEntropyWithSoftmaxGradAttrs{}, {label, Any({100, classes}, 0, 1), Any({100, 1})});
  }
  EXPECT_THAT(ErrorOf(Evaluate(check.kernels(), CrossEntropyWithSoftmaxAttrs{},
                               {{Any({1, 3})}, {I64({3}, Shape{1, 1})}}, {{Backend::kCpu}})),
              HasSubstr("label 3 (element 0) is out of range for 3 classes"));
}

TEST_F(TrainingTest, SumTo) {
  for (int trial = 0; trial < 80; ++trial) {
    Shape from(Pick(0, 5));
    for (int64_t& size : from) size = Pick(trial % 10 == 0 ? 0 : 1, 5);
    Shape to(from.begin() + Pick(0, std::ssize(from)) / 2, from.end());
    for (int64_t& size : to) size = Pick(0, 1) == 0 ? 1 : size;
    check(SumToAttrs{}, {Any(from), I64({to.begin(), to.end()})});
  }
  check(SumToAttrs{}, {Any({3, 2, 40000}, 0, 1), I64({2, 1})});
  check(SumToAttrs{}, {Any({8, 90, 130}), I64({130})}, {.tolerance = 3e-5});
}

}  // namespace
}  // namespace proa::phi::cpu
