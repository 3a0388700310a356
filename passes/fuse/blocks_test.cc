#include <string>

#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/testing/harness.h"

namespace proa::passes {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// `body` turns the values here into %y.
std::string Optimized(const std::string& values, const std::string& body) {
  return After(InferencePipeline(2, ReferenceKernels()), values + body + "\nfetch(%y, name=\"y\")");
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
