#include "proa/passes/layout/channels_last.h"

#include <array>
#include <string>

#include "gmock/gmock.h"
#include "proa/ir/core/builder.h"
#include "proa/passes/simplify/cse.h"
#include "proa/passes/simplify/fold_constants.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/ops/support/shared_rules.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

std::string Converted(const std::string& body) {
  return After({ChannelsLast(CpuTarget()), FoldConstants(ReferenceKernels()),
                EliminateCommonSubexpressions()},
               R"(
    %x = data(name="x") : f32[?,4,6,2]
    %w = parameter(name="w") : f32[4,4,1,1]
    %c = parameter(name="c") : f32[4,1,1]
    %conv = conv2d(%x, %w)
  )" + body + "\nfetch(%y, name=\"y\")");
}

TEST(ChannelsLast, TransfersOnlyAtTheEnds) {
  EXPECT_EQ(Converted(R"(
    %a = add(%conv, %c)
    %b = pool2d(%a, [2, 2], strides=[2, 2], pooling_type="max")
    %d = nearest_interp(%b, scale=[2.0, 2.0])
    %e = concat([%d, %conv], -3)
    %parts = split_with_num(%e, 1, num=2)
    %f, %g = builtin.split(%parts)
    %h = multiply(%f, %g)
    %y = conv2d(%h, %w))"),
            "transfer_layout conv2d add pool2d nearest_interp concat split_with_num multiply "
            "conv2d transfer_layout");
}

TEST(ChannelsLast, PassesThroughRoiAlign) {
  EXPECT_EQ(Converted(R"(
    %image = slice(%x, [0], [1], axes=[0])
    %features = conv2d(%image, %w)
    %boxes = assign_value(shape=[1, 4], dtype=f32, values=[0, 1, 2, 5])
    %pooled = roi_align(%features, %boxes, pooled_height=3, pooled_width=2)
    %y = conv2d(%pooled, %w))"),
            "slice transfer_layout conv2d roi_align conv2d transfer_layout");
}

TEST(ChannelsLast, PassesThroughBilinearResizingAndGroupNorm) {
  EXPECT_EQ(Converted(R"(
    %a = bilinear_interp(%conv, scale=[1.5, 2.0])
    %b, %mean, %variance = group_norm(%a, groups=2)
    %y = conv2d(%b, %w))"),
            "transfer_layout conv2d bilinear_interp group_norm conv2d transfer_layout");
}

TEST(ChannelsLast, MovesTheAxesOfAMeanThatKeepsThem) {
  for (const std::string axes : {"[1]", "[-1, 2]", "[0, 1, 3]", "[]"}) {
    EXPECT_EQ(Converted("%y = mean(%conv, " + axes + ", keepdim=true)"),
              "transfer_layout conv2d mean transfer_layout");
  }
  EXPECT_EQ(Converted("%y = mean(%conv, [2, 3])"), "transfer_layout conv2d transfer_layout mean");
}

TEST(ChannelsLast, SharesTheTransferOfAnInput) {
  EXPECT_EQ(Converted("%y = add(%conv, %x)"), "transfer_layout conv2d add transfer_layout");
}

TEST(ChannelsLast, AlignsAFedOperandOfLowerRank) {
  EXPECT_EQ(Converted(R"(%row = data(name="row") : f32[6,2]  %y = add(%conv, %row))"),
            "transfer_layout conv2d unsqueeze transfer_layout add transfer_layout");
}

TEST(ChannelsLast, GoesBackForAnOpThatNeedsTheAxesAsDeclared) {
  EXPECT_EQ(Converted("%a = softmax(%conv, axis=1)  %y = relu(%a)"),
            "transfer_layout conv2d transfer_layout softmax relu");
}

struct HostAttrs {
  static const phi::OpDef& Def() {
    static constexpr std::array<phi::OperandDef, 1> kImage = {{{.name = "x"}}};
    static constexpr phi::OpDef kDef = {
        .dialect = "host",
        .name = "any_layout",
        .inputs = kImage,
        .outputs = kImage,
        .shape_rule = [](const void*,
                         phi::ShapeContext& context) { return phi::SameAsInput(context); },
        .layout = {.images = 1}};
    return kDef;
  }
};

TEST(ChannelsLast, TakesAHostsOpThatDeclaresALayout) {
  const auto program = ParseWithWeights(R"(
    %x = data(name="x") : f32[?,4,6,2]
    %w = parameter(name="w") : f32[4,4,1,1]
    %y = conv2d(%x, %w)
    fetch(%y, name="y"))");
  ir::Operation* fetch = program->body().back();
  ir::Builder builder(program->body());
  builder.InsertBefore(fetch);
  fetch->set_operand(0, phi::Ok(builder.Apply(HostAttrs{}, {fetch->operand(0)})));
  EXPECT_TRUE(phi::Ok(ChannelsLast(CpuTarget()).run(*program)));
  const ir::Operation* host = fetch->operand(0).defining_op()->operand(0).defining_op();
  EXPECT_TRUE(host->is<HostAttrs>());
  EXPECT_EQ(host->operand(0).meta().layout, phi::Layout::kNhwc);
}

TEST(ChannelsLast, LeavesAProgramWithoutConvolutions) {
  ExpectUnchanged(ChannelsLast(CpuTarget()), R"(
    %x = data(name="x") : f32[?,4,6,2]
    %a = relu(%x)
    %y = pool2d(%a, [2, 2], pooling_type="avg")
    fetch(%y, name="y"))");
}

TEST(ChannelsLast, LeavesAConvolutionThatHasNoTunedKernel) {
  ExpectUnchanged(ChannelsLast(Target::Reference(ReferenceKernels())), R"(
    %x = data(name="x") : f32[1,2,4,4]
    %w = parameter(name="w") : f32[3,2,1,1]
    %y = conv2d(%x, %w)
    fetch(%y, name="y"))");
}

}  // namespace
}  // namespace proa::passes
