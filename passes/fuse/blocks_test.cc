#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/testing/harness.h"

namespace proa::passes {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// `body` turns the values here into %y.
std::string Optimized(const std::string& values, const std::string& body) {
  return After(InferencePipeline(2, CpuTarget()), values + body + "\nfetch(%y, name=\"y\")");
}

constexpr const char* kImage = R"(
  %x = data(name="x") : f32[?,2,6,6]
  %widen = parameter(name="widen") : f32[8,2,1,1]
  %depth = parameter(name="depth") : f32[8,1,3,3]
  %narrow = parameter(name="narrow") : f32[2,8,1,1]
  %wide = conv2d(%x, %widen)
)";

TEST(FuseSeparable, JoinsAnInvertedResidualBlock) {
  EXPECT_EQ(
      Optimized(kImage, R"(
    %a = relu6(%wide)
    %b = conv2d(%a, %depth, paddings=[1, 1], groups=8)
    %c = hardswish(%b)
    %d = conv2d(%c, %narrow)
    %y = add(%d, %x))"),
      "transfer_layout fused_conv_block{clip $0 0 6}{hardswish $0}{add $0 $1} transfer_layout");
}

TEST(FuseSeparable, TakesAnyChainAfterAnyStage) {
  for (const auto& [op, chain] : std::vector<std::pair<std::string, std::string>>{
           {"silu($0)", "swish $0"},
           {"gelu($0)", "gelu $0"},
           {"leaky_relu($0, negative_slope=0.25)", "leaky_relu $0 0.25"},
           {"sigmoid($0)  $1 = multiply($0, $1_first)", "sigmoid $0; multiply $0 $1"},
           {R"(prelu($0, %slopes, mode="channel"))", "prelu $0 $1"},
       }) {
    const auto activate = [&op](const char* from, const char* to) {
      const bool two_ops = absl::StrContains(op, "_first");
      return absl::StrCat(to, two_ops ? "_first" : "", " = ", absl::Substitute(op, from, to), "\n");
    };
    EXPECT_EQ(Optimized(kImage, absl::StrCat(R"(%slopes = parameter(name="slopes") : f32[8] )",
                                             activate("%wide", "%a"),
                                             "%b = conv2d(%a, %depth, paddings=[1, 1], groups=8) ",
                                             activate("%b", "%c"), "%y = conv2d(%c, %narrow)")),
              absl::StrCat("transfer_layout fused_conv_block{", chain, "}{", chain,
                           "}{} transfer_layout"));
  }
}

TEST(FuseSeparable, MakesNoBlockThatTheTargetCannotRun) {
  const std::string program = std::string(kImage) + R"(
    %b = conv2d(%wide, %depth, groups=8)  %y = conv2d(%b, %narrow)  fetch(%y, name="y"))";
  EXPECT_THAT(After(InferencePipeline(2, CpuTarget()), program), HasSubstr("block{}{}{}"));
  EXPECT_THAT(After(InferencePipeline(2, Target::Reference(*CpuTarget().kernels)), program),
              Not(HasSubstr("block")));
  EXPECT_THAT(
      After(InferencePipeline(2, CpuTarget()), absl::StrReplaceAll(program, {{"f32", "f64"}})),
      Not(HasSubstr("fused")));
}

TEST(FuseSeparable, TakesOnlyTheStagesThatNothingElseReads) {
  const std::string block = R"(
    %b = conv2d(%wide, %depth, strides=[2, 1], dilations=[1, 2], groups=8)
    %y = conv2d(%b, %narrow))";
  EXPECT_THAT(Optimized(kImage, block + R"( fetch(%b, name="b"))"),
              HasSubstr("fused_conv_block{}{} transfer_layout conv2d"));
  EXPECT_THAT(Optimized(kImage, block + R"( fetch(%wide, name="wide"))"),
              HasSubstr(" conv2d transfer_layout fused_conv_block{}{}"));
}

TEST(FuseSeparable, LeavesNearMisses) {
  for (const char* body : {
           "%b = conv2d(%a, %depth, groups=8)  %y = conv2d(%b, %narrow, strides=[2, 2])",
           "%b = conv2d(%a, %depth, groups=8)  %y = conv2d(%b, %narrow, paddings=[1, 1])",
           "%b = conv2d(%a, %depth, paddings=[33, 0], groups=8)  %y = conv2d(%b, %narrow)",
           R"(%w = parameter(name="w") : f32[8,2,3,3]
              %b = conv2d(%a, %w, groups=4)  %y = conv2d(%b, %narrow))",
           R"(%w = data(name="w") : f32[8,1,3,3]
              %b = conv2d(%a, %w, groups=8)  %y = conv2d(%b, %narrow))",
       }) {
    EXPECT_THAT(Optimized(kImage, std::string(R"(%a = relu(%wide)  fetch(%a, name="a") )") + body),
                Not(HasSubstr("block")));
  }
}

// %big is %small, which is 3 x 3 or less, enlarged.
std::string Enlarged(int stride, const char* resize) {
  return absl::Substitute(R"(
    %w = parameter(name="w") : f32[8,8,1,1]
    %small = conv2d(%wide, %w, strides=[$0, $0])
    %big = $1
  )",
                          stride, resize);
}

