#include "proa/phi/ops/fused/chain.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi {
namespace {

using ::testing::HasSubstr;
using Opcode = Chain::Opcode;

// The chain of an op whose inputs after the first are `constants`.
std::string TextOf(const Op& op, const std::vector<double>& constants = {}) {
  const std::optional<Chain> chain = ChainOf(op, [&](int input) {
    return input <= std::ssize(constants) ? std::optional(constants[input - 1]) : std::nullopt;
  });
  return chain ? chain->ToString() : "none";
}

TEST(ChainTest, ParsesSteps) {
  const Chain chain = Ok(Chain::Parse("add $0 $1;  affine $2 0.5 -1; relu $3"));
  EXPECT_EQ(chain.steps,
            std::vector<Chain::Step>(
                {{Opcode::kAdd, 0, 1}, {Opcode::kAffine, 2, 0, 0.5, -1}, {Opcode::kRelu, 3}}));
  EXPECT_EQ(chain.result(), 4);
  EXPECT_EQ(Ok(Chain::Parse("3:")).result(), 0);
}

TEST(ChainTest, EveryOpcodeSurvivesPrintingToTheBit) {
  for (int code = 0; code <= static_cast<int>(Opcode::kToUint8); ++code) {
    Chain::Step step{static_cast<Opcode>(code), 1};
    if (step.binary()) step.b = 2;
    if (!step.binary() && step.opcode <= Opcode::kMish) step.alpha = -1.0F / 3;
    if (!step.binary() && step.opcode < Opcode::kLeakyRelu) step.beta = 1e-40F;
    const Chain chain{3, {step}};
    EXPECT_EQ(Ok(Chain::Parse(chain.ToString())), chain) << chain.ToString();
  }
  EXPECT_EQ(Ok(Chain::Parse("clip $0 -inf inf")).ToString(), "clip $0 -inf inf");
}

TEST(ChainTest, WritesItsCountOfInputsOnlyIfTheStepsDoNotImplyIt) {
  for (const auto& [text, inputs] : std::vector<std::pair<std::string, int>>{
           {"", 1}, {"relu $0; add $2 $0", 2}, {"add $0 $2", 3}, {"2: relu $0", 2}, {"3: ", 3}}) {
    const Chain chain = Ok(Chain::Parse(text));
    EXPECT_EQ(chain.inputs, inputs) << text;
    EXPECT_EQ(chain.ToString(), text);
  }
}

TEST(ChainTest, IsAnAttributeThatComparesBits) {
  const Chain chain = Ok(Chain::Parse("affine $0 nan 0"));
  Chain copy;
  Ok(FromAttribute(ToAttribute(chain), copy));
  EXPECT_TRUE(Identical(ToAttribute(chain), ToAttribute(copy)));
  EXPECT_EQ(Hash(ToAttribute(chain)), Hash(ToAttribute(copy)));
  Ok(FromAttribute(std::string("affine $0 nan -0"), copy));
  EXPECT_FALSE(Identical(ToAttribute(chain), ToAttribute(copy)));
  EXPECT_EQ(ErrorOf(FromAttribute(Scalar(1), copy)), "must be a string, but is a number");
}

TEST(ChainTest, RefusesMalformedSteps) {
  for (const char* text : {"cos $0", "relu", "relu 0", "relu $99", "relu $-1", "relu $0 $0",
                           "add $0", "affine $0 1", "affine $0 1 x", "x: relu $0"}) {
    EXPECT_THAT(ErrorOf(Chain::Parse(text)), HasSubstr("is malformed")) << text;
  }
  for (const char* text : {"clip $0 2 1", "clip $0 nan 1"})
    EXPECT_THAT(ErrorOf(Chain::Parse(text)), HasSubstr("clips between")) << text;
  EXPECT_EQ(ErrorOf(Chain::Parse("1: relu $0; relu $2")),
            "step 1 of the chain reads a register that is not filled");
}

TEST(ChainTest, BoundsItsInputsAndSteps) {
  EXPECT_EQ(ErrorOf(Chain::Parse("0:")), "a chain takes 1 to 8 inputs, but has 0");
  EXPECT_THAT(ErrorOf(Chain::Parse("relu $8")), HasSubstr("but has 9"));
  std::string text = "8:";
  for (int i = 0; i < Chain::kMaxSteps; ++i) text += "abs $0;";
  EXPECT_EQ(ErrorOf(Chain::Parse(text)), "no error");
  EXPECT_EQ(ErrorOf(Chain::Parse(text + "abs $0")), "a chain has at most 24 steps");
}

TEST(ChainTest, OfOpsThatHaveAnOpcodeOfTheirName) {
  for (const Op& op : std::vector<Op>{AddAttrs{}, SubtractAttrs{}, MultiplyAttrs{}, DivideAttrs{},
                                      MaximumAttrs{}, MinimumAttrs{}}) {
    EXPECT_EQ(TextOf(op), std::string(op.name()) + " $0 $1");
  }
  for (const Op& op :
       std::vector<Op>{ReluAttrs{}, HardswishAttrs{}, SigmoidAttrs{}, SwishAttrs{}, TanhAttrs{},
                       GeluAttrs{}, AbsAttrs{}, ExpAttrs{}, SqrtAttrs{}, ErfAttrs{}}) {
    EXPECT_EQ(TextOf(op), std::string(op.name()) + " $0");
  }
}

TEST(ChainTest, OfOpsWithAttributesAndConstants) {
  EXPECT_EQ(TextOf(SiluAttrs{}), "swish $0");
  EXPECT_EQ(TextOf(Relu6Attrs{}), "clip $0 0 6");
  EXPECT_EQ(TextOf(GeluAttrs{.approximate = true}), "gelu_tanh $0");
  EXPECT_EQ(TextOf(LeakyReluAttrs{0.5}), "leaky_relu $0 0.5");
  EXPECT_EQ(TextOf(HardsigmoidAttrs{0.25, 0.5}), "hardsigmoid $0 0.25 0.5");
  EXPECT_EQ(TextOf(PowAttrs{3}), "multiply $0 $0; multiply $1 $0");
  EXPECT_EQ(TextOf(ScaleAttrs{1}, {2}), "affine $0 2 1");
  EXPECT_EQ(TextOf(ScaleAttrs{3, false}, {2}), "affine $0 1 3; affine $1 2 0");
  EXPECT_EQ(TextOf(ClipAttrs{}, {-1, 2}), "clip $0 -1 2");
}

TEST(ChainTest, HasNoneForOtherOps) {
  EXPECT_EQ(TextOf(SoftmaxAttrs{}), "none");
  EXPECT_EQ(TextOf(PowAttrs{2.5}), "none");
  EXPECT_EQ(TextOf(ScaleAttrs{}), "none");
  EXPECT_EQ(TextOf(ClipAttrs{}, {-1}), "none");
  EXPECT_EQ(TextOf(ClipAttrs{}, {2, -1}), "none");
}

}  // namespace
}  // namespace proa::phi
