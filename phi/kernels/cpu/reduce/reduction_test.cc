// The kernels that combine many elements: softmax, layer_norm, sum, mean, argmax and pool2d.

#include <algorithm>
#include <limits>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/norm/softmax.h"
#include "proa/phi/kernels/cpu/pool/register.h"
#include "proa/phi/kernels/cpu/reduce/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
// Around each vector width, unrolling and chunk.
constexpr int64_t kLengths[] = {1,  2,  3,  4,  5,  8,  9,   15,   16,
                                17, 24, 40, 63, 64, 65, 120, 1025, 2049};

CheckOptions ConstantAxes() { return {.constant = {false, true}}; }

// Row 0 is plain. Rows 1 to 3 have one of minus infinity, NaN and infinity, and row 4 is all the
// first of those.
Tensor SpecialRows(int64_t length) {
  const Tensor x = Random({5, length}, 7, -5, 5);
  float* data = x.data<float>();
  data[length] = -kInf;
  data[2 * length + length / 2] = kNan;
  data[4 * length - 1] = kInf;
  std::fill_n(data + 4 * length, length, -kInf);
  return x;
}

TEST(Softmax, LastAxis) {
  const KernelChecker check(RegisterSoftmaxKernels);
  for (const int64_t length : kLengths) {
    check(SoftmaxAttrs{}, {SpecialRows(length)}, {.tolerance = 1e-6});
    check(SoftmaxAttrs{}, {Random({2, length}, 1, -3000, -2800)}, {.tolerance = 1e-6});
  }
  check(SoftmaxAttrs{}, {Random({4, 18385}, 1, -40, 40)}, {.tolerance = 1e-6});
  check(SoftmaxAttrs{}, {Random({1000, 2}, 1)}, {.tolerance = 1e-6});
  check(SoftmaxAttrs{}, {Random({}, 1)});
  check(SoftmaxAttrs{}, {Random({3, 0}, 1)});
}

TEST(LogSoftmax, AnyAxis) {
  const KernelChecker check(RegisterSoftmaxKernels);
  for (const int64_t length : kLengths) {
    for (const int axis : {0, -1}) {
      check(LogSoftmaxAttrs{.axis = axis}, {SpecialRows(length)}, {.tolerance = 1e-6});
      check(LogSoftmaxAttrs{.axis = axis}, {Random({7, length}, 1, -3000, -2800)},
            {.tolerance = 1e-6});
    }
  }
  check(LogSoftmaxAttrs{}, {Random({4, 18385}, 1, -40, 40)}, {.tolerance = 1e-6});
}

TEST(Softmax, ManySmallTermsStillCount) {
  const KernelChecker check(RegisterSoftmaxKernels);
  for (const int64_t inner : {1, 2}) {
    const Tensor x = Random({18385, inner}, 1, -18, -17);
    x.data<float>()[0] = 0;
    check(SoftmaxAttrs{.axis = 0}, {x}, {.tolerance = 1e-6});
  }
}

TEST(Softmax, OtherAxes) {
  const KernelChecker check(RegisterSoftmaxKernels);
  for (const int64_t inner : kLengths) {
    check(SoftmaxAttrs{.axis = -2}, {Random({2, 7, inner}, 1, -9, 9)}, {.tolerance = 1e-6});
    check(SoftmaxAttrs{.axis = 0}, {SpecialRows(inner)}, {.tolerance = 1e-6});
  }
}

TEST(LayerNorm, EveryLengthWithAndWithoutOperands) {
  const KernelChecker check(RegisterLayerNormKernels);
  for (const int64_t length : kLengths) {
    const Tensor x = Random({2, 5, length}, 1);
    const Tensor scale = Random({length}, 2);
    check(LayerNormAttrs{.begin_norm_axis = 2}, {x, scale, Random({length}, 3)});
    check(LayerNormAttrs{.begin_norm_axis = 2}, {x, {}, scale}, {.optional_outputs = false});
    check(LayerNormAttrs{}, {x});
    check(LayerNormAttrs{}, {SpecialRows(length)});
  }
  check(LayerNormAttrs{}, {Random({3, 0}, 1)});
}

TEST(LayerNorm, IsStableForALargeMean) {
  const KernelChecker check(RegisterLayerNormKernels);
  for (const int64_t length : {7, 384, 20000}) {
    check(LayerNormAttrs{}, {Random({3, length}, 1, 1e5, 1e5 + 1)}, {.tolerance = 2e-6});
  }
}

TEST(Sum, EveryRunOfAxes) {
  const KernelChecker check(RegisterReduceKernels);
  for (const int64_t last : kLengths) {
    const Tensor x = Random({2, 3, 7, last}, 1, 0, 1);
    for (const auto& axes : {I64({}), I64({0}), I64({2, 1}), I64({-1}), I64({2, 3})}) {
      check(SumAttrs{}, {x, axes}, ConstantAxes());
    }
    check(MeanAttrs{.keepdim = true}, {SpecialRows(last), I64({1})}, ConstantAxes());
    check(MeanAttrs{}, {SpecialRows(last), I64({0})}, ConstantAxes());
  }
}