constexpr const char* kTwice = "nearest_interp(%small, scale=[2, 2], align_corners=false)";

TEST(FuseUpsampling, HasASumOrAConcatReadTheSmallImage) {
  EXPECT_THAT(Optimized(kImage, Enlarged(2, kTwice) + "%y = add(%wide, %big)"),
              HasSubstr("fused_conv_block<1,2 add $0 $1> "));
  EXPECT_THAT(Optimized(kImage, Enlarged(2, kTwice) + "%y = concat([%big, %wide], 1)"),
              HasSubstr("fused_conv_block<2,1> "));
}

TEST(FuseUpsampling, HasAConvolutionReadTheSmallImage) {
  EXPECT_THAT(Optimized(kImage, Enlarged(2, kTwice) + "%y = conv2d(%big, %narrow)"),
              HasSubstr("fused_conv_block<2>{}"));
}

TEST(FuseUpsampling, TakesOnlyThePiecesThatTheKernelAccepts) {
  EXPECT_THAT(Optimized(kImage, Enlarged(2, kTwice) + R"(
    %square = conv2d(%small, %w, strides=[2, 2])
    %twice = nearest_interp(%square, scale=[2, 2], align_corners=false)
    %same = conv2d(%square, %w, strides=[2, 2])
    %four = nearest_interp(%same, scale=[4, 4], align_corners=false)
    %y = add(%twice, %four))"),
              HasSubstr("nearest_interp fused_conv_block<2,1 add $0 $1>"));
}

TEST(FuseUpsampling, LeavesNearMisses) {
  const std::string sum = "%y = add(%wide, %big)";
  for (const std::string& body : {
           Enlarged(2, kTwice) + sum + R"( fetch(%big, name="big"))",
           Enlarged(2, kTwice) + "%y = concat([%big, %wide], 2)",
           Enlarged(3, "nearest_interp(%small, scale=[3, 3], align_corners=false)") + sum,
           Enlarged(2, "nearest_interp(%small, scale=[2, 2], align_corners=true)") + sum,
           Enlarged(2, "bilinear_interp(%small, scale=[2, 2], align_corners=false)") + sum,
       }) {
    EXPECT_THAT(Optimized(kImage, body), Not(HasSubstr("block")));
  }
}

constexpr const char* kPool = R"(pool2d(%b, [1, 1], pooling_type="avg", adaptive=true))";

// %y is %b, which `image` defines, times a gate that comes from %s.
std::string Excited(const std::string& image, const std::string& squeeze = kPool) {
  return absl::Substitute(R"(
    $0
    %s = $1
    %gate = sigmoid(%s)
    %y = multiply(%b, %gate))",
                          image, squeeze);
}

constexpr const char* kDepthwise = "%a = conv2d(%wide, %depth, groups=8)  %b = hardswish(%a)";

TEST(FuseChannelMean, HasADepthwiseConvolutionSumItsChannels) {
  for (const char* squeeze :
       {kPool, R"(pool2d(%b, [3, 3], pooling_type="avg", global_pooling=true))",
        "mean(%b, [2, 3], keepdim=true)", "mean(%b, [-1, -2], keepdim=true)"}) {
    EXPECT_THAT(
        Optimized(kImage, Excited(kDepthwise, squeeze)),
        StartsWith("transfer_layout fused_conv_block{}{hardswish $0}<means> sigmoid multiply"));
  }
  EXPECT_THAT(Optimized(kImage, absl::StrCat(kDepthwise, " %y = ", kPool)),
              Not(HasSubstr("pool2d")));
}

TEST(FuseChannelMean, SumsAfterAnyEpilogueAndAfterAProjection) {
  EXPECT_THAT(Optimized(kImage, Excited("%a = conv2d(%wide, %depth, groups=8)  %b = silu(%a)")),
              HasSubstr("fused_conv_block{}{swish $0}<means>"));
  EXPECT_THAT(
      Optimized(kImage, Excited("%a = conv2d(%wide, %depth, groups=8)  %b = conv2d(%a, %narrow)")),
      HasSubstr("fused_conv_block{}{}{}<means>"));
}

TEST(FuseChannelMean, ReadsTheNarrowSideOfAPointwiseConvolution) {
  EXPECT_THAT(Optimized(kImage, Excited("%b = scale(%wide, 2, bias=1)")),
              HasSubstr("pool2d fused_conv2d{}"));
}

TEST(FuseChannelMean, LeavesNearMisses) {
  for (const std::string& body : {
           Excited(kDepthwise, R"(pool2d(%b, [1, 1], pooling_type="max", adaptive=true))"),
           Excited(kDepthwise, R"(pool2d(%b, [3, 3], pooling_type="avg", strides=[2, 2]))"),
           Excited(kDepthwise, R"(pool2d(%b, [4, 1], pooling_type="avg", adaptive=true))"),
           Excited(kDepthwise, "mean(%b, [1, 2], keepdim=true)"),
           Excited("%b = relu(%wide)"),
           Excited("%b = conv2d(%x, %widen, paddings=[1, 1])"),
           Excited("%b = conv2d(%x, %widen, strides=[2, 2])"),
       }) {
    EXPECT_THAT(Optimized(kImage, body), ContainsRegex("(pool2d|mean) sigmoid multiply")) << body;
  }
}

