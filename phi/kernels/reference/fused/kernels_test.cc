#include "proa/phi/kernels/reference/kernels.h"

#include <cmath>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/testing/chains.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

TEST(FusedElementwise, RunsEachOpcode) {
  const OpRunner run(RegisterFusedKernels);
  const auto check = [&](const std::string& chain, float first, float second) {
    EXPECT_THAT(
        run(FusedElementwiseAttrs{ParseChain("2: " + chain)}, {{F32({-2, 1, NAN}), F32({0.5})}}),
        TensorNear(F32({first, second, NAN})))
        << chain;
  };
  check("", -2, 1);
  check("add $0 $1; multiply $2 $2", 2.25, 2.25);
  check("subtract $1 $0; divide $2 $1", 5, -1);
  check("maximum $1 $0", 0.5, 1);
  check("minimum $1 $0", -2, 0.5);
  check("prelu $0 $1", -1, 1);
  check("affine $0 2 1; clip $2 -1 2", -1, 2);
  check("hardsigmoid $0 0.3 0.5", 0, 0.8);
  check("leaky_relu $0 0.1", -0.2, 1);
  check("relu $0", 0, 1);
  check("hardswish $0", -1.0 / 3, 2.0 / 3);
  check("sigmoid $0", 0.119203, 0.731059);
  check("swish $0", -0.238406, 0.731059);
  check("tanh $0", -0.964028, 0.761594);
  check("gelu $0", -0.0455, 0.841345);
  check("gelu_tanh $0", -0.045402, 0.841192);
  check("abs $0; sqrt $2", 1.414214, 1);
  check("exp $0", 0.135335, 2.718282);
  check("softplus $0 2 20", 0.00907496, 1.063464);
  check("elu $0 0.5", -0.432332, 1);
  check("mish $0 20", -0.252501, 0.865098);
  check("abs $0; log $2", 0.693147, 0);
  check("abs $0; rsqrt $2", 0.707107, 1);
  check("erf $0", -0.995322, 0.842701);
}

TEST(FusedConv2d, AddsTheBiasBeforeTheEpilogue) {
  const OpRunner run(RegisterFusedKernels);
  const Tensor filter = F32({1, -1}, Shape{2, 1, 1, 1});
  EXPECT_THAT(run(FusedConv2dAttrs{.epilogue = ParseChain("relu $0")},
                  {Iota({1, 1, 1, 3}), filter, F32({10, 1})}),
              TensorEq(F32({10, 11, 12, 1, 0, 0}, Shape{1, 2, 1, 3})));
  const Tensor out =
      run(FusedConv2dAttrs{.data_format = "NHWC", .epilogue = ParseChain("multiply $0 $1")},
          {Iota({1, 1, 2, 1}), filter, F32({10, 3}), F32({1, -1}, Shape{2, 1, 1, 1})});
  EXPECT_THAT(out, TensorEq(F32({10, 3, 11, 2, -10, -3, -11, -2}, Shape{2, 1, 2, 2})));
  EXPECT_EQ(out.layout(), Layout::kNhwc);
}

TEST(FusedConv2dTranspose, BiasesWhatNoWindowReaches) {
  const OpRunner run(RegisterFusedKernels);
  EXPECT_THAT(
      run(FusedConv2dTransposeAttrs{.strides = {1, 2}, .epilogue = ParseChain("affine $0 2 0")},
          {F32({1, 2}, Shape{1, 1, 1, 2}), F32({3}, Shape{1, 1, 1, 1}), I64({1, 4}), F32({1})}),
      TensorEq(F32({8, 2, 14, 2}, Shape{1, 1, 1, 4})));
}

TEST(FusedMatmul, BiasesEachColumn) {
  const OpRunner run(RegisterFusedKernels);
  EXPECT_THAT(run(FusedMatmulAttrs{.epilogue = ParseChain("subtract $0 $1")},
                  {Iota({2, 3}), Iota({3, 2}), F32({100, 200}), F32({10, 20}, Shape{2, 1})}),
              TensorEq(F32({100, 203, 108, 220}, Shape{2, 2})));
  EXPECT_THAT(run(FusedMatmulAttrs{}, {Iota({2, 3}), F32({1, 2, 3}), F32({1})}),
              TensorEq(F32({9, 27})));
}

TEST(FusedShape, BroadcastsAndChecks) {
  EXPECT_EQ(InferText(FusedMatmulAttrs{.epilogue = ParseChain("add $0 $1")},
                      "f32[t,4] f32[4,8] f32[8] f32[n,1,8]"),
            "f32[n,t,8]");
  EXPECT_THAT(InferText(FusedMatmulAttrs{}, "f32[t,4] f32[4,8] f32[4]"),
              HasSubstr("'bias' must have shape [8]"));
  EXPECT_THAT(InferText(FusedMatmulAttrs{.epilogue = ParseChain("add $0 $1")}, "f32[4] f32[4]"),
              HasSubstr("its chain takes 2 inputs, but is given 1"));
  const FusedElementwiseAttrs sum{ParseChain("add $0 $1")};
  EXPECT_THAT(InferText(sum, "f32[2]+f32[3]"), HasSubstr("do not broadcast"));
  EXPECT_THAT(InferText(sum, "f32[2]+i32[2]"), HasSubstr("takes float32"));
}

TEST(FusedConvBlock, GoesFromItsSourceThroughItsStagesToItsSinks) {
  const OpRunner run(RegisterKernels);
  const FusedConvBlockAttrs attrs{.scales = {2, 1},
                                  .stages = {{.has_bias = true, .epilogue = ParseChain("relu $0")},
                                             {.epilogue = ParseChain("add $0 $1")}},
                                  .sums_channels = true};
  // The source's channels are 3 everywhere, and 0, -2, -4, -6.
  const TensorLists results =
      Ok(run.All(attrs, {{F32({1}, Shape{1, 1, 1, 1}), Iota({1, 2, 2, 1})},
                         {F32({1, 1}, Shape{1, 2, 1, 1}), F32({10}, Shape{1, 1, 1, 1})},
                         F32({2}),
                         F32({5}),
                         F32({3, -2}, Shape{1, 1, 1, 2})}));
  EXPECT_THAT(results[0][0], TensorEq(F32({55, 35, 15, 5}, Shape{1, 2, 2, 1})));
  EXPECT_THAT(results[1][0], TensorEq(F32({27.5}, Shape{1, 1, 1, 1})));
}

TEST(FusedConvBlock, RefusesListsThatDoNotFitItsStages) {
  const std::string filter = "f32[n,4,4,2] f32[3,2,1,1]";
  const auto error = [](const ConvStage& stage, const std::string& inputs) {
    return InferText(FusedConvBlockAttrs{.stages = {stage}}, inputs);
  };
  EXPECT_THAT(error({}, "f32[n,4,4,2]"), HasSubstr("too few filters"));
  EXPECT_THAT(error({.has_bias = true}, filter), HasSubstr("too few biases"));
  EXPECT_THAT(error({.epilogue = ParseChain("add $0 $1")}, filter), HasSubstr("too few operands"));
  EXPECT_THAT(error({}, filter + " f32[3]"), HasSubstr("that no stage takes"));
  EXPECT_THAT(error({}, filter + " _ _ f32[n,4,1,2]"), HasSubstr("gate"));
  EXPECT_THAT(error({}, "f32[n,4,4,2]+" + filter), HasSubstr("a scale for each of its 2 pieces"));
  EXPECT_THAT(InferText(FusedConvBlockAttrs{.scales = {3}}, "f32[n,4,4,2]"),
              HasSubstr("power of 2"));
}

}  // namespace
}  // namespace proa::phi::reference