TEST(Sum, LongAxesAreSharedAndAccurate) {
  const KernelChecker check(RegisterReduceKernels);
  CheckOptions options = ConstantAxes();
  options.tolerance = 1e-6;
  for (const Shape& shape : {Shape{1, 300001, 1}, {2, 50001, 3}, {1, 5003, 24}, {2, 99, 1030}}) {
    check(MeanAttrs{}, {Random(shape, 1, 100, 101), I64({1})}, options);
  }
}

TEST(Sum, EmptyAndDeclinedUses) {
  const KernelChecker check(RegisterReduceKernels);
  for (const int64_t inner : {1, 5}) {
    check(SumAttrs{}, {Iota({2, 0, inner}), I64({1})}, ConstantAxes());
    check(MeanAttrs{}, {Iota({2, 0, inner}), I64({1})}, ConstantAxes());
  }
  const Tensor x = Iota({2, 3, 4});
  EXPECT_EQ(check.Chosen(SumAttrs{}, {x, I64({0, 2})}, ConstantAxes()), "reference");
  EXPECT_EQ(check.Chosen(SumAttrs{}, {x, I64({1})}), "reference");
  EXPECT_EQ(check.Chosen(SumAttrs{.dtype = DType::kFloat64}, {x, I64({1})}, ConstantAxes()),
            "reference");
}

TEST(Pool, GlobalAverageInBothLayouts) {
  const KernelChecker check(RegisterPoolKernels);
  for (const char* format : {"NHWC", "NCHW"}) {
    const Pool2dAttrs global = {
        .data_format = format, .pooling_type = "avg", .global_pooling = true};
    const Pool2dAttrs adaptive = {.data_format = format, .pooling_type = "avg", .adaptive = true};
    for (const int64_t last : kLengths) check(global, {Random({2, 3, 7, last}, 1), I64({2, 2})});
    check(adaptive, {Random({1, 70, 81, 24}, 1), I64({1, 1})});
  }
}

TEST(Pool, GlobalAndAdaptiveTogetherAreNoGlobalAverage) {
  const KernelChecker check(RegisterPoolKernels);
  Pool2dAttrs attrs = {.pooling_type = "avg", .global_pooling = true, .adaptive = true};
  check(attrs, {Iota({3, 2, 2, 3}), I64({1, 1})});
  attrs.data_format = "NHWC";
  check(attrs, {Iota({3, 2, 2, 3}), I64({1, 1})});
}

TEST(Pool, WithIndicesAndBack) {
  const KernelChecker check(RegisterIndexedPoolKernels);
  const CheckOptions exact = {.tolerance = 0, .each_target = false};
  std::mt19937 bits(1);
  const auto upto = [&](int64_t most) { return 1 + static_cast<int64_t>(bits() % most); };
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    const int64_t most = round % 10 == 0 ? 70 : 8;
    const Tensor x = Random({upto(2), upto(5), 3 + upto(most), 3 + upto(most)}, bits(), -4, 4);
    for (float& value : x.values<float>()) value = static_cast<float>(static_cast<int>(value));
    for (const float special : {kNan, kInf, -kInf}) x.data<float>()[bits() % x.numel()] = special;
    check(MaxPool2dWithIndexAttrs{.kernel_size = {1 + upto(3), 1 + upto(3)},
                                  .strides = {upto(3), upto(3)},
                                  .paddings = {upto(2) - 1, upto(2) - 1},
                                  .global_pooling = round % 11 == 0,
                                  .adaptive = round % 5 == 1,
                                  .ceil_mode = round % 2 == 0},
          {x}, exact);
    const Tensor places = Random({x.shape().begin(), x.shape().end()}, bits(), 0, 899,
                                 round % 2 == 0 ? DType::kInt32 : DType::kInt64);
    check(UnpoolAttrs{.ksize = {2, 2}}, {x, places, I64({30, 30})}, exact);
  }
}

TEST(Pool, RandomWindowsInBothLayouts) {
  const KernelChecker check(RegisterPoolKernels);
  std::mt19937 bits(1);
  const auto between = [&](int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % (high - low + 1));
  };
  for (int round = 0; round < 400; ++round) {
    SCOPED_TRACE(round);
    const bool last = round % 3 == 0;
    const Pool2dAttrs attrs = {.strides = {between(1, 4), between(1, 4)},
                               .paddings = {between(0, 2), between(0, 2), between(0, 2), 0},
                               .ceil_mode = bits() % 2 == 0,
                               .exclusive = bits() % 2 == 0,
                               .data_format = last ? "NHWC" : "NCHW",
                               .pooling_type = bits() % 2 ? "max" : "avg",
                               .global_pooling = bits() % 10 == 0,
                               .adaptive = bits() % 5 == 0,
                               .padding_algorithm = bits() % 5 ? "EXPLICIT" : "SAME"};
    const int64_t most = round % 20 == 0 ? 40 : 9;
    Shape shape = {2, between(4, most), between(4, last ? most : 45)};
    shape.insert(last ? shape.end() : shape.begin() + 1, between(1, last ? 35 : most));
    const Tensor x = Random(shape, bits());
    for (const float special : {kNan, kInf, -kInf}) x.data<float>()[bits() % x.numel()] = special;
    check(attrs, {x, I64({between(1, 4), between(1, 4)})});
  }
}

}  // namespace
}  // namespace proa::phi::cpu
