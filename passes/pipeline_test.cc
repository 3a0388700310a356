#include "proa/passes/pipeline.h"

#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "proa/ir/ops/builtin.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::proa::phi::ErrorOf;
using ::proa::phi::Ok;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kBlock = R"(
  %x = data(name="x") : f32[?,3,?,?]
  %w = parameter(name="w") : f32[8,3,3,3]
  %d = parameter(name="d") : f32[8,1,3,3]
  %m = parameter(name="m") : f32[8]
  %v = parameter(name="positive") : f32[8]
  %a = conv2d(%x, %w, paddings=[1, 1])
  %b = batch_norm(%a, %m, %v, %m, %m, is_test=true)
  %c = relu6(%b)
  %e = depthwise_conv2d(%c, %d, paddings=[1, 1], groups=8)
  %bias = reshape(%m, [1, -1, 1, 1])
  %f = add(%e, %bias)
  %y = add(%c, %f)
  fetch(%y, name="y"))";

TEST(Pipeline, DoesMoreAtEachLevel) {
  const auto at = [](int level) { return After(InferencePipeline(level, CpuTarget()), kBlock); };
  EXPECT_EQ(at(0), "conv2d batch_norm relu6 depthwise_conv2d reshape add add");
  EXPECT_EQ(at(1), "conv2d batch_norm relu6 conv2d add add");
  EXPECT_EQ(at(2),
            "transfer_layout fused_conv2d{clip $0 0 6} fused_conv2d{add $1 $0} transfer_layout");
  EXPECT_THAT(
      ErrorOf(CompileForInference(ParseWithWeights(kBlock), ReferenceKernels(), {.opt_level = 3})),
      HasSubstr("0 to 2"));
}

// Every value is [?,4,4,4], so any op can take any of them, and a wrong axis goes unnoticed by
// shapes.
std::string RandomProgram(uint32_t seed) {
  static constexpr std::array kOps = {
      "conv2d($0, %w, paddings=[1, 1])",
      "depthwise_conv2d($0, %d, paddings=[1, 1], groups=4)",
      "conv2d_transpose($0, %w, [], paddings=[1, 1])",
      "conv2d($0, %w, paddings=[1, 1], data_format=\"NHWC\")",
      "matmul($0, %m)",
      "matmul($0, $1)",
      "batch_norm($0, %f, %p, %f, %f, is_test=true)",
      "prelu($0, %f, mode=\"channel\")",
      "add($0, $1)",
      "subtract($0, $1)",
      "multiply($0, $1)",
      "maximum($0, $1)",
      "add($0, %c)",
      "multiply(%c, $0)",
      "multiply($0, %f)",
      "subtract(%n, $0)",
      "divide($0, %p)",
      "scale($0, -0.5, bias=1)",
      "scale($0, 0.5, bias=1, bias_after_scale=false)",
      "relu($0)",
      "tanh($0)",
      "hardswish($0)",
      "sigmoid($0)",
      "gelu($0)",
      "clip($0, -1.0, 1.0)",
      "softmax($0, axis=1)",
      "transpose($0, perm=[0, 2, 3, 1])",
      "transpose($0, perm=[0, 1, 3, 2])",
      "transfer_layout($0, dst_layout=1)",
      "transfer_layout($0, dst_layout=2)",
      "reshape($0, [0, 4, 4, 4])",
      "pool2d($0, [3, 3], paddings=[1, 1], pooling_type=\"max\")",
      "if(%flag) { %t = tanh($0) yield(%t) } { yield($1) }",
  };
  std::string text = R"(
    %v0 = data(name="x") : f32[?,4,4,4]
    %flag = data(name="flag") : bool[]
    %raw = parameter(name="w") : f32[4,4,3,3]
    %w = scale(%raw, 0.2)
    %d = parameter(name="d") : f32[4,1,3,3]
    %m = parameter(name="m") : f32[4,4]
    %f = parameter(name="f") : f32[4]
    %p = parameter(name="positive") : f32[4]
    %c = parameter(name="c") : f32[4,1,1]
    %n = parameter(name="n") : f32[]
  )";
  std::mt19937 bits(seed);
  constexpr int kLength = 12;
  for (int i = 1; i <= kLength; ++i) {
    const std::string recent = absl::StrCat("%v", bits() % 4 == 0 ? bits() % i : i - 1);
    const std::string any = absl::StrCat("%v", bits() % i);
    const size_t op = bits() % (bits() % 4 == 0 ? 5 : kOps.size());
    absl::StrAppend(&text, "%v", i, " = ", absl::Substitute(kOps[op], recent, any), "\n");
    if (i == kLength || bits() % 8 == 0)
      absl::StrAppend(&text, "fetch(%v", i, ", name=\"v", i, "\")\n");
  }
  return text;
}

TEST(Pipeline, KeepsTheNumbersOfRandomPrograms) {
  int fused = 0;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    fused += After(InferencePipeline(2, CpuTarget()), RandomProgram(seed)).find("fused") !=
                     std::string::npos
                 ? 1
                 : 0;
  }
  EXPECT_GT(fused, 200);
}

TEST(PassManager, ReportsAndPrintsAfterThePassesThatMatch) {
  std::ostringstream log;
  const auto reports = Ok(RunPasses(InferencePipeline(2, CpuTarget()), *ParseWithWeights(kBlock),
                                    {.print_after = "fold-a.*", .log = &log}));
  EXPECT_THAT(log.str(), HasSubstr("# After fold-affine\nproa 1\n"));
  EXPECT_THAT(log.str(), Not(HasSubstr("# After cse")));
  EXPECT_EQ(reports[1].name, "freeze-parameters");
  EXPECT_TRUE(reports[1].changed);
  EXPECT_LT(reports.back().operations, reports.front().operations);
  EXPECT_THAT(ErrorOf(RunPasses({}, *ParseWithWeights(kBlock), {.print_after = "("})),
              HasSubstr("is not a pattern"));
}

TEST(PassManager, NamesThePassThatBrokeTheProgram) {
  const Pass broken{"misplace", "", [](ir::Program& program) {
                      program.body().back()->MoveTo(program.body(), program.body().front());
                      return true;
                    }};
  EXPECT_THAT(
      ErrorOf(CompileForInference(ParseWithWeights(kBlock), ReferenceKernels(),
                                  {.extra_passes = {broken}, .manager = {.verify_each = true}})),
      HasSubstr(
          "invalid after misplace: fetch (line 14): operand 0 is not defined before this use"));
}

}  // namespace
}  // namespace proa::passes
