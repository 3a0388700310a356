#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/elementwise/chain_engine.h"
#include "proa/phi/kernels/cpu/elementwise/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/testing/chains.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

using Opcode = Chain::Opcode;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

class ElementwiseTest : public testing::Test {
 protected:
  const KernelChecker check{RegisterElementwiseKernels};
};

// The special values, every magnitude, and the busy range around zero.
Tensor AllSorts() {
  std::vector<float> values = {0, -0.0F, kInf, -kInf, kNan, 3e38F, -3e38F, 88.7F, 88.8F, -87.2F};
  for (int i = -220; i < 220; ++i) {
    const auto x = static_cast<float>(std::pow(1.37, i));
    values.insert(values.end(), {x, -x});
  }
  for (int i = -2000; i <= 2000; ++i) values.push_back(static_cast<float>(i) * 0.00513F);
  return F32(values);
}

TEST_F(ElementwiseTest, UnaryOpsAreAccurateEverywhere) {
  for (const Op& op : std::vector<Op>{ReluAttrs{},
                                      Relu6Attrs{},
                                      LeakyReluAttrs{},
                                      SigmoidAttrs{},
                                      TanhAttrs{},
                                      HardsigmoidAttrs{},
                                      HardswishAttrs{},
                                      SwishAttrs{},
                                      SiluAttrs{},
                                      GeluAttrs{},
                                      GeluAttrs{.approximate = true},
                                      AbsAttrs{},
                                      ExpAttrs{},
                                      SqrtAttrs{},
                                      ErfAttrs{},
                                      LogAttrs{},
                                      RsqrtAttrs{},
                                      SquareAttrs{},
                                      EluAttrs{.alpha = 1.5},
                                      MishAttrs{},
                                      MishAttrs{.lambda = -1},
                                      SoftplusAttrs{},
                                      SoftplusAttrs{.beta = 0.5, .threshold = 2},
                                      PowAttrs{.y = 2},
                                      PowAttrs{.y = 3}}) {
    check(op, {AllSorts()}, {.tolerance = 1e-6});
  }
}

TEST_F(ElementwiseTest, SmallResultsKeepTheirDigits) {
  const auto expect = [&](const Op& op, float x, double wanted) {
    const Tensor got = Ok(Evaluate(check.kernels(), op, {{F32({x})}}, {{Backend::kCpu}}))[0][0];
    EXPECT_NEAR(got.data<float>()[0] / wanted, 1, 2e-6) << op.name() << " of " << x;
  };
  ForEachTarget([&] {
    for (int i = -114; i <= 10; ++i) {
      const auto x = static_cast<float>(std::pow(1.5, i));
      expect(TanhAttrs{}, x, std::tanh(double{x}));
      expect(ErfAttrs{}, -x, std::erf(double{-x}));
      expect(EluAttrs{}, -x, std::expm1(double{-x}));
      expect(SoftplusAttrs{}, -x, std::log1p(std::exp(double{-x})));
      expect(MishAttrs{}, -x, -x * std::tanh(std::log1p(std::exp(double{-x}))));
      if (1 + x > 1) expect(LogAttrs{}, 1 + x, std::log(double{1 + x}));
      expect(ExpAttrs{}, -x, std::exp(double{-x}));
      expect(SigmoidAttrs{}, -x, 1 / (1 + std::exp(double{x})));
    }
    expect(LogAttrs{}, 1e-42F, std::log(double{1e-42F}));
  });
}

TEST_F(ElementwiseTest, BinaryOpsOnEveryPairOfSpecialValues) {
  const Tensor row = F32({0, -1.5, 2, kInf, -kInf, kNan, 3e38F});
  for (const Op& op : std::vector<Op>{AddAttrs{}, SubtractAttrs{}, MultiplyAttrs{}, DivideAttrs{},
                                      MaximumAttrs{}, MinimumAttrs{}}) {
    check(op, {row, row.Reshaped({7, 1})}, {.tolerance = 0});
  }
}

TEST_F(ElementwiseTest, ScalarOperandsMustBeConstants) {
  const CheckOptions constants = {.constant = {false, true, true}};
  check(ScaleAttrs{.bias = 2}, {AllSorts(), F32({0.5})}, constants);
  check(ScaleAttrs{.bias = 2, .bias_after_scale = false}, {AllSorts(), F32({-0.5})}, constants);
  check(ClipAttrs{}, {AllSorts(), F32({-1}), F32({2})}, constants);
  EXPECT_EQ(check.Chosen(ScaleAttrs{}, {F32({1}), F32({2})}, constants), "chain");
  EXPECT_EQ(check.Chosen(ScaleAttrs{}, {F32({1}), F32({2})}), "reference");
  EXPECT_EQ(check.Chosen(PowAttrs{.y = 1.5}, {F32({1})}), "reference");
  EXPECT_EQ(check.Chosen(AddAttrs{}, {I64({1}), I64({2})}), "reference");
}

TEST_F(ElementwiseTest, ChannelOperandsInBothLayouts) {
  for (const int64_t c : {1, 2, 3, 7, 8, 15, 16, 17, 24, 33, 255, 511, 512, 513, 1100}) {
    const int64_t side = 1 + 700 / c;
    const Tensor x = Random({2, 2, side, c}, 1);
    for (const Shape& shape : {Shape{c}, Shape{2, 1, 1, c}, Shape{2, 1, 1}, Shape{side, 1}}) {
      check(SubtractAttrs{}, {x, Random(shape, 2)}, {.tolerance = 0});
    }
  }
  check(MultiplyAttrs{}, {Random({3, 1, 1, 24}, 1), Random({3, 31, 23, 24}, 2)}, {.tolerance = 0});
  check(AddAttrs{}, {Random({}, 1), Random({}, 2)});
  check(AddAttrs{}, {Random({3, 0, 2}, 1), Random({2}, 2)});
}

