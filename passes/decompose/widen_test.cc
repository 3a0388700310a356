#include "proa/passes/decompose/widen.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/runtime/executor.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::proa::phi::DType;
using ::proa::phi::F32;
using ::proa::phi::Ok;
using ::proa::phi::Tensor;
using ::proa::phi::TensorEq;

Tensor As(DType dtype, const Tensor& x) {
  return Ok(Evaluate(ReferenceKernels(), phi::CastAttrs{.dtype = dtype}, {{x}}))[0][0];
}

Tensor F16(const std::vector<float>& values) { return As(DType::kFloat16, F32(values)); }

Tensor RunAt(int level, std::string_view text, const Tensor& x) {
  return Ok(phi::Executor(Compile(text, level)).Run({x}))[0];
}

// The ops that are left to run after the passes of a level.
std::string OpsAt(int level, std::string_view text) {
  const std::unique_ptr<ir::Program> program = ParseWithWeights(text);
  Ok(RunPasses(InferencePipeline(level, CpuTarget()), *program, {.verify_each = true}));
  std::vector<std::string_view> names;
  program->body().Walk([&](const ir::Operation* operation) {
    if (!operation->def().has(phi::Trait::kStructural)) names.push_back(operation->name());
  });
  return absl::StrJoin(names, " ");
}

TEST(WidenHalves, LeavesTheOpsOfTheFloat32ModelBetweenTwoCasts) {
  // The weights are larger than constant folding would let a result grow.
  constexpr std::string_view kText = R"(%x = data(name="x") : f32[?,512]
    %w = parameter(name="w") : f32[512,512]  %b = parameter(name="b") : f32[512]
    %p = matmul(%x, %w)  %s = add(%p, %b)  %r = relu(%s)
    %pieces = split_with_num(%r, 1, num=2)  %u, %v = builtin.split(%pieces)
    %t = transpose(%u, perm=[1,0])  %y = matmul(%t, %v)  %z = softmax(%y)
    fetch(%z, name="z"))";
  for (const std::string_view half : {"f16", "bf16"}) {
    for (const int level : {1, 2}) {
      EXPECT_EQ(OpsAt(level, absl::StrReplaceAll(kText, {{"f32", half}})),
                "cast " + OpsAt(level, kText) + " cast");
    }
  }
}

TEST(WidenHalves, DropsTheRoundingThatLevel0Keeps) {
  constexpr std::string_view kText = R"(%x = data(name="x") : f16[?]
    %up = scale(%x, 1, bias=2048)  %y = scale(%up, 1, bias=-2048)  fetch(%y, name="y"))";
  EXPECT_THAT(RunAt(0, kText, F16({0.5, 1.5})), TensorEq(F16({0, 2})));
  EXPECT_THAT(RunAt(2, kText, F16({0.5, 1.5})), TensorEq(F16({0.5, 1.5})));
}

TEST(WidenHalves, KeepsARoundingThatTheModelAsksFor) {
  constexpr std::string_view kText = R"(%x = data(name="x") : f32[?]
    %h = cast(%x, dtype=f16)  %w = cast(%h, dtype=f32)  %twice = add(%h, %h)
    %t = cast(%twice, dtype=f32)  %y = add(%w, %t)  fetch(%y, name="y"))";
  for (const int level : {0, 1, 2})
    EXPECT_THAT(RunAt(level, kText, F32({2048.75})), TensorEq(F32({3 * 2048})));
}

TEST(WidenHalves, LeavesHalvesThatAreOnlyMoved) {
  ExpectUnchanged(WidenHalves(CpuTarget()), R"(%i = data(name="i") : i64[?]
    %table = parameter(name="table") : bf16[100,8]
    %rows = embedding(%i, %table)  %y = transpose(%rows, perm=[1,0])  fetch(%y, name="y"))");
}

TEST(WidenHalves, LetsAShapeBeReadFromTheFloat32Result) {
  EXPECT_EQ(OpsAt(1, R"(%x = data(name="x") : f16[*]  %y = tanh(%x)  %n = numel(%y)
                        fetch(%n, name="n"))"),
            "cast tanh numel");
}

TEST(WidenEachOp, ComputesACompositeWholeInFloat32) {
  // Each square is past float16's range, and so is the count.
  const Tensor x = Ok(Tensor::Allocate(DType::kFloat16, {100000}));
  for (int64_t i = 0; i < x.numel(); ++i)
    x.data<phi::Float16>()[i] = phi::Float16(i >= 1000 ? 0.0F : i % 2 == 0 ? 1000.0F : -1000.0F);
  constexpr std::string_view kText =
      R"(%x = data(name="x") : f16[?]  %y = var(%x, correction=0)  fetch(%y, name="y"))";
  for (const int level : {0, 1, 2})
    EXPECT_THAT(RunAt(level, kText, x), TensorEq(F16({10000}).Reshaped({})));
}

TEST(WidenEachOp, IsNotNeededForConstantsWhichAreFolded) {
  constexpr std::string_view kText = R"(%x = data(name="x") : f16[1]
    %c = full(shape=[1], value=9, dtype=f16)  %root = sqrt(%c)
    %both = combine(%x, %root)  %y = concat(%both, 0)  fetch(%y, name="y"))";
  EXPECT_EQ(OpsAt(1, kText), "concat");
  EXPECT_THAT(RunAt(1, kText, F16({1})), TensorEq(F16({1, 3})));
}

}  // namespace
}  // namespace proa::passes