constexpr const char* kPieces = R"(
  %a = relu(%wide)
  %b = conv2d(%a, %depth, paddings=[1, 1], groups=8)
  %both = parameter(name="both") : f32[4,16,3,3]
  %s = pool2d(%a, [1, 1], pooling_type="max", adaptive=true)
)";

TEST(FuseConcatConv, TakesAConcatAndAGate) {
  for (const std::string& body : std::vector<std::string>{
           "%c = concat([%a, %b], 1)  %y = conv2d(%c, %both, strides=[2, 1])",
           "%c = multiply(%a, %s)  %d = conv2d(%c, %narrow)  %y = add(%d, %x)",
           "%c = multiply(%s, %a)  %y = conv2d(%c, %narrow)",
           Enlarged(2, kTwice) + "%c = concat([%big, %a], 1)  %y = conv2d(%c, %both)",
       }) {
    const std::string ops = Optimized(kImage, kPieces + body);
    EXPECT_THAT(ops, HasSubstr("fused_conv_block<"));
    EXPECT_THAT(ops, Not(ContainsRegex("concat|multiply|interp")));
  }
  EXPECT_THAT(Optimized(kImage, std::string(kPieces) + R"(
    %c = concat([%a, %b], 1)
    %gate = concat([%s, %s], 1)
    %d = multiply(%c, %gate)
    %y = conv2d(%d, %both))"),
              HasSubstr("pool2d concat fused_conv_block<1,1 gate>{}"));
}

TEST(FuseConcatConv, GivesASourceToABlockOfSeveralStages) {
  EXPECT_THAT(Optimized(kImage, R"(
    %again = parameter(name="again") : f32[8,2,1,1]
    %a = conv2d(%wide, %narrow)
    %s = pool2d(%a, [1, 1], pooling_type="max", adaptive=true)
    %b = multiply(%a, %s)
    %c = conv2d(%b, %again)
    %y = conv2d(%c, %depth, groups=8))"),
              HasSubstr("pool2d fused_conv_block<gate>{}{}"));
}

TEST(FuseConcatConv, LeavesNearMisses) {
  for (
      const char* body : {
          R"(%c = concat([%a, %b], 1)  %y = conv2d(%c, %both)  fetch(%c, name="c"))",
          R"(%c = multiply(%a, %s)  %y = conv2d(%c, %narrow)  fetch(%c, name="c"))",
          "%c = concat([%a, %b], 2)  %y = conv2d(%c, %narrow)",
          "%c = concat([%a, %b], 1)  %y = conv2d(%c, %both, dilations=[2, 2])",
          "%c = multiply(%a, %s)  %y = conv2d(%c, %depth, groups=8)",
          "%c = add(%a, %s)  %y = conv2d(%c, %narrow)",
          "%c = multiply(%a, %a)  %y = conv2d(%c, %narrow)",
          "%m = mean(%a, [0, 2, 3], keepdim=true)  %c = multiply(%a, %m)  %y = conv2d(%c, %narrow)",
          "%m = mean(%a, [1, 2, 3], keepdim=true)  %c = multiply(%a, %m)  %y = conv2d(%c, %narrow)",
      }) {
    EXPECT_THAT(Optimized(kImage, std::string(kPieces) + body), Not(HasSubstr("block<"))) << body;
  }
}

constexpr const char* kTokens = R"(
  %x = data(name="x") : f32[?,3,8]
  %other = softmax(%x)
  %sum = add(%x, %other)
  %early = softmax(%sum)
  %gain = parameter(name="gain") : f32[8]
)";

TEST(FuseResidualNorm, KeepsTheSumForOthers) {
  const std::string norm = "%y, %mean, %variance = layer_norm(%sum, %gain, begin_norm_axis=2)";
  EXPECT_EQ(Optimized(kTokens, norm), "softmax fused_add_layer_norm");
  EXPECT_EQ(Optimized(kTokens, norm + R"( fetch(%early, name="early"))"),
            "softmax fused_add_layer_norm softmax");
}

TEST(FuseResidualNorm, LeavesNearMisses) {
  for (const char* body : {
           R"(%y, %mean, %variance = layer_norm(%sum)  fetch(%mean, name="mean"))",
           "%a = add(%x, %gain)  %y, %mean, %variance = layer_norm(%a)",
           "%a = subtract(%x, %other)  %y, %mean, %variance = layer_norm(%a)",
           R"(%z = data(name="z") : f32[?,3,8]
              %a = add(%x, %z)  %y, %mean, %variance = layer_norm(%a))",
           R"(%a = mean(%early, [0, 1])
              %y, %mean, %variance = layer_norm(%sum, %a, begin_norm_axis=2))",
       }) {
    EXPECT_THAT(Optimized(kTokens, body), Not(HasSubstr("fused_add_layer_norm"))) << body;
  }
}

}  // namespace
}  // namespace proa::passes
