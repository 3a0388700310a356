// The kernel of fused_conv_block against its decomposition.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/geometry/window.h"

namespace proa::phi::cpu {
namespace {

// A block under construction, and the shape of its result so far.
struct Block {
  std::vector<TestOperand> inputs() const { return {pieces, filters, biases, operands, gate}; }

  FusedConvBlockAttrs attrs;
  std::vector<Tensor> pieces, filters, biases, operands, gate;
  Shape shape;
};

class ConvBlockTest : public RandomTest {
 protected:
  Block Plain(const Shape& image) { return {.pieces = {Values(image)}, .shape = image}; }

  // From one to three pieces of an image whose sides are multiples of 4, with or without a gate.
  Block InPieces(const Shape& image) {
    Block block{.attrs = {.scales = {}}, .shape = image};
    for (int64_t left = image[3]; left > 0; left -= block.pieces.back().dim(3)) {
      const int64_t scale = block.attrs.scales.emplace_back(1 << Pick(0, 2));
      const int64_t channels = block.pieces.size() == 2 || Pick(0, 3) == 0 ? left : Pick(1, left);
      block.pieces.push_back(Values({image[0], image[1] / scale, image[2] / scale, channels}));
    }
    if (Coin()) block.gate = {Values({image[0], 1, 1, image[3]})};
    return block;
  }

  // Adds a stage with a random bias and epilogue: all in registers, partly or not at all, with
  // operands of the result's shape or broadcast to it.
  void AddStage(Block& block, int64_t outs, int64_t size, ConvStage stage = {}) {
    constexpr auto kEpilogues = std::to_array<const char*>(
        {"", "clip $0 0 0.5", "hardswish $0; affine $1 2 0.5", "swish $0", "gelu $0",
         "leaky_relu $0 0.1", "relu $0; tanh $1", "add $0 $1; relu $2", "add $1 $0; swish $2",
         "sigmoid $0; multiply $2 $1", "prelu $0 $1; add $3 $2"});
    const Shape filter = {outs, block.shape[3] / stage.groups, size, size};
    block.shape = Ok(ConvSpec::Parse({stage.strides, stage.paddings, stage.dilations,
                                      stage.padding_algorithm, "NHWC", stage.groups}))
                      .Geometry(block.shape, filter)
                      .OutputShape();
    block.filters.push_back(Filter(filter));
    stage.has_bias = Coin();
    if (stage.has_bias) block.biases.push_back(Values({outs}));
    stage.epilogue = ParseChain(kEpilogues[Pick(0, kEpilogues.size() - 1)]);
    for (int i = 1; i < stage.epilogue.inputs; ++i) {
      Shape operand = block.shape;
      const bool broadcasts = Coin();
      for (int64_t& dim : operand) dim = broadcasts && Coin() ? 1 : dim;
      block.operands.push_back(Values(operand));
    }
    block.attrs.stages.push_back(stage);
  }

  void AddDepthwise(Block& block, int64_t size, ConvStage stage) {
    stage.groups = static_cast<int32_t>(block.shape[3]);
    AddStage(block, block.shape[3], size, stage);
  }

  void Check(const Block& block, const std::string& implementation, double tolerance = 1e-5) {
    std::string epilogues;
    for (const ConvStage& stage : block.attrs.stages)
      epilogues += "{" + stage.epilogue.ToString() + "}";
    SCOPED_TRACE(epilogues);
    check_(block.attrs, block.inputs(),
           {.tolerance = tolerance,
            .constant = {false, true, true},
            .implementation = implementation});
  }

  // With a pointwise stage before the depthwise one, after it, and both.
  void CheckSeparable(const Shape& image, int64_t wide, int64_t size, const ConvStage& depthwise,
                      const std::string& implementation) {
    for (const int pointwise : {1, 2, 3}) {
      const bool expands = (pointwise & 1) != 0;
      Block block = Plain({image[0], image[1], image[2], expands ? image[3] : wide});
      if (expands) AddStage(block, wide, 1);
      AddDepthwise(block, size, depthwise);
      if ((pointwise & 2) != 0) AddStage(block, Pick(1, 20), 1);
      block.attrs.sums_channels = Coin();
      Check(block, implementation);
    }
  }

  void CheckOneStage(const Shape& image, int64_t size, const ConvStage& stage,
                     const std::string& implementation) {
    Block block = InPieces(image);
    const bool is_winograd = implementation == "winograd";
    AddStage(block, Pick(is_winograd ? 56 : 8, 70), size, stage);
    Check(block, implementation, is_winograd ? 2e-5 : 1e-5);
  }

  const KernelChecker check_{RegisterConvBlockKernels};
};

TEST_F(ConvBlockTest, SeparableInStages) {
  for (int i = 0; i < 20; ++i) {
    ConvStage depthwise{.strides = {Pick(1, 2), Pick(1, 3)},
                        .paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 2), Pick(0, 2)},
                        .dilations = {Pick(1, 2), 1}};
    if (i % 4 == 0) depthwise.padding_algorithm = "SAME";
    CheckSeparable({Pick(1, 2), Pick(9, 14), Pick(5, 20), Pick(1, 20)}, Pick(1, 40), Pick(2, 5),
                   depthwise, "stages");
  }
}

