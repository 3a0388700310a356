// Compiled with -fno-exceptions, as a host may be.

#include "proa/frontend/inference/predictor.h"

#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::inference {
namespace {

using ::proa::phi::ErrorOf;
using ::proa::phi::F32;
using ::proa::phi::Ok;
using ::proa::phi::Shape;
using ::proa::phi::TensorEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kModel = R"(
  %x = data(name="x") : f32[?,2]
  %b = data(name="b") : f32[2]
  %sum = add(%x, %b)
  %y = relu(%sum)
  fetch(%y, name="y"))";

Config InMemory() {
  Config config;
  config.SetModelBuffer(std::string(kModel), "");
  return config;
}

class HandleTest : public ::testing::Test {
 protected:
  std::unique_ptr<Predictor> predictor_ = Ok(CreatePredictor(InMemory()));
  Tensor x_ = Ok(predictor_->GetInputHandle("x"));
  Tensor b_ = Ok(predictor_->GetInputHandle("b"));
  Tensor y_ = Ok(predictor_->GetOutputHandle("y"));
  std::vector<float> bias_ = {10, -10};
};

TEST_F(HandleTest, ShowWhatTheModelDeclaresBeforeAnyRun) {
  EXPECT_THAT(predictor_->GetInputNames(), ElementsAre("x", "b"));
  EXPECT_THAT(y_.shape(), ElementsAre(-1, 2));
  EXPECT_EQ(y_.type(), DataType::kFloat32);
  EXPECT_THAT(ErrorOf(y_.value()), HasSubstr("output 'y' holds no data"));
  EXPECT_THAT(ErrorOf(predictor_->GetInputHandle("z")), HasSubstr("'z'; its inputs are: x, b"));
}

TEST_F(HandleTest, StayGoodAsShapesChange) {
  Ok(b_.CopyFromCpu(bias_.data()));
  std::vector<float> data = {1, 2, 3, 14};
  Ok(x_.Reshape({2, 2}));
  Ok(x_.CopyFromCpu(data.data()));
  data[0] = 100;
  Ok(predictor_->Run());
  const phi::Tensor first = Ok(y_.value());

  Ok(x_.Reshape({1, 2}));
  Ok(x_.CopyFromCpu(data.data()));
  Ok(predictor_->Run());
  predictor_->TryShrinkMemory();
  std::vector<float> out(2);
  Ok(y_.CopyToCpu(absl::MakeSpan(out)));
  EXPECT_THAT(out, ElementsAre(110, 0));
  EXPECT_THAT(first, TensorEq(F32({11, 0, 13, 4}, Shape{2, 2})));
}

TEST_F(HandleTest, SharedDataIsReadByEachRun) {
  Ok(x_.ShareExternalData(F32({0, 20}, Shape{1, 2})));
  Ok(b_.ShareExternalData(bias_.data(), {2}));
  bias_[0] = 7;
  Ok(predictor_->Run());
  EXPECT_THAT(Ok(y_.Copy()), TensorEq(F32({7, 10}, Shape{1, 2})));
}

TEST_F(HandleTest, RefuseMisuseAndLeaveNoStaleAnswer) {
  EXPECT_THAT(ErrorOf(x_.CopyFromCpu(bias_.data())), HasSubstr("input 'x': shape [-1,2]"));
  EXPECT_THAT(ErrorOf(b_.CopyFromCpu<float>(nullptr)), HasSubstr("data is null"));
  EXPECT_THAT(ErrorOf(y_.Reshape({2})), HasSubstr("output 'y' is read-only"));
  Ok(x_.CopyFrom(F32({1, 2}, Shape{1, 2}).view()));
  EXPECT_THAT(ErrorOf(predictor_->Run()), HasSubstr("input 'b' holds no data"));

  Ok(b_.CopyFromCpu(bias_.data()));
  Ok(predictor_->Run());
  std::vector<float> out(1);
  EXPECT_THAT(ErrorOf(y_.CopyToCpu(absl::MakeSpan(out))), HasSubstr("has 2 elements of float32"));

  Ok(x_.Reshape({3, 2}));
  EXPECT_THAT(ErrorOf(predictor_->Run()), HasSubstr("input 'x' holds no data"));
  EXPECT_THAT(ErrorOf(y_.value()), HasSubstr("holds no data"));
}

TEST_F(HandleTest, AClonesAreItsOwnAndItOutlivesTheOriginal) {
  Ok(b_.CopyFromCpu(bias_.data()));
  const std::unique_ptr<Predictor> clone = predictor_->Clone();
  EXPECT_EQ(&clone->executor(), &predictor_->executor());
  predictor_.reset();
  EXPECT_THAT(ErrorOf(Ok(clone->GetInputHandle("b")).value()), HasSubstr("holds no data"));
  EXPECT_THAT(Ok(clone->Run({F32({1, 2}, Shape{1, 2}), Ok(b_.value())})),
              ElementsAre(TensorEq(F32({11, 0}, Shape{1, 2}))));
}

TEST(Predictor, RunsFromManyThreadsAtOnce) {
  const std::unique_ptr<const Predictor> predictor = Ok(CreatePredictor(InMemory()));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int id = 0; id < 4; ++id) {
    threads.emplace_back([&, id] {
      for (int turn = 0; turn < 50; ++turn) {
        const phi::Tensor x = phi::Iota({1 + ((id + turn) % 7), 2});
        EXPECT_THAT(Ok(predictor->Run({x, F32({0, 0})})), ElementsAre(TensorEq(x)));
      }
    });
  }
}

