#include "proa/passes/decompose/decompose.h"

#include "gmock/gmock.h"
#include "proa/ir/ops/register.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/ops/register_rules.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class DecomposeTest : public ::testing::Test {
 protected:
  DecomposeTest() { phi::RegisterRules(rules); }

  phi::RuleRegistry rules;
};

constexpr std::string_view kComposites = R"(%x = data(name="x") : f32[?,?]
  %a = gelu(%x) %b = softmax(%a) fetch(%b, name="y"))";

TEST_F(DecomposeTest, ReplacesCompositesUnderUnknownDims) {
  EXPECT_THAT(After({Decompose(rules)}, kComposites),
              AllOf(HasSubstr("erf"), Not(HasSubstr("gelu")), Not(HasSubstr("softmax"))));
}

TEST_F(DecomposeTest, FollowsItsLists) {
  const auto only_gelu_goes = AllOf(Not(HasSubstr("gelu")), HasSubstr("softmax"));
  EXPECT_THAT(After({Decompose(rules, {.allow = {"pd_op.gelu"}})}, kComposites), only_gelu_goes);
  EXPECT_THAT(After({Decompose(rules, {.deny = {"softmax"}})}, kComposites), only_gelu_goes);
}

TEST_F(DecomposeTest, FillsLikeATensorOfUnknownDims) {
  EXPECT_THAT(After({Decompose(rules)}, R"(%x = data(name="x") : f32[?,3,?]
                %y = full_like(%x, 2.5) fetch(%y, name="y"))"),
              AllOf(HasSubstr("full_with_tensor"), Not(HasSubstr("full_like"))));
}

TEST_F(DecomposeTest, LeavesAnOpOfVeryManyPartsToLowering) {
  const auto program = ParseWithWeights(R"(
    %x = data(name="x") : f32[1000,1,1]  %h = data(name="h") : f32[1,1,1]
    %w = data(name="w") : f32[4,1]  %b = data(name="b") : f32[4]
    %state = combine(%h, %h)  %weights = combine(%w, %w, %b, %b)
    %dx, %dstate, %dweights = rnn_grad(%x, %state, %weights, _, %x, %state, hidden_size=1, mode="LSTM")
    fetch(%dx, name="dx"))");
  const auto last = [&] { return program->body().back()->operand(0).defining_op()->name(); };
  EXPECT_FALSE(phi::Ok(DecomposeFor(CpuTarget()).run(*program)));
  EXPECT_EQ(last(), "rnn_grad");
  phi::Ok(DecomposeToLower(*program, CpuTarget()));
  EXPECT_EQ(last(), "matmul");
}

TEST_F(DecomposeTest, ReplacesAnOpWithNoKernelOnlyIfItsPartsHaveThem) {
  phi::KernelRegistry kernels;
  Target target = Target::Cpu(kernels);
  target.rules = &rules;
  constexpr std::string_view kText =
      R"(%x = data(name="x") : f32[?] %y = gelu(%x) fetch(%y, name="y"))";
  ExpectUnchanged(DecomposeFor(target), kText);
  for (const phi::OpDef* op : ir::StandardOps().ops()) {
    if (op->name == "gelu") continue;
    for (const phi::KernelDef& kernel : ReferenceKernels().KernelsOf(*op)) kernels.Add(*op, kernel);
  }
  EXPECT_THAT(After({DecomposeFor(target)}, kText), HasSubstr("erf"));
}

TEST_F(DecomposeTest, LeavesPrimitives) {
  ExpectUnchanged(Decompose(rules),
                  R"(%x = data(name="x") : f32[?] %y = exp(%x) fetch(%y, name="y"))");
}

}  // namespace
}  // namespace proa::passes
