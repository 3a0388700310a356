#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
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
  EXPECT_EQ(Optimized(kImage, R"(
    %a = relu6(%wide)
    %b = conv2d(%a, %depth, paddings=[1, 1], groups=8)
    %c = hardswish(%b)
    %d = conv2d(%c, %narrow)
    %y = add(%d, %x))"),
            "transfer_layout fused_separable_conv2d{add $0 $1} transfer_layout");
}

TEST(FuseSeparable, TakesOnlyTheStagesThatNothingElseReads) {
  const std::string block = R"(
    %b = conv2d(%wide, %depth, strides=[2, 1], dilations=[1, 2], groups=8)
    %y = conv2d(%b, %narrow))";
  EXPECT_THAT(Optimized(kImage, block + R"( fetch(%b, name="b"))"),
              HasSubstr("fused_separable_conv2d{} transfer_layout conv2d"));
  EXPECT_THAT(Optimized(kImage, block + R"( fetch(%wide, name="wide"))"),
              HasSubstr(" conv2d transfer_layout fused_separable_conv2d{}"));
}

TEST(FuseSeparable, LeavesNearMisses) {
  for (const char* body : {
           "%b = conv2d(%a, %depth, groups=8)  %y = conv2d(%b, %narrow, strides=[2, 2])",
           "%b = conv2d(%a, %depth, groups=8)  %y = conv2d(%b, %narrow, paddings=[1, 1])",
           "%b = conv2d(%a, %depth, groups=8)  %c = tanh(%b)  %y = conv2d(%c, %narrow)",
           R"(%w = parameter(name="w") : f32[8,2,3,3]
              %b = conv2d(%a, %w, groups=4)  %y = conv2d(%b, %narrow))",
           R"(%w = data(name="w") : f32[8,1,3,3]
              %b = conv2d(%a, %w, groups=8)  %y = conv2d(%b, %narrow))",
       }) {
    EXPECT_THAT(Optimized(kImage, std::string("%a = sigmoid(%wide) ") + body),
                Not(HasSubstr("separable")));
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
              HasSubstr("fused_upsampled_elementwise"));
  EXPECT_THAT(Optimized(kImage, Enlarged(2, kTwice) + "%y = concat([%big, %wide], 1)"),
              HasSubstr("fused_upsampled_concat"));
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
    EXPECT_THAT(Optimized(kImage, body), Not(HasSubstr("upsampled")));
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

TEST(FuseSqueeze, HasADepthwiseConvolutionSumItsChannels) {
  for (const char* squeeze :
       {kPool, R"(pool2d(%b, [3, 3], pooling_type="avg", global_pooling=true))",
        "mean(%b, [2, 3], keepdim=true)", "mean(%b, [-1, -2], keepdim=true)"}) {
    EXPECT_THAT(Optimized(kImage, Excited(kDepthwise, squeeze)),
                StartsWith("transfer_layout fused_squeezed_conv2d{hardswish $0} sigmoid multiply"));
  }
  EXPECT_THAT(Optimized(kImage, absl::StrCat(kDepthwise, " %y = ", kPool)),
              Not(HasSubstr("pool2d")));
}

TEST(FuseSqueeze, ReadsTheNarrowSideOfAPointwiseConvolution) {
  EXPECT_THAT(Optimized(kImage, Excited("%b = scale(%wide, 2, bias=1)")),
              HasSubstr("pool2d fused_conv2d{}"));
}

TEST(FuseSqueeze, LeavesNearMisses) {
  for (const std::string& body : {
           Excited(kDepthwise, R"(pool2d(%b, [1, 1], pooling_type="max", adaptive=true))"),
           Excited(kDepthwise, R"(pool2d(%b, [3, 3], pooling_type="avg", strides=[2, 2]))"),
           Excited(kDepthwise, R"(pool2d(%b, [4, 1], pooling_type="avg", adaptive=true))"),
           Excited(kDepthwise, "mean(%b, [1, 2], keepdim=true)"),
           Excited("%a = conv2d(%wide, %depth, groups=8)  %b = tanh(%a)"),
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

TEST(FuseGathering, TakesAConcatAndAGate) {
  for (const std::string& body : std::vector<std::string>{
           "%c = concat([%a, %b], 1)  %y = conv2d(%c, %both, strides=[2, 1])",
           "%c = multiply(%a, %s)  %d = conv2d(%c, %narrow)  %y = add(%d, %x)",
           "%c = multiply(%s, %a)  %y = conv2d(%c, %narrow)",
           Enlarged(2, kTwice) + "%c = concat([%big, %a], 1)  %y = conv2d(%c, %both)",
       }) {
    const std::string ops = Optimized(kImage, kPieces + body);
    EXPECT_THAT(ops, HasSubstr("fused_gathering_conv2d"));
    EXPECT_THAT(ops, Not(ContainsRegex("concat|multiply|interp")));
  }
  EXPECT_THAT(Optimized(kImage, std::string(kPieces) + R"(
    %c = concat([%a, %b], 1)
    %gate = concat([%s, %s], 1)
    %d = multiply(%c, %gate)
    %y = conv2d(%d, %both))"),
              HasSubstr("pool2d concat fused_gathering_conv2d"));
}

TEST(FuseGathering, LeavesNearMisses) {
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
    EXPECT_THAT(Optimized(kImage, std::string(kPieces) + body), Not(HasSubstr("gathering")))
        << body;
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

constexpr const char* kHeads = R"(
  %q = data(name="q") : f32[?,2,5,4]
  %k = data(name="k") : f32[?,2,5,4]
  %v = data(name="v") : f32[?,2,5,3]
  %mask = data(name="mask") : f32[5,5]
  %scores = matmul(%q, %k, transpose_y=true)
)";

TEST(FuseAttention, TakesAScaleAndAMask) {
  for (const char* weights : {
           "%p = softmax(%scores)",
           "%root = constant(value=f32[]{2.236})  %a = divide(%scores, %root)  %p = softmax(%a)",
           "%a = scale(%scores, 0.5)  %b = add(%mask, %a)  %p = softmax(%b, axis=3)",
           R"(%a = scale(%q, 0.5)  %t = transpose(%k, perm=[0, 1, 3, 2])
              %b = matmul(%a, %t)  %p = softmax(%b))",
       }) {
    const std::string ops = Optimized(kHeads, weights + std::string(" %y = matmul(%p, %v)"));
    EXPECT_THAT(ops, HasSubstr("fused_attention"));
    EXPECT_THAT(ops, Not(HasSubstr("matmul")));
  }
}

TEST(FuseAttention, LeavesNearMisses) {
  for (const char* body : {
           "%p = softmax(%scores, axis=2)  %y = matmul(%p, %v)",
           "%p = softmax(%scores)  %y = matmul(%p, %v, transpose_x=true)",
           R"(%p = softmax(%scores)  %y = matmul(%p, %v)  fetch(%p, name="p"))",
           "%a = tanh(%scores)  %p = softmax(%a)  %y = matmul(%p, %v)",
           "%a = add(%scores, %mask)  %b = scale(%a, 0.5)  %p = softmax(%b)  %y = matmul(%p, %v)",
       }) {
    EXPECT_THAT(Optimized(kHeads, body), Not(HasSubstr("attention")));
  }
}

}  // namespace
}  // namespace proa::passes