TEST(PredictorPool, SharesOneCompiledModel) {
  const PredictorPool pool = Ok(PredictorPool::Create(InMemory(), 3));
  EXPECT_NE(Ok(pool.Retrieve(0)), Ok(pool.Retrieve(2)));
  EXPECT_EQ(&Ok(pool.Retrieve(0))->executor(), &Ok(pool.Retrieve(2))->executor());
  EXPECT_THAT(ErrorOf(pool.Retrieve(3)), HasSubstr("has 3 predictors"));
  EXPECT_THAT(ErrorOf(PredictorPool::Create(InMemory(), 0)), HasSubstr("but is 0"));
}

TEST(Config, FindsAModelByFileFolderOrPrefix) {
  const auto folder = std::filesystem::path(::testing::TempDir()) / "model";
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "net.pir") << kModel;
  for (const Config& config : {Config(folder), Config(folder, "net"), Config(folder / "net.pir"),
                               Config(folder / "net.pir", folder / "net.pdiparams")}) {
    EXPECT_EQ(ErrorOf(CreatePredictor(config)), "no error") << config.Summary();
  }
  EXPECT_THAT(ErrorOf(CreatePredictor(Config())), HasSubstr("names no model"));
}

TEST(Config, PaddlesSwitchesChangeNoSetting) {
  Config config = InMemory();
  config.DisableMKLDNN();
  config.SwitchIrOptim(false);
  config.SetOptimizationLevel(0);
  config.SetMkldnnCacheCapacity(1);
  config.DeletePass("conv_bn_fuse_pass");
  config.SetCpuMathLibraryNumThreads(1000);
  EXPECT_EQ(config.Summary(), InMemory().Summary());
}

TEST(Config, WhatCannotBeHonouredIsAnErrorOrAWarning) {
  Config config = InMemory();
  config.EnableUseGpu(0, 99);
  EXPECT_THAT(ErrorOf(CreatePredictor(config)), HasSubstr("can be used"));
  config.DisableGpu();
  config.SetOptLevel(3);
  EXPECT_THAT(ErrorOf(CreatePredictor(config)), HasSubstr("from 0 to 2, but is 3"));
  config.SetOptLevel(1);
  config.SetThreads(0);
  EXPECT_THAT(ErrorOf(CreatePredictor(config)), HasSubstr("thread count"));
  config.SetThreads(1);

  std::string warning;
  config.SetWarningHandler([&](std::string_view message) { warning = message; });
  config.EnableMkldnnBfloat16();
  Ok(CreatePredictor(config));
  EXPECT_THAT(warning, HasSubstr("in float32"));
}

template <typename Attrs>
absl::Status Sevens(const Attrs& attrs, const phi::KernelArgs& args) {
  std::fill_n(args.outputs[0].as<float>(), args.outputs[0].numel(), 7.0F);
  return absl::OkStatus();
}

TEST(Config, TakesAHostsKernelsAndPasses) {
  Config config = InMemory();
  config.SetOptLevel(0);
  config.AddKernels([](phi::KernelRegistry& kernels) {
    kernels.Add<phi::ReluAttrs>({.dtype = DataType::kFloat32}, Sevens<phi::ReluAttrs>);
  });
  int calls = 0;
  config.AddPass({.name = "count", .run = [&](ir::Program&) { return ++calls == 0; }});
  EXPECT_THAT(Ok(Ok(CreatePredictor(config))->Run({F32({1, 2}, Shape{1, 2}), F32({0, 0})})),
              ElementsAre(TensorEq(F32({7, 7}, Shape{1, 2}))));
  EXPECT_EQ(calls, 1);
}

TEST(Config, TakesAHostsKernelOverATunedOneOrADecomposition) {
  for (const int level : {1, 2}) {
    Config config;
    config.SetModelBuffer(R"(%x = data(name="x") : f32[?]  %a = softmax(%x)  %b = tanh_shrink(%x)
                             fetch(%a, name="a")  fetch(%b, name="b"))",
                          "");
    config.SetOptLevel(level);
    config.AddKernels([](phi::KernelRegistry& kernels) {
      kernels.Add({.backend = phi::Backend::kCpu}, Sevens<phi::SoftmaxAttrs>);
      kernels.Add({}, Sevens<phi::TanhShrinkAttrs>);
    });
    EXPECT_THAT(Ok(Ok(CreatePredictor(config))->Run({F32({1, 2})})),
                ElementsAre(TensorEq(F32({7, 7})), TensorEq(F32({7, 7}))));
  }
}

TEST(Predictor, ShowsItsKernelsToHooksAndToTheProfile) {
  Config config = InMemory();
  config.pass_builder()->DeletePass("fuse-elementwise");
  config.EnableProfile();
  const std::unique_ptr<Predictor> predictor = Ok(CreatePredictor(config));
  std::vector<std::string> ops;
  std::vector<float> firsts;
  Ok(predictor->RegisterOutputHook(
      [&](const std::string& op, const std::string& name, const phi::TensorView& tensor) {
        ops.push_back(op);
        firsts.push_back(*tensor.as<const float>());
      }));
  Ok(predictor->Run({F32({1, 2}, Shape{1, 2}), F32({-4, 0})}));
  EXPECT_THAT(ops, ElementsAre("pd_op.add", "pd_op.relu"));
  EXPECT_THAT(firsts, ElementsAre(-3, 0));
  EXPECT_THAT(predictor->ProfileReport(), ::testing::ContainsRegex("relu +1 "));
}

TEST(Predictor, RefusesTensorRt) {
  Config config = InMemory();
  config.EnableTensorRtEngine(1 << 20, 1, 3, PrecisionType::kHalf);
  EXPECT_THAT(ErrorOf(CreatePredictor(config)), HasSubstr("no TensorRT back end"));
}

}  // namespace
}  // namespace proa::inference