// Of steps that stay bounded, so that rounding is not amplified.
Chain RandomChain(int inputs, std::mt19937& bits) {
  const std::vector opcodes = {Opcode::kAdd,     Opcode::kSubtract, Opcode::kMaximum,
                               Opcode::kMinimum, Opcode::kAffine,   Opcode::kClip,
                               Opcode::kRelu,    Opcode::kTanh,     Opcode::kAbs};
  Chain chain{inputs};
  const auto steps = static_cast<int>(bits() % 13);
  for (int registers = inputs; registers < inputs + steps; ++registers) {
    const auto pick = [&] { return static_cast<int>(bits() % registers); };
    chain.steps.push_back({opcodes[bits() % opcodes.size()], bits() % 2 ? registers - 1 : pick(),
                           pick(), -0.5, 0.25});
  }
  return chain;
}

TEST_F(ElementwiseTest, RandomChainsOverRandomBroadcasts) {
  std::mt19937 bits(1);
  const Shape sizes = {1, 2, 3, 5, 8, 24, 67, 600};
  for (int round = 0; round < 150; ++round) {
    Shape full(bits() % 6);
    do {
      for (int64_t& dim : full) dim = sizes[bits() % sizes.size()];
    } while (Product(full) > 12000);
    std::vector<Tensor> operands(1 + bits() % Chain::kMaxInputs);
    for (Tensor& operand : operands) {
      Shape shape(full.begin() + (bits() % 3 ? 0 : bits() % (full.size() + 1)), full.end());
      for (int64_t& dim : shape) dim = bits() % 3 == 0 ? 1 : dim;
      operand = Random(shape, bits());
    }
    const Chain chain = RandomChain(static_cast<int>(operands.size()), bits);
    SCOPED_TRACE(chain.ToString());
    check(FusedElementwiseAttrs{.chain = chain}, {operands});
  }
}

TEST_F(ElementwiseTest, AChainWithTheMostLiveValues) {
  Chain chain;
  for (int i = 0; i < 12; ++i) {
    chain.steps.push_back({Opcode::kAffine, 0, 0, 1, static_cast<float>(i) / 8});
  }
  for (int i = 1; i <= 12; ++i) chain.steps.push_back({Opcode::kSubtract, i, 11 + i});
  check(FusedElementwiseAttrs{.chain = chain}, {Random({1500}, 1)});
}

TEST_F(ElementwiseTest, BandsInPlaceMakeUpTheWhole) {
  const Shape shape = {3, 9, 11, 24};
  const Tensor x = Random(shape, 1);
  const Tensor gate = Random({3, 1, 1, 24}, 2);
  const Tensor plane = Random({9, 11, 1}, 3);
  const FusedElementwiseAttrs op = {
      .chain = ParseChain("multiply $0 $1; add $3 $2; hardswish $4; add $5 $0")};
  const Tensor wanted = Ok(Evaluate(check.kernels(), op, {{x, gate, plane}}))[0][0];
  const ChainEngine engine(op.chain, {shape, {3, 1, 1, 24}, {9, 11, 1}}, shape);
  ForEachTarget([&] {
    for (const int64_t length : {1, 7, 24, 100, 513, 3000}) {
      const Tensor out = Ok(Tensor::CopyOf(x.view()));
      for (int64_t at = 0; at < x.numel(); at += length) {
        engine.RunOnBand({nullptr, gate.data<float>(), plane.data<float>()}, out.data<float>() + at,
                         out.data<float>() + at, at, std::min(at + length, x.numel()));
      }
      EXPECT_THAT(out, TensorNear(wanted)) << length;
    }
  });
}

TEST_F(ElementwiseTest, PreluInEachMode) {
  const Tensor x = Random({2, 5, 3, 19}, 1);
  check(PreluAttrs{}, {x, F32({0.25})});
  check(PreluAttrs{.mode = "channel"}, {x, Random({5}, 2)});
  check(PreluAttrs{.data_format = "NHWC", .mode = "channel"}, {x, Random({19}, 2)});
  check(PreluAttrs{.data_format = "NLC", .mode = "channel"}, {Iota({2, 3, 4}), Random({4}, 2)});
  check(PreluAttrs{.mode = "element"}, {x, Random({1, 5, 3, 19}, 2)});
}

TEST_F(ElementwiseTest, BatchNormInInference) {
  const CheckOptions options = {.optional_outputs = false};
  const Tensor mean = Random({5}, 1, 1000, 1001);
  const Tensor variance = Random({5}, 2, 0.1, 2);
  const auto x = [](const Shape& shape) { return Random(shape, 3, 999, 1002); };
  check(BatchNormAttrs{.is_test = true},
        {x({2, 5, 7, 9}), mean, variance, Random({5}, 4), Random({5}, 5)}, options);
  check(BatchNormAttrs{.data_format = "NHWC", .use_global_stats = true},
        {x({2, 7, 9, 5}), mean, variance, {}, Random({5}, 5)}, options);
  check(BatchNormAttrs{.is_test = true}, {x({3, 5}), mean, variance}, options);
  EXPECT_EQ(check.Chosen(BatchNormAttrs{}, {x({3, 5}), mean, variance}, options), "reference");
  EXPECT_EQ(check.Chosen(BatchNormAttrs{.is_test = true}, {x({3, 5}), mean, variance}),
            "reference");
}

}  // namespace
}  // namespace proa::phi::cpu
