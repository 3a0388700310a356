#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "proa/passes/pipeline.h"
#include "proa/passes/testing/harness.h"
#include "proa/passes/training.h"
#include "proa/phi/kernels/cuda/emulator/emulator.h"
#include "proa/phi/kernels/cuda/kernels.h"
#include "proa/phi/ops/register_rules.h"
#include "proa/phi/runtime/executor.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::proa::phi::ErrorOf;
using ::proa::phi::Ok;
using ::proa::phi::Tensor;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kNetwork = R"(
  %x = data(name="x") : f32[?,3,?,?]
  %w = parameter(name="w") : f32[8,3,3,3]
  %m = parameter(name="m") : f32[8,5]
  %a = conv2d(%x, %w, paddings=[1, 1])
  %b = relu(%a)
  %c = pool2d(%b, [1, 1], pooling_type="avg", adaptive=true)
  %shape = shape64(%b)
  %flat = slice(%shape, [0], [2], axes=[0])
  %d = reshape(%c, %flat)
  %e = matmul(%d, %m)
  %y = softmax(%e)
  fetch(%y, name="y"))";

class Placement : public ::testing::Test {
 protected:
  Placement() {
    phi::cuda::RegisterKernels(kernels_);
    phi::RegisterRules(rules_);
  }

  phi::Executor OnGpu(const std::string& text, int level = 2) const {
    return phi::Executor(
        Ok(CompileForInference(ParseWithWeights(text), kernels_,
                               {.opt_level = level, .accelerator = gpu_, .rules = &rules_})));
  }

  phi::Executor ForTraining(const std::string& text) const {
    return phi::Executor(Ok(CompileForTraining(ParseWithWeights(text), kernels_, rules_, 1, gpu_)));
  }

  static void ExpectRight(const phi::Executor& executor, const std::string& text,
                          const std::vector<Tensor>& inputs) {
    const std::vector<Tensor> wanted = Ok(phi::Executor(Compile(text, 0)).Run(inputs));
    const std::vector<Tensor> got = Ok(executor.Run(inputs));
    for (size_t i = 0; i < wanted.size(); ++i)
      EXPECT_THAT(got.at(i), phi::TensorNear(wanted[i], 1e-4));
  }

  // At each level, and often enough to be replayed, with new elements each time.
  void Check(const std::string& text) const {
    for (const int level : {0, 2}) {
      const phi::Executor executor = OnGpu(text, level);
      for (uint32_t run = 0; run < 12; ++run)
        ExpectRight(executor, text, {phi::Random({run < 8 ? 3 : 5, 4}, run)});
    }
  }

  std::vector<std::string> Left(const std::string& text) const {
    return Ok(OpsLeftOnCpu(ParseWithWeights(text), kernels_, {.rules = &rules_}));
  }

  phi::cuda::Emulator::Counters& counters() const { return gpu_->counters(); }

 private:
  phi::KernelRegistry kernels_ = ReferenceKernels();
  phi::RuleRegistry rules_;
  std::shared_ptr<phi::cuda::Emulator> gpu_ = std::make_shared<phi::cuda::Emulator>();
};

TEST_F(Placement, ARepeatedShapeIsOneCopyInOneReplayAndOneCopyOut) {
  const phi::Executor executor = OnGpu(kNetwork);
  EXPECT_THAT(Left(kNetwork), ElementsAre());
  for (uint32_t run = 0; run < 4; ++run) {
    counters().uploads = counters().downloads = counters().launches = counters().replays = 0;
    ExpectRight(executor, kNetwork, {phi::Random({2, 3, 6, 7}, run)});
    EXPECT_EQ(counters().uploads, 1);
    EXPECT_EQ(counters().downloads, 1);
    EXPECT_EQ(counters().replays, run == 0 ? 0 : 1);
    EXPECT_EQ(counters().launches > 0, run == 0);
  }
}

TEST_F(Placement, AReplayIsNotUsedAfterTheArenaMoves) {
  const phi::Executor executor = OnGpu(kNetwork);
  for (const int64_t side : {4, 4, 4, 40, 4, 4, 40, 40})
    ExpectRight(executor, kNetwork, {phi::Random({1, 3, side, side}, counters().uploads)});
}

TEST_F(Placement, AnOpWithNoKernelIsDecomposedOrRunsOnTheCpu) {
  const std::string text = R"(%x = data(name="x") : f32[?,4]
    %image = reshape(%x, [-1, 4, 1, 1])
    %a = tanh(%x)  %b = atan(%a)  %c = add(%a, %b)  %y = mean(%c, [1])
    %z = pixel_shuffle(%image, upscale_factor=2)  fetch(%z, name="z")
    fetch(%y, name="y")  fetch(%b, name="b")  fetch(%x, name="x"))";
  EXPECT_THAT(Left(text), ElementsAre(HasSubstr("atan")));
  Check(text);
}

