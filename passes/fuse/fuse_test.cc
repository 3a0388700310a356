#include "proa/passes/fuse/fuse.h"

#include <string>

#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "proa/passes/testing/harness.h"

namespace proa::passes {
namespace {

// `body` turns %conv, which is [?,4,4,4], into %y.
std::string AfterConv(const std::string& body) {
  return R"(
    %x = data(name="x") : f32[?,4,4,4]
    %w = parameter(name="w") : f32[4,4,3,3]
    %flat = parameter(name="flat") : f32[4]
    %positive = parameter(name="positive") : f32[4]
    %channels = parameter(name="positive_channels") : f32[4,1,1]
    %number = parameter(name="number") : f32[1]
    %conv = conv2d(%x, %w, paddings=[1, 1])
  )" + body +
         "\nfetch(%y, name=\"y\")";
}

TEST(FoldAffine, FoldsBatchNormBiasAndScale) {
  EXPECT_EQ(After({ExpandChannelOps(CpuTarget()), FoldAffine(CpuTarget())}, AfterConv(R"(
    %a = add(%channels, %conv)
    %b = batch_norm(%a, %flat, %positive, %flat, %flat, is_test=true, epsilon=0.1)
    %c = multiply(%number, %b)
    %d = subtract(%channels, %c)
    %powers = constant(value=f32[4,1,1]{2, 0.5, -4, 1})
    %e = divide(%d, %powers)
    %f = subtract(%e, %channels)
    %y = scale(%f, 0.5, bias=2))")),
            "fused_conv2d{}");
}

TEST(FoldAffine, FindsTheChannelsOfEachKindOfWeight) {
  const auto program = [](const char* x, const char* w, const char* op, const char* scale) {
    return absl::Substitute(R"(
      %x = data(name="x") : f32[$0]
      %w = parameter(name="w") : f32[$1]
      %s = parameter(name="s") : f32[$3]
      %a = $2
      %y = multiply(%a, %s)
      fetch(%y, name="y"))",
                            x, w, op, scale);
  };
  EXPECT_EQ(After({FoldAffine(CpuTarget())},
                  program("?,4,2,2", "4,3,2,2", "conv2d_transpose(%x, %w, [], groups=2)", "6,1,1")),
            "fused_conv2d_transpose{}");
  EXPECT_EQ(After({FoldAffine(CpuTarget())},
                  program("?,3,3,2", "5,2,1,1", R"(conv2d(%x, %w, data_format="NHWC"))", "5")),
            "fused_conv2d{}");
  EXPECT_EQ(After({FoldAffine(CpuTarget())}, program("?,2,3", "3,3", "matmul(%x, %w)", "1,3")),
            "fused_matmul{}");
  EXPECT_EQ(After({FoldAffine(CpuTarget())},
                  program("3", "3,3", "matmul(%x, %w, transpose_y=true)", "3")),
            "fused_matmul{}");
  ExpectUnchanged(FoldAffine(CpuTarget()), program("3,3", "3", "matmul(%x, %w)", "3"));
  ExpectUnchanged(FoldAffine(CpuTarget()), program("3,3", "3,3", "matmul(%x, %w)", "1,1,3"));
}

TEST(FoldAffine, LeavesSharedWeightsAsTheyWere) {
  EXPECT_EQ(
      After({FoldAffine(CpuTarget())}, AfterConv("%a = scale(%conv, 3.0)  %y = conv2d(%a, %w)")),
      "fused_conv2d{} conv2d");
}

TEST(FoldAffine, LeavesNearMisses) {
  ExpectUnchanged(FoldAffine(CpuTarget()),
                  AfterConv(R"(%y = scale(%conv, 2.0)  fetch(%conv, name="conv"))"));
  ExpectUnchanged(FoldAffine(CpuTarget()),
                  AfterConv("%y = add(%conv, %flat)"));  // Along the width.
  ExpectUnchanged(FoldAffine(CpuTarget()), AfterConv("%y = divide(%channels, %conv)"));
  ExpectUnchanged(FoldAffine(CpuTarget()),
                  AfterConv("%y = divide(%conv, %channels)"));  // Not exact.
  ExpectUnchanged(FoldAffine(CpuTarget()), AfterConv("%y = scale(%conv, inf)"));
  ExpectUnchanged(FoldAffine(CpuTarget()),
                  AfterConv("%a = relu(%conv)  %y = multiply(%a, %channels)"));
}

TEST(ExpandChannelOps, LeavesBatchStatisticsAndFedParameters) {
  ExpectUnchanged(ExpandChannelOps(CpuTarget()),
                  AfterConv("%y = batch_norm(%conv, %flat, %positive)"));
  ExpectUnchanged(
      ExpandChannelOps(CpuTarget()),
      AfterConv(R"(%a = data(name="a") : f32[4]  %y = prelu(%conv, %a, mode="channel"))"));
}

TEST(FuseEpilogues, TakesActivationScaleAndResidual) {
  EXPECT_EQ(After({FuseEpilogues(CpuTarget())}, AfterConv(R"(
    %a = hardswish(%conv)
    %two = constant(value=f32[1]{2})
    %b = multiply(%two, %a)
    %c = add(%b, %two)
    %d = add(%x, %c)
    %y = relu(%d))")),
            "fused_conv2d{hardswish $0; affine $2 2 2; add $1 $3; relu $4}");
}

TEST(FuseEpilogues, MultipliesByAReciprocalOnlyIfThatIsExact) {
  const auto divided = [](const char* number) {
    return After({FuseEpilogues(CpuTarget())},
                 AfterConv(absl::Substitute(
                     "%n = constant(value=f32[]{$0})  %y = divide(%conv, %n)", number)));
  };
  EXPECT_EQ(divided("8"), "fused_conv2d{affine $0 0.125 -0}");
  EXPECT_EQ(divided("7"), "fused_conv2d{divide $0 $1}");
}

TEST(FuseEpilogues, TakesPreluAndAnOperandDefinedLater) {
  EXPECT_EQ(After({ExpandChannelOps(CpuTarget()), FuseEpilogues(CpuTarget())}, AfterConv(R"(
    %a = prelu(%conv, %flat, mode="channel")
    %later = softmax(%x)
    %y = multiply(%a, %later))")),
            "softmax fused_conv2d{prelu $0 $1; multiply $3 $2}");
}

TEST(FuseEpilogues, IsRightWhenAnOperandEnlargesTheResult) {
  EXPECT_EQ(
      After({FuseEpilogues(CpuTarget())},
            AfterConv(R"(%other = data(name="other") : f32[3,4,4,4]  %y = add(%conv, %other))")),
      "fused_conv2d{add $0 $1}");
}

TEST(FuseEpilogues, LeavesAResultThatIsNeededElsewhereOrWouldBeRepeated) {
  ExpectUnchanged(FuseEpilogues(CpuTarget()),
                  AfterConv("%a = relu(%conv)  %y = concat([%a, %conv], 1)"));
  ExpectUnchanged(FuseEpilogues(CpuTarget()),
                  AfterConv("%gate = conv2d(%conv, %w, strides=[2, 2])  %y = multiply(%x, %gate)"));
  ExpectUnchanged(FuseEpilogues(CpuTarget()), AfterConv(R"(
    %p = data(name="p") : bool[]
    %y = if(%p) { %a = relu(%conv) yield(%a) } { yield(%x) })"));
}

TEST(FuseElementwise, JoinsADiamondThatAnEpilogueThenTakes) {
  const std::string swish = AfterConv("%a = sigmoid(%conv)  %y = multiply(%conv, %a)");
  EXPECT_EQ(After({FuseElementwise(CpuTarget())}, swish),
            "conv2d fused_elementwise{sigmoid $0; multiply $0 $1}");
  EXPECT_EQ(After({FuseElementwise(CpuTarget()), FuseEpilogues(CpuTarget())}, swish),
            "fused_conv2d{sigmoid $0; multiply $0 $1}");
}

TEST(FuseElementwise, StartsAnotherChainAtTheLimit) {
  std::string body = "%v0 = tanh(%conv)";
  for (int i = 0; i < 30; ++i) body += absl::Substitute(" %v$0 = tanh(%v$1)", i + 1, i);
  EXPECT_THAT(After({FuseElementwise(CpuTarget())}, AfterConv(body + " %y = relu(%v30)")),
              ::testing::MatchesRegex("conv2d( fused_elementwise[{][^}]*[}]){2}"));
}

TEST(FuseElementwise, LeavesOtherDTypesAndSharedResults) {
  // A chain can read the last two, but it would not wrap or round as these ops do.
  for (const char* dtype : {"f64", "u8", "bf16"}) {
    constexpr const char* kText = R"(
      %x = data(name="x") : $0[3,3]  %a = $1(%x, %x)  %y = subtract(%x, %a)  fetch(%y, name="y"))";
    ExpectUnchanged(FuseElementwise(CpuTarget()), absl::Substitute(kText, dtype, "multiply"));
    ExpectUnchanged(FuseEpilogues(CpuTarget()), absl::Substitute(kText, dtype, "matmul"));
  }
  ExpectUnchanged(FuseElementwise(CpuTarget()),
                  AfterConv(R"(%a = exp(%conv)  %y = relu(%a)  fetch(%a, name="a"))"));
}

}  // namespace
}  // namespace proa::passes
