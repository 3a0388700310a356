// How composite ops run, at each level.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/recurrent_ops.h"
#include "proa/phi/ops/support/evaluator.h"
#include "proa/phi/runtime/executor.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::proa::phi::ErrorOf;
using ::proa::phi::F32;
using ::proa::phi::Ok;
using ::proa::phi::Random;
using ::proa::phi::Tensor;
using ::proa::phi::TensorNear;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string Steps(const phi::Plan& plan) {
  std::vector<std::string_view> names;
  ForEachStep(plan.main, [&](const phi::Step& step) { names.push_back(step.op.name()); });
  return absl::StrJoin(names, " ");
}

class Composites : public ::testing::TestWithParam<int> {
 protected:
  static phi::Executor Compiled(std::string_view text) {
    return phi::Executor(Compile(text, GetParam()));
  }
};

TEST_P(Composites, RunAsTheirPartsInsideControlFlowToo) {
  const phi::Executor executor = Compiled(R"(
    %x = data(name="x") : f32[?]
    %go = data(name="go") : bool[]
    %y = if(%go) { %a = softsign(%x) yield(%a) } { yield(%x) }
    fetch(%y, name="y"))");
  EXPECT_THAT(Steps(executor.plan()), Not(HasSubstr("softsign")));
  EXPECT_THAT(Ok(executor.Run({F32({1, -3}), Tensor::Of<bool>({true}, {})}))[0],
              TensorNear(F32({0.5, -0.75})));
}

TEST_P(Composites, StillRefuseShapesThatTheirPartsWouldBroadcast) {
  const phi::Executor executor = Compiled(R"(%x = data(name="x") : f32[?]
    %y = data(name="y") : f32[?]
    %z = dot(%x, %y)
    fetch(%z, name="z"))");
  EXPECT_EQ(Ok(executor.Run({F32({1, 2}), F32({3, 4})}))[0].values<float>()[0], 11);
  EXPECT_THAT(ErrorOf(executor.Run({F32({1, 2}), F32({3})})),
              HasSubstr("dot (line 3)): input 'y' must have shape [2], but has [1]"));
}

TEST_P(Composites, StillRefuseASizeThatTheyCannotDivide) {
  const phi::Executor executor = Compiled(
      R"(%x = data(name="x") : f64[1,?,4] %y, %m, %v = group_norm(%x, groups=2) fetch(%y, name="y"))");
  const auto run = [&](int64_t channels) {
    return executor.Run({Random({1, channels, 4}, 0, -1, 1, phi::DType::kFloat64)});
  };
  EXPECT_TRUE(run(4).ok());
  EXPECT_THAT(ErrorOf(run(3)), AllOf(HasSubstr("group_norm"), HasSubstr("modulo 2")));
}

TEST_P(Composites, BroadcastASymbolThatTurnsOutToBe1) {
  const phi::Executor executor = Compiled(R"(
    %x = data(name="x") : f32[?]  %y = data(name="y") : f32[?]  %both = combine(%x, %y)
    %z, %cache, %shapes = einsum(%both, equation="i,i->")
    fetch(%z, name="z"))");
  const auto product = [&](const Tensor& x, const Tensor& y) {
    return Ok(executor.Run({x, y}))[0].values<float>()[0];
  };
  EXPECT_EQ(product(F32({1, 2}), F32({3, 4})), 11);
  EXPECT_EQ(product(F32({1, 2}), F32({3})), 9);
  EXPECT_EQ(product(F32({2}), F32({3, 4})), 14);
  EXPECT_THAT(ErrorOf(executor.Run({F32({1, 2}), F32({3, 4, 5})})), HasSubstr("einsum (line 3)"));
}

TEST_P(Composites, CheckNothingThatSymbolsSettle) {
  const phi::Executor executor =
      Compiled(R"(%x = data(name="x") : f32[?]  %z = dot(%x, %x)  fetch(%z, name="z"))");
  EXPECT_THAT(Steps(executor.plan()), Not(HasSubstr("check_shape")));
}

TEST_P(Composites, AreNamedInTheErrorsOfTheirParts) {
  const phi::Executor executor = Compiled(R"(%x = data(name="x") : f32[1,2]
    %at = data(name="at") : i64[1,1]
    %y = index_sample(%x, %at)
    fetch(%y, name="y"))");
  EXPECT_THAT(ErrorOf(executor.Run({Random({1, 2}, 1), Tensor::Of<int64_t>({2}, {1, 1})})),
              AllOf(HasSubstr("index_sample (line 3)"), HasSubstr("out of range")));
}