TEST_F(ConvBlockTest, SeparableInBands) {
  for (int i = 0; i < 2; ++i) {
    CheckSeparable({2, 47, 71, 3}, 67, 3, {.paddings = {1, 1}}, "bands");
    CheckSeparable({3, 67, 99, 2}, 80, 3, {.strides = {2, 2}, .paddings = {0, 1, 2, 0}}, "bands");
    CheckSeparable({5, 31, 120, 2}, 64, 2,
                   {.strides = {3, 1}, .paddings = {6, 7, 0, 0}, .dilations = {2, 1}}, "bands");
  }
}

TEST_F(ConvBlockTest, SeparableFromPieces) {
  for (int i = 0; i < 10; ++i) {
    const bool large = i < 2;
    Block block = InPieces(large ? Shape{2, 48, 72, 5}
                                 : Shape{Pick(1, 2), 4 * Pick(1, 4), 4 * Pick(1, 4), Pick(1, 30)});
    AddStage(block, large ? 67 : Pick(2, 40), 1);
    AddDepthwise(block, 3, {.paddings = {1, 1}});
    if (i % 2 == 0) AddStage(block, Pick(1, 20), 1);
    Check(block, large ? "bands" : "stages");
  }
}

TEST_F(ConvBlockTest, DepthwiseSumsItsChannels) {
  for (int i = 0; i < 24; ++i) {
    // The long lines have several runs of partial sums.
    Block block = Plain({Pick(1, 3), Pick(1, 9), i % 4 == 0 ? 1100 : Pick(3, 30), Pick(1, 40)});
    const int64_t size = Pick(2, 5);
    AddDepthwise(block, size, {.strides = {Pick(1, 2), 1}, .paddings = {size / 2, Pick(1, 2)}});
    block.attrs.sums_channels = true;
    Check(block, "stages");
  }
}

TEST_F(ConvBlockTest, AnOperandEnlargesTheResultOfAnyStage) {
  for (int enlarged = 0; enlarged < 5; ++enlarged) {
    Block block = Plain({1, 47, 71, 3});
    const int count = enlarged < 3 ? 3 : 2;
    for (int stage = 0; stage < count; ++stage) {
      const size_t operands = block.operands.size();
      if (stage == 1) {
        AddDepthwise(block, 3, {.paddings = {1, 1}});
      } else {
        AddStage(block, stage == 0 ? 20 : 5, 1);
      }
      if (stage != enlarged % 3) continue;
      block.attrs.stages.back().epilogue = ParseChain("add $0 $1; relu $2");
      block.operands.resize(operands);
      block.operands.push_back(Values({2, 1, 71, 1}));
      block.shape[0] = 2;
    }
    block.attrs.sums_channels = true;
    Check(block, "stages");
  }
}

TEST_F(ConvBlockTest, PointwiseFromPieces) {
  for (int i = 0; i < 12; ++i)
    CheckOneStage({Pick(1, 3), 4 * Pick(1, 5), 4 * Pick(1, 5), Pick(1, 70)}, 1, {}, "pointwise");
  CheckOneStage({2, 60, 44, 50}, 1, {}, "pointwise");
}

TEST_F(ConvBlockTest, DirectFromPieces) {
  for (int i = 0; i < 16; ++i) {
    // These strides leave Winograd's algorithm nothing to save.
    const int64_t size = Pick(1, 4);
    ConvStage stage{.strides = {Pick(size, 4), Pick(std::max<int64_t>(size, 2), 4)}};
    if (i % 2 == 0) stage.paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 6), Pick(0, 2)};
    if (i % 5 == 0) stage.padding_algorithm = "SAME";
    CheckOneStage({Pick(1, 3), 4 * Pick(1, 4), 4 * Pick(1, 4), Pick(1, 40)}, size, stage, "direct");
  }
  CheckOneStage({2, 8, 12, 2}, 3, {.paddings = {1, 1}, .dilations = {2, 1}}, "");
  CheckOneStage({1, 40, 200, 60}, 2, {.strides = {2, 4}}, "direct");
}

TEST_F(ConvBlockTest, WinogradFromPieces) {
  for (int i = 0; i < 8; ++i) {
    CheckOneStage({Pick(1, 2), 4 * Pick(4, 5), 4 * Pick(4, 12), Pick(40, 56)}, 3,
                  {.paddings = {Pick(0, 7), Pick(0, 2), Pick(0, 2), Pick(0, 7)}}, "winograd");
  }
  CheckOneStage({1, 12, 12, 400}, 3, {.paddings = {1, 1}}, "winograd");
  CheckOneStage({2, 16, 44, 48}, 5, {.paddings = {2, 2}}, "winograd");
  CheckOneStage({1, 32, 80, 64}, 5, {.strides = {2, 2}, .paddings = {2, 2}}, "winograd");
}

TEST_F(ConvBlockTest, AChainOfEnlargedPieces) {
  for (const int64_t scale : {2, 4}) {
    for (const int64_t size : {1, 3, 20}) {
      const int64_t channels = Pick(1, 40);
      check_(FusedConvBlockAttrs{{1, scale, 1}, ParseChain("add $0 $1; multiply $3 $2")},
             {{Values({2, size * scale, 3 * scale, channels}), Values({2, size, 3, channels}),
               Values({channels})}},
             {.implementation = "chain"});
    }
  }
}

TEST_F(ConvBlockTest, AConcatOfEnlargedPieces) {
  check_(FusedConvBlockAttrs{{8, 1, 2}},
         {{Values({2, 3, 5, 24}), Values({2, 24, 40, 1}), Values({2, 12, 20, 37})}},
         {.implementation = "concat"});
}

}  // namespace
}  // namespace proa::phi::cpu
