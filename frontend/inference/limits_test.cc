// What a service relies on: bounds, cancelling, threads, forks and sizes past 32 bits.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/frontend/inference/predictor.h"
#include "proa/phi/testing/tensors.h"

namespace proa::inference {
namespace {

using ::proa::phi::ErrorOf;
using ::proa::phi::F32;
using ::proa::phi::I64;
using ::proa::phi::Ok;
using ::proa::phi::Shape;
using ::proa::phi::TensorEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr size_t kMiB = 1 << 20;

constexpr std::string_view kOnes = R"(
  %n = data(name="n") : i64[1]
  %one = full(shape=[1], value=1, dtype=f32)
  %y = expand(%one, %n)
  fetch(%y, name="y"))";

// Counts up to n, and so never ends if n is negative.
constexpr std::string_view kCount = R"(
  %n = data(name="n") : i64[1]
  %zero = full(shape=[1], value=0, dtype=i64)
  %one = full(shape=[1], value=1, dtype=i64)
  %go = not_equal(%zero, %n)
  %count = while(%go, %zero) {
    (%i: i64[1])
    %next = add(%i, %one)
    %again = not_equal(%next, %n)
    yield(%again, %next)
  }
  fetch(%count, name="count"))";

constexpr std::string_view kNetwork = R"(
  %x = data(name="x") : f32[1,16,?,?]
  %w = full(shape=[16,16,3,3], value=0.01, dtype=f32)
  %d = full(shape=[16,1,3,3], value=0.1, dtype=f32)
  %a = conv2d(%x, %w, paddings=[1,1])
  %b = hardswish(%a)
  %c = depthwise_conv2d(%b, %d, paddings=[1,1], groups=16)
  %e = add(%c, %x)
  %f = matmul(%e, %b, transpose_y=true)
  %y = softmax(%f)
  %where = nonzero(%b)
  fetch(%y, name="y")
  fetch(%where, name="where"))";

Config Of(std::string_view text) {
  Config config;
  config.SetModelBuffer(std::string(text), "");
  config.SetThreads(2);
  return config;
}

TEST(MemoryBudget, RefusesARunAndThenWorks) {
  Config config = Of(kOnes);
  config.SetMemoryBudget(6 * kMiB);
  const auto predictor = Ok(CreatePredictor(config));
  const absl::Status status = predictor->Run({I64({2 * kMiB})}).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(status.message(), HasSubstr("its budget is 6291456"));

  std::vector<phi::Tensor> held = Ok(predictor->Run({I64({kMiB})}));
  EXPECT_THAT(ErrorOf(predictor->Clone()->Run({I64({kMiB})})), HasSubstr("budget"));
  held.clear();
  for (int i = 0; i < 3; ++i) EXPECT_EQ(ErrorOf(predictor->Run({I64({kMiB})})), "no error");
}

TEST(MemoryBudget, BoundsConstantsThatDoubleAsTheyAreFolded) {
  std::string text =
      "%axis = full(shape=[1], value=0, dtype=i32)\n%v0 = full(shape=[8], value=1, dtype=f32)\n";
  for (int i = 0; i < 36; ++i) {
    absl::StrAppend(&text, "%l", i, " = combine(%v", i, ", %v", i, ")\n%v", i + 1, " = concat(%l",
                    i, ", %axis)\n");
  }
  Config config = Of(text + "fetch(%v36, name=\"y\")");
  config.SetMemoryBudget(kMiB);
  const auto predictor = CreatePredictor(config);
  EXPECT_THAT(predictor.ok() ? ErrorOf((*predictor)->Run({})) : ErrorOf(predictor),
              HasSubstr("budget"));
}

TEST(Memory, ThatNoMachineHasIsAnError) {
  const auto predictor = Ok(CreatePredictor(Of(kOnes)));
  EXPECT_THAT(ErrorOf(predictor->Run({I64({int64_t{1} << 50})})), HasSubstr("expand"));
  EXPECT_THAT(Ok(predictor->Run({I64({2})})), ElementsAre(TensorEq(F32({1, 1}))));
}