TEST_F(Placement, SizesAndScalarsThatComeFromDataAreBroughtToTheHost) {
  Check(R"(%x = data(name="x") : f32[?,4]
    %a = exp(%x)  %top = max(%a, [])  %b = scale(%a, %top)  %c = tanh(%b)  %d = abs(%c)
    %where = argmax(%x, 0, flatten=true)  %e = flatten(%d, start_axis=0, stop_axis=1)
    %y = slice(%e, [0], %where, axes=[0])
    %r = relu(%x)  %found = nonzero(%r)  %z = cast(%found, dtype=float32)
    fetch(%y, name="y")  fetch(%z, name="z"))");
}

TEST_F(Placement, ASmallInputThatIsReadOnTheHostIsNotUploaded) {
  const std::string text = R"(%x = data(name="x") : f32[?,4]  %rate = data(name="rate") : f32[1]
    %y = scale(%x, %rate)  fetch(%y, name="y"))";
  const phi::Executor executor = ForTraining(text);
  counters().uploads = counters().downloads = 0;
  Ok(executor.Run({phi::Random({3, 4}, 1), phi::Random({1}, 2)}));
  EXPECT_EQ(counters().uploads, 1);
  EXPECT_EQ(counters().downloads, 0);
}

TEST_F(Placement, BranchesAndLoopsKeepTheirTensorsOnTheGpu) {
  const std::string text = R"(%x = data(name="x") : f32[?,4]
    %w = parameter(name="w") : f32[4,4]
    %zero = constant(value=i64[]{0})  %end = constant(value=i64[]{9})  %go = less_than(%zero, %end)
    %h, %n = while(%go, %x, %zero) { (%state: f32[?,4], %i: i64[])
      %a = matmul(%state, %w)  %b = tanh(%a)  %c = add(%b, %x)  %d = softmax(%c)
      %next = scale(%i, 1, bias=1)  %again = less_than(%next, %end)
      yield(%again, %d, %next) }
    %total = sum(%x, [])  %half = constant(value=f32[]{0})  %big = greater_than(%total, %half)
    %y = if(%big) { %p = multiply(%h, %x) yield(%p) } { yield(%x) }
    fetch(%y, name="y")  fetch(%n, name="n"))";
  Check(text);
  counters().downloads = 0;
  Ok(OnGpu(text).Run({phi::Random({3, 4}, 1)}));
  EXPECT_EQ(counters().downloads, 2);  // The branch's condition, and the result.
}

TEST_F(Placement, RunningOutOfMemoryIsAnErrorAndTheNextRunWorks) {
  counters().free_bytes = 0;
  EXPECT_ANY_THROW(OnGpu(kNetwork));
  counters().free_bytes = 1 << 17;
  const phi::Executor executor = OnGpu(kNetwork);
  EXPECT_TRUE(absl::IsResourceExhausted(executor.Run({phi::Random({1, 3, 100, 100}, 1)}).status()));
  ExpectRight(executor, kNetwork, {phi::Random({1, 3, 8, 8}, 1)});
  executor.ReleaseMemory();
  EXPECT_GT(counters().free_bytes, (1 << 17) - 4096);
}

TEST_F(Placement, ABadIndexIsAnErrorAndTheNextRunWorks) {
  const std::string text = R"(%x = data(name="x") : i64[?]  %w = parameter(name="w") : f32[5,4]
    %a = embedding(%x, %w)  %y = tanh(%a)  fetch(%y, name="y"))";
  const phi::Executor executor = OnGpu(text);
  for (int run = 0; run < 3; ++run) ExpectRight(executor, text, {phi::I64({4, run})});
  EXPECT_THAT(ErrorOf(executor.Run({phi::I64({5, 0})})), HasSubstr("out of range"));
  ExpectRight(executor, text, {phi::I64({1, 2})});
}

TEST_F(Placement, ThreadsShareOneModel) {
  const phi::Executor executor = OnGpu(kNetwork);
  std::vector<std::jthread> threads;
  for (uint32_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (uint32_t run = 0; run < 8; ++run)
        ExpectRight(executor, kNetwork, {phi::Random({1, 3, 5 + run % 2, 5}, thread * 8 + run)});
    });
  }
}

}  // namespace
}  // namespace proa::passes
