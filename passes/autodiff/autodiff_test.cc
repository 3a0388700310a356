// Gradients of programs, against central differences.

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "proa/ir/core/verifier.h"
#include "proa/ir/ops/builtin.h"
#include "proa/passes/autodiff/gradients.h"
#include "proa/passes/autodiff/split.h"
#include "proa/passes/testing/harness.h"
#include "proa/passes/training.h"
#include "proa/phi/ops/register_rules.h"
#include "proa/phi/runtime/executor.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::proa::phi::F64;
using ::proa::phi::Ok;
using ::proa::phi::Tensor;
using ::proa::phi::TensorNear;
using Kind = SplitProgram::Source::Kind;

phi::RuleRegistry Rules() {
  phi::RuleRegistry rules;
  phi::RegisterRules(rules);
  return rules;
}

phi::Executor Compiled(std::unique_ptr<ir::Program> program) {
  Ok(ir::Verify(*program));
  return phi::Executor(Ok(CompileForTraining(std::move(program), ReferenceKernels(), Rules(), 1)));
}

// The program, fetching last its derivative of that order, each time summed.
phi::Executor Derivative(const std::string& text, int order) {
  std::unique_ptr<ir::Program> program = ParseWithWeights(text);
  ir::Builder builder(program->body());
  ir::Value value = ir::TopLevel<ir::FetchOp>(*program)[0].x();
  const ir::Value x = ir::TopLevel<ir::DataOp>(*program)[0].out();
  for (int i = 0; i < order; ++i)
    value = Ok(AppendGradients(builder, Rules(), {.outputs = {value}, .inputs = {x}}))[0];
  Ok(ir::FetchOp::Build(builder, value, "derivative"));
  return Compiled(std::move(program));
}

// Of the fourth order, since a loop can make a function very steep.
Tensor Differences(const phi::Executor& function, const std::vector<double>& x) {
  constexpr double kStep = 1e-8;
  std::vector<double> slopes(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    for (const auto& [steps, weight] : {std::pair{1, 8}, {-1, -8}, {2, -1}, {-2, 1}}) {
      std::vector<double> moved = x;
      moved[i] += steps * kStep;
      const Tensor y = Ok(function.Run({F64(moved)})).back();
      for (const double element : y.values<const double>())
        slopes[i] += weight * element / (12 * kStep);
    }
  }
  return F64(slopes);
}

Tensor ThroughTwoPrograms(const std::string& text, const Tensor& x) {
  std::unique_ptr<ir::Program> program = ParseWithWeights(text);
  const ir::Value input = ir::TopLevel<ir::DataOp>(*program)[0].out();
  SplitProgram split = Ok(SplitForBackward(std::move(program), Rules(), {input}));
  const std::vector<Tensor> outputs = Ok(Compiled(std::move(split.forward)).Run({x}));
  std::vector<Tensor> given;
  for (const auto [kind, index] : split.sources) {
    const Tensor ones = F64(std::vector(outputs[0].numel(), 1.0));
    given.push_back(kind == Kind::kInput ? x : kind == Kind::kOutput ? outputs[index] : ones);
  }
  return Ok(Compiled(std::move(split.backward)).Run(given))[split.gradients[0]];
}

// `body` makes a vector %y from a vector %x, its sum %total and the number %one.
void Check(const std::string& body) {
  const std::string text =
      R"(%x = data(name="x") : f64[?] %total = sum(%x, []) %one = constant(value=f64[]{1}) )" +
      body + R"( fetch(%y, name="y"))";
  for (const std::vector<double>& x : {std::vector{0.3, -0.1}, {2.0, 0.7, 1.1}, {9.0}}) {
    const Tensor slope = Differences(Derivative(text, 0), x);
    EXPECT_THAT(Ok(Derivative(text, 1).Run({F64(x)})).back(), TensorNear(slope));
    EXPECT_THAT(ThroughTwoPrograms(text, F64(x)), TensorNear(slope));
    EXPECT_THAT(Ok(Derivative(text, 2).Run({F64(x)})).back(),
                TensorNear(Differences(Derivative(text, 1), x)));
  }
}

TEST(Autodiff, AddsUpTheUsesOfAValue) {
  Check("%a = tanh(%x) %b = multiply(%a, %total) %c = concat([%a, %b, %x], 0) %y = square(%c)");
}

TEST(Autodiff, GoesThroughTheBranchThatRan) {
  Check(R"(%big = greater_than(%total, %one)
    %y = if(%big) { %a = sin(%x) %b = multiply(%a, %a) yield(%b) }
                  { %c = exp(%x) %d = multiply(%c, %total) yield(%d) })");
}

TEST(Autodiff, GoesThroughEachRoundOfALoopOrNone) {
  Check(R"(%go = greater_than(%total, %one)
    %y, %rest = while(%go, %x, %total) { (%h: f64[?], %left: f64[])
      %a = multiply(%h, %x) %b = sin(%a) %less = scale(%left, 0.7)
      %again = greater_than(%less, %one)
      yield(%again, %b, %less) })");
}

TEST(Autodiff, KeepsValuesThatGrowFromRoundToRound) {
  Check(R"(%go = greater_than(%total, %one)
    %y, %rest = while(%go, %x, %total) { (%h: f64[?], %left: f64[])
      %a = tanh(%h) %b = multiply(%a, %left) %c = concat([%b, %x], 0) %less = scale(%left, 0.5)
      %again = greater_than(%less, %one)
      yield(%again, %c, %less) })");
}

TEST(SplitForBackward, SavesOnlyWhatBackwardReads) {
  std::unique_ptr<ir::Program> program = ParseWithWeights(R"(
    %x = data(name="x") : f32[2,3] %unused = data(name="unused") : f32[2]
    %a = scale(%x, 2) %b = tanh(%a) %c = add(%b, %x) %y = reshape(%c, [6]) fetch(%y, name="y"))");
  const std::vector<ir::DataOp> inputs = ir::TopLevel<ir::DataOp>(*program);
  const SplitProgram split =
      Ok(SplitForBackward(std::move(program), Rules(), {inputs[0].out(), inputs[1].out()}));
  const std::vector<ir::FetchOp> outputs = ir::TopLevel<ir::FetchOp>(*split.forward);
  ASSERT_EQ(outputs.size(), 2);
  EXPECT_EQ(outputs[1].x().defining_op()->name(), "tanh");
  EXPECT_THAT(split.gradients, ::testing::ElementsAre(0, -1));
}

}  // namespace
}  // namespace proa::passes