TEST(Memory, OfOneHugeInputIsGivenBack) {
  const auto predictor = Ok(CreatePredictor(Of(R"(
    %x = data(name="x") : f32[?,1024]
    %a = softmax(%x)
    %y = softmax(%a)
    fetch(%y, name="y"))")));
  const auto run = [&](int64_t rows) {
    const phi::Tensor x = Ok(phi::Tensor::Allocate(DataType::kFloat32, {rows, 1024}));
    std::ranges::fill(x.values<float>(), 1.0F);
    Ok(predictor->Run({x}));
  };
  const phi::HostAllocator& host = *phi::HostAllocator::Default();
  const int64_t before = host.live_bytes();
  run(8192);
  run(4096);
  EXPECT_GE(host.live_bytes() - before, 32 * kMiB);
  run(8);
  run(8);
  EXPECT_LT(host.live_bytes() - before, kMiB);
}

TEST(TimeLimit, EndsAnEndlessLoop) {
  Config config = Of(kCount);
  config.SetTimeLimit(std::chrono::seconds(1));
  const auto predictor = Ok(CreatePredictor(config));
  EXPECT_TRUE(absl::IsDeadlineExceeded(predictor->Run({I64({-1})}).status()));
  EXPECT_THAT(Ok(predictor->Run({I64({3})})), ElementsAre(TensorEq(I64({3}))));
  config.SetTimeLimit(std::chrono::seconds(-1));
  EXPECT_THAT(ErrorOf(CreatePredictor(config)), HasSubstr("must not be negative"));
}

TEST(Cancel, EndsTheRunsOfOnePredictor) {
  const auto predictor = Ok(CreatePredictor(Of(kCount)));
  const auto clone = predictor->Clone();
  std::atomic<bool> done = false;
  std::thread canceller([&] {
    while (!done) predictor->Cancel();
  });
  EXPECT_TRUE(absl::IsCancelled(predictor->Run({I64({-1})}).status()));
  EXPECT_EQ(ErrorOf(clone->Run({I64({10000})})), "no error");
  done = true;
  canceller.join();
  EXPECT_THAT(Ok(predictor->Run({I64({3})})), ElementsAre(TensorEq(I64({3}))));
}

TEST(OpCount, PastTheLimitIsRefused) {
  std::string text = "%x = data(name=\"x\") : f32[]\n";
  for (int i = 0; i < 1'000'000; ++i) text += "relu(%x)\n";
  EXPECT_THAT(ErrorOf(CreatePredictor(Of(text))),
              HasSubstr("1000001 ops, but the limit is 1000000"));
}

TEST(Threads, EightOnOneModelGiveOneThreadsAnswers) {
  Config config = Of(kNetwork);
  std::vector<phi::Tensor> inputs;
  std::vector<std::vector<phi::Tensor>> answers;
  const auto alone = Ok(CreatePredictor(config));
  for (int i = 0; i < 12; ++i) {
    inputs.push_back(phi::Random({1, 16, 3 + (3 * i), 40 - i}, i));
    answers.push_back(Ok(alone->Run({inputs.back()})));
  }
  config.SetBindingCacheBytes(16 << 10);  // So that bindings come and go.
  config.SetMemoryBudget(256 * kMiB);
  const auto shared = Ok(CreatePredictor(config));
  std::vector<std::jthread> threads;
  for (size_t thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      const auto clone = shared->Clone();
      for (size_t i = 0; i < 40; ++i) {
        const size_t which = ((thread * 5) + i) % inputs.size();
        EXPECT_TRUE(Ok((i % 2 == 0 ? shared : clone)->Run({inputs[which]})) == answers[which]);
        if (i % 16 == thread) clone->TryShrinkMemory();
      }
    });
  }
}

TEST(Fork, TheChildRunsTheParentsModelAndNewOnes) {
  const auto predictor = Ok(CreatePredictor(Of(kNetwork)));
  const phi::Tensor x = phi::Random({1, 16, 64, 64}, 1);
  const std::vector<phi::Tensor> answer = Ok(predictor->Run({x}));
  const pid_t child = fork();
  if (child == 0) {
    const bool right = Ok(predictor->Run({x})) == answer &&
                       Ok(Ok(CreatePredictor(Of(kNetwork)))->Run({x})) == answer;
    _exit(right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Sizes, GoPast32Bits) {
  const auto predictor = Ok(CreatePredictor(Of(R"(
    %x = data(name="x") : u8[3,?]
    %starts = full_int_array(value=[2,-2], dtype=i64)
    %ends = full_int_array(value=[3,4000000000], dtype=i64)
    %twice = add(%x, %x)
    %corner = slice(%twice, %starts, %ends, axes=[0,1])
    %y = cast(%corner, dtype=i64)
    %count = numel(%twice)
    fetch(%y, name="y")
    fetch(%count, name="count"))")));
  constexpr int64_t kSize = 3 * ((int64_t{1} << 31) / 3 + 5);
  const phi::Tensor x = Ok(phi::Tensor::Allocate(DataType::kUint8, {3, kSize / 3}));
  std::fill_n(x.data<uint8_t>(), kSize, uint8_t{1});
  x.data<uint8_t>()[kSize - 1] = 21;
  EXPECT_THAT(Ok(predictor->Run({x})),
              ElementsAre(TensorEq(I64({2, 42}, Shape{1, 2})), TensorEq(I64({kSize}, Shape{}))));
}

}  // namespace
}  // namespace proa::inference