TEST_P(Composites, WaitForBindingIfTheyNeedASizeThatIsNotKnown) {
  const phi::Executor executor = Compiled(R"(
    %x = data(name="x") : f32[?,2,3]  %h = data(name="h") : f32[1,2,4]
    %wx = data(name="wx") : f32[4,3]  %wh = data(name="wh") : f32[4,4]
    %b = data(name="b") : f32[4]  %dy = data(name="dy") : f32[?,2,4]
    %state = combine(%h)  %weights = combine(%wx, %wh, %b, %b)
    %dx, %dstate, %dweights =
        rnn_grad(%x, %state, %weights, _, %dy, %state, hidden_size=4, mode="RNN_TANH")
    %dwx, %dwh, %dbx, %dbh = builtin.split(%dweights)
    fetch(%dx, name="dx")  fetch(%dwh, name="dwh"))");
  EXPECT_EQ(Steps(executor.plan()), "rnn_grad");
  const Tensor h = Random({1, 2, 4}, 1);
  const Tensor wx = Random({4, 3}, 2);
  const Tensor wh = Random({4, 4}, 3);
  const Tensor b = Random({4}, 4);
  uint32_t seed = 5;
  for (const int64_t steps : {3, 1, 3, 6}) {
    const Tensor x = Random({steps, 2, 3}, seed++);
    const Tensor dy = Random({steps, 2, 4}, seed++);
    const phi::TensorLists wanted = Ok(EvaluateOrDecompose(
        ReferenceKernels(), phi::RnnGradAttrs{.hidden_size = 4, .mode = "RNN_TANH"},
        {{x}, {h}, {wx, wh, b, b}, {}, {dy}, {h}}));
    const std::vector<Tensor> got = Ok(executor.Run({x, h, wx, wh, b, dy}));
    EXPECT_THAT(got[0], TensorNear(wanted[0][0]));
    EXPECT_THAT(got[1], TensorNear(wanted[2][1]));
  }
  EXPECT_EQ(executor.stats().bindings_made, 3);
  EXPECT_THAT(ErrorOf(executor.Run({Random({3, 2, 3}, 0), h, wx, wh, b, Random({2, 2, 4}, 0)})),
              HasSubstr("rnn_grad (line "));
}

INSTANTIATE_TEST_SUITE_P(AtLevel, Composites, ::testing::Range(0, kMaxOptLevel + 1));

TEST(DecomposeFor, LetsFusionSeeTheParts) {
  EXPECT_THAT(After(InferencePipeline(2, CpuTarget()), R"(
    %x = data(name="x") : f32[?,3]
    %w = parameter(name="w") : f32[3,4]
    %a = matmul(%x, %w)  %y = tanh_shrink(%a)
    fetch(%y, name="y"))"),
              ::testing::MatchesRegex(R"(fused_matmul\{[^}]*tanh[^}]*\})"));
}

TEST(DecomposeFor, KeepsAnOpWhereAKernelTakesItWhole) {
  phi::KernelRegistry kernels = ReferenceKernels();
  kernels.Add<phi::SoftsignAttrs>(
      {.dtype = phi::DType::kFloat32},
      [](const phi::SoftsignAttrs&, const phi::KernelArgs&) { return absl::OkStatus(); });
  const auto steps = [&](std::string_view dtype) {
    const std::string text = absl::StrCat("%x = data(name=\"x\") : ", dtype,
                                          "[?] %y = softsign(%x) fetch(%y, name=\"y\")");
    return Steps(*Ok(CompileForInference(ParseWithWeights(text), kernels)));
  };
  EXPECT_EQ(steps("f32"), "softsign");
  EXPECT_THAT(steps("f64"), HasSubstr("divide"));
}

TEST(FoldConstants, ComputesACompositeOp) {
  EXPECT_EQ(Steps(*Compile(R"(%w = parameter(name="w") : f32[3]
                              %y = dot(%w, %w)  fetch(%y, name="y"))",
                           1)),
            "");
}

}  // namespace
}  // namespace proa::passes
