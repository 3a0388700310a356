// Lowering, and the runtime on what it makes.

#include "proa/passes/lower/lower.h"

#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "proa/ir/ops/register.h"
#include "proa/passes/testing/harness.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/runtime/executor.h"
#include "proa/phi/testing/tensors.h"

namespace proa::passes {
namespace {

using ::proa::phi::DType;
using ::proa::phi::ErrorOf;
using ::proa::phi::Executor;
using ::proa::phi::F32;
using ::proa::phi::I64;
using ::proa::phi::Ok;
using ::proa::phi::Tensor;
using ::proa::phi::TensorEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A kernel that reports each run to `observe`, and then does what the reference does.
class Observed : public phi::UnshapedKernel {
 public:
  using Observer = std::function<void(const phi::KernelArgs&)>;
  Observed(std::unique_ptr<Kernel> inner, Observer observe)
      : inner_(std::move(inner)), observe_(std::move(observe)) {}

  absl::Status Run(const phi::KernelArgs& args) const override {
    observe_(args);
    return Ok(inner_->Bind(args))->Run(args);
  }

  static void Register(phi::KernelRegistry& registry, const phi::OpDef& def,
                       const Observer& observe, phi::Backend backend = phi::Backend::kReference) {
    for (phi::KernelDef kernel : ReferenceKernels().KernelsOf(def)) {
      kernel.key.backend = backend;
      kernel.prepare = [inner = kernel.prepare, observe](const phi::PrepareArgs& args) {
        return std::make_unique<Observed>(Ok(inner(args)), observe);
      };
      registry.Add(def, kernel);
    }
  }

 private:
  std::unique_ptr<Kernel> inner_;
  Observer observe_;
};

TEST(StaticBuild, KnowsEveryKernelDTypeLayoutAndDeviceWithoutRunningAKernel) {
  int runs = 0;
  phi::KernelRegistry kernels;
  for (const phi::OpDef* def : ir::StandardOps().ops())
    Observed::Register(kernels, *def, [&](const auto&) { ++runs; });
  const auto plan = Ok(Lower(ParseWithWeights(R"(
    %x = data(name="x") : f32[?,2,?,?]
    %last = transfer_layout(%x, dst_layout=1)
    %where = nonzero(%last)
    %best = argmax(%last, 3, dtype=i32)
    %total = sum(%best, [])
    %zero = full(shape=[], value=0, dtype=i64)
    %more = less_than(%zero, %total)
    %y = while(%more, %last) { (%v: f32[?,?,?,2]@nhwc)
      %stop = logical_not(%more)
      %w = if(%stop) { yield(%v) } { %r = relu(%v) yield(%r) }
      yield(%stop, %w)
    }
    fetch(%y, name="y")
    fetch(%where, name="where"))"),
                             Target::Cpu(kernels)));

  std::vector<std::string> steps;
  ForEachStep(plan->main, [&](const phi::Step& step) {
    EXPECT_NE(step.kernel, nullptr);
    const phi::PlanValue& out = plan->values[step.outputs[0]];
    steps.push_back(absl::StrCat(step.op.name(), " ", step.kernel_name, " ", out.meta.dtype, " ",
                                 Name(out.meta.layout), " ", Name(out.device)));
  });
  EXPECT_THAT(
      steps,
      ElementsAre("transfer_layout reference float32 NHWC cpu", "nonzero reference int64 NCHW cpu",
                  "full reference int64 NCHW cpu", "argmax reference int32 NCHW cpu",
                  "full_int_array reference int64 NCHW cpu", "sum reference int64 NCHW cpu",
                  "full reference int64 NCHW cpu", "less_than reference bool NCHW cpu",
                  "logical_not reference bool NCHW cpu", "relu reference float32 NHWC cpu"));
  for (const phi::PlanValue& value : plan->values) EXPECT_NE(value.meta.dtype, DType::kUndefined);
  EXPECT_EQ(runs, 0);

  EXPECT_THAT(Ok(Executor(plan).Run({F32({-1, 2}, {{1, 2, 1, 1}})}))[0],
              TensorEq(F32({0, 2}, {{1, 1, 1, 2}})));
  EXPECT_GT(runs, 0);
}

TEST(StaticBuild, KnowsTheDTypesOfUnusualOutputs) {
  int runs = 0;
  phi::KernelRegistry kernels;
  for (const phi::OpDef* def : ir::StandardOps().ops())
    Observed::Register(kernels, *def, [&](const auto&) { ++runs; });
  const auto plan = Ok(Lower(ParseWithWeights(R"(
    %x = data(name="x") : f64[?,16]
    %w = data(name="w") : f64[16]
    %narrow = searchsorted(%w, %x, out_int32=true)
    %wide = searchsorted(%w, %x)
    %spectrum = stft(%x, %w, n_fft=16, hop_length=4)
    %signal = fft_c2r(%spectrum, axes=[1])
    %rows, %order, %seed = shuffle_batch(%x)
    %back = shuffle_batch_grad(%order, %rows)
    %normed, %summed, %mean, %variance = fused_bias_residual_layernorm(%x, _, %x, %w, %w)
    %m1, %m2, %p1, %p2, %step, %offsets = fused_lamb_init([%w, %w])
    fetch(%normed, name="y"))"),
                             Target::Cpu(kernels)));
  std::vector<std::string> steps;
  ForEachStep(plan->main, [&](const phi::Step& step) {
    EXPECT_NE(step.kernel, nullptr);
    steps.emplace_back(step.op.name());
    for (const auto output : step.outputs)
      absl::StrAppend(&steps.back(), " ", plan->values[output].meta.dtype);
  });
  EXPECT_THAT(steps, ElementsAre("searchsorted int32", "searchsorted int64", "stft complex128",
                                 "fft_c2r float64", "shuffle_batch float64 int64 int64",
                                 "shuffle_batch_grad float64",
                                 "fused_bias_residual_layernorm float64 float64 float32 float32",
                                 "fused_lamb_init float64 float64 float64 float64 int64 int64"));
  EXPECT_EQ(runs, 0);
}

TEST(StaticBuild, ListsEveryOpWithoutAKernel) {
  EXPECT_EQ(
      ErrorOf(
          Lower(ParseWithWeights(
                    "%x = data(name=\"x\") : i64[2]\n%a = tanh(%x)\n%b = erf(%a)\n%c = erf(%b)"),
                Target::Cpu(ReferenceKernels()))),
      "erf (line 3): there is no kernel for int64; tanh (line 2): there is no kernel for int64");
}

TEST(StaticBuild, DropsAWeightOnlyWhenEveryReaderHasAbsorbedIt) {
  struct Absorbing : phi::UnshapedKernel {
    absl::Status Run(const phi::KernelArgs&) const override { return absl::OkStatus(); }
    bool Absorbed(int input) const override { return input == 1; }
  };
  phi::KernelRegistry kernels = ReferenceKernels();
  kernels.Add(phi::MatmulAttrs::Def(),
              {.prepare = [](const auto&) { return std::make_unique<Absorbing>(); }});
  const auto plan = Ok(Lower(ParseWithWeights(R"(
    %a = parameter(name="a") : f32[2,2]
    %b = parameter(name="b") : f32[2,2]
    %c = matmul(%b, %a)
    %d = matmul(%c, %b))"),
                             Target::Cpu(kernels)));
  EXPECT_FALSE(plan->values[0].constant.defined());
  EXPECT_TRUE(plan->values[1].constant.defined());
}

constexpr const char* kChain = R"(
  %x = data(name="x") : f32[?]
  %a = exp(%x)  %b = tanh(%a)  %c = reshape(%b, [1, -1])  %d = abs(%c)  %e = sqrt(%d)  %y = relu(%e)
  fetch(%y, name="y"))";

TEST(Executor, SharesTheArenaBetweenValuesThatAreNeverAliveTogether) {
  const Executor executor(Compile(kChain, 0));
  Ok(executor.Run({phi::Iota({1024})}));
  // Each elementwise step writes over its input.
  EXPECT_EQ(executor.stats().arena_bytes, 4096);
  executor.ReleaseMemory();
  EXPECT_EQ(executor.stats().arena_bytes, 0);
}

TEST(Executor, BindsAShapeOnceAndKeepsWithinItsBound) {
  constexpr size_t kBound = 20'000;
  const Executor executor(Compile(kChain, 0), {.binding_cache_bytes = kBound});
  for (int64_t size = 2; size < 100; ++size) {
    Ok(executor.Run({phi::Iota({size})}));
    Ok(executor.Run({phi::Iota({1})}));
    EXPECT_LE(executor.stats().binding_bytes, kBound);
  }
  EXPECT_EQ(executor.stats().bindings_made, 99);
  Ok(executor.Run({phi::Iota({2})}));
  EXPECT_EQ(executor.stats().bindings_made, 100);
}

TEST(Executor, DoesShapeArithmeticAtBindingAndCutsOnlyForData) {
  const auto from = [](const std::string& source) {
    return Compile(
        R"(%x = data(name="x") : f32[?,?]  %n = data(name="n") : i64[2]  %r = relu(%x)  %s = )" +
            source + R"(  %t = scale(%s, 1.0)  %y = reshape(%r, %t)  fetch(%y, name="y"))",
        0);
  };
  EXPECT_EQ(from("shape64(%r)")->main.instructions.size(), 1);
  const Executor executor(from("abs(%n)"));
  EXPECT_EQ(executor.plan().main.instructions.size(), 2);
  EXPECT_THAT(Ok(executor.Run({phi::Iota({2, 3}), I64({-3, 2})}))[0], TensorEq(phi::Iota({3, 2})));
  EXPECT_THAT(Ok(executor.Run({phi::Iota({2, 3}), I64({6, 1})}))[0], TensorEq(phi::Iota({6, 1})));
}

TEST(Executor, RunsOpsAfterASizeThatDependsOnData) {
  const Executor executor(Compile(
      R"(%x = data(name="x") : f32[?]  %i = nonzero(%x)  %y = reshape(%i, [-1])  %z = add(%y, %y)  fetch(%z, name="z"))",
      2));
  EXPECT_THAT(Ok(executor.Run({F32({0, 5, 0, 7})}))[0], TensorEq(I64({2, 6})));
  EXPECT_THAT(Ok(executor.Run({F32({0, 0, 1, 0})}))[0], TensorEq(I64({4})));
}

TEST(Executor, ResizesATensorOfUnknownRank) {
  for (const int level : {0, 2}) {
    const Executor executor(Compile(R"(
      %x = data(name="x") : f32[?,1,1,?,2]
      %image = squeeze(%x, [0])
      %y = bilinear_interp(%image, out_h=1, out_w=3, align_corners=true)
      fetch(%y, name="y"))",
                                    level));
    EXPECT_THAT(Ok(executor.Run({phi::Iota({1, 1, 1, 1, 2})}))[0],
                TensorEq(F32({0, 0.5, 1}, phi::Shape{1, 1, 1, 3})));
    EXPECT_FALSE(executor.Run({phi::Iota({2, 1, 1, 1, 2})}).ok());
  }
}

// Writes i into element i, and doubles `grown` in length, n times.
constexpr const char* kLoop = R"(
  %x = data(name="x") : i64[?]
  %n = data(name="n") : i64[1]
  %zero = full(shape=[1], value=0, dtype=i64)
  %go = less_than(%zero, %n)
  %count, %filled, %grown = while(%go, %zero, %x, %n) { (%i: i64[1], %rows: i64[?], %list: i64[?])
    %next = scale(%i, 1.0, bias=1)
    %written = set_value_with_tensor(%rows, %i, %i, %next, [1], axes=[0])
    %same = assign(%written)
    %longer = concat([%list, %list], 0)
    %again = less_than(%next, %n)
    yield(%again, %next, %same, %longer)
  }
  fetch(%filled, name="filled")
  fetch(%grown, name="grown"))";

TEST(Executor, ABranchWritesOverAValueOnlyIfItIsTheLastReader) {
  for (const bool read_later : {false, true}) {
    std::vector<bool> in_place;
    phi::KernelRegistry kernels = ReferenceKernels();
    Observed::Register(kernels, phi::SetValueWithTensorAttrs::Def(),
                       [&](const phi::KernelArgs& args) {
                         in_place.push_back(args.inputs[0].data == args.outputs[0].data);
                       });
    const std::string text = R"(
      %x = data(name="x") : i64[2]
      %n = data(name="n") : i64[1]
      %rows = add(%x, %x)
      %go = cast(%n, dtype=bool)
      %y = if(%go) {
        %written = set_value_with_tensor(%rows, %n, [0], [1], [1], axes=[0])
        yield(%written)
      } {
        yield(%rows)
      }
      fetch(%y, name="y"))" + std::string(read_later ? R"( fetch(%rows, name="rows"))" : "");
    const Executor executor(Ok(Lower(ParseWithWeights(text), Target::Cpu(kernels))));
    const std::vector<Tensor> out = Ok(executor.Run({I64({1, 2}), I64({7})}));
    EXPECT_THAT(out.front(), TensorEq(I64({7, 4})));
    EXPECT_THAT(out.back(), TensorEq(I64({read_later ? 2 : 7, 4})));
    EXPECT_THAT(in_place, ElementsAre(!read_later));
    EXPECT_THAT(Ok(executor.Run({I64({1, 2}), I64({0})}))[0], TensorEq(I64({2, 4})));
  }
}

TEST(Executor, UpdatesALoopsValueInPlaceButNeverAnInput) {
  std::vector<bool> in_place;
  phi::KernelRegistry kernels = ReferenceKernels();
  Observed::Register(kernels, phi::SetValueWithTensorAttrs::Def(),
                     [&](const phi::KernelArgs& args) {
                       in_place.push_back(args.inputs[0].data == args.outputs[0].data);
                     });
  const Executor executor(Ok(Lower(ParseWithWeights(kLoop), Target::Cpu(kernels))));
  const Tensor x = I64({9, 9, 9, 9});
  EXPECT_THAT(Ok(executor.Run({x, I64({3})})),
              ElementsAre(TensorEq(I64({0, 1, 2, 9})), TensorEq(I64(std::vector<int64_t>(8, 3)))));
  EXPECT_THAT(in_place, ElementsAre(false, true, true));
  EXPECT_THAT(x, TensorEq(I64({9, 9, 9, 9})));
  EXPECT_THAT(Ok(executor.Run({x, I64({0})})), ElementsAre(TensorEq(x), TensorEq(I64({0}))));
}

// A reference kernel that counts its bindings.
class CountedBindings : public phi::Kernel {
 public:
  CountedBindings(std::unique_ptr<Kernel> inner, int& count)
      : inner_(std::move(inner)), count_(count) {}

  absl::StatusOr<std::shared_ptr<const phi::BoundKernel>> Bind(
      const phi::BindArgs& args) const override {
    ++count_;
    return inner_->Bind(args);
  }

  static void Register(phi::KernelRegistry& registry, std::string_view op, int& count) {
    const phi::OpDef& def = *ir::StandardOps().Find(op);
    for (phi::KernelDef kernel : ReferenceKernels().KernelsOf(def)) {
      kernel.prepare = [inner = kernel.prepare, &count](const phi::PrepareArgs& args) {
        return std::make_unique<CountedBindings>(Ok(inner(args)), count);
      };
      registry.Add(def, kernel);
    }
  }

 private:
  std::unique_ptr<Kernel> inner_;
  int& count_;
};

TEST(Executor, BindsOnlyTheStepsThatChangeFromRoundToRound) {
  int changing = 0;
  int steady = 0;
  phi::KernelRegistry kernels = ReferenceKernels();
  CountedBindings::Register(kernels, "slice", changing);
  CountedBindings::Register(kernels, "abs", steady);
  const Executor executor(Ok(Lower(ParseWithWeights(R"(
    %x = data(name="x") : i64[4]
    %zero = full(shape=[1], value=0, dtype=i64)
    %four = full(shape=[1], value=4, dtype=i64)
    %go = less_than(%zero, %four)
    %count, %all = while(%go, %zero, %zero) { (%i: i64[1], %list: i64[?])
      %next = scale(%i, 1.0, bias=1)
      %item = slice(%x, %i, %next, axes=[0])
      %size = abs(%item)
      %longer = concat([%list, %size], 0)
      %again = less_than(%next, %four)
      yield(%again, %next, %longer)
    }
    fetch(%all, name="all"))"),
                                   Target::Cpu(kernels))));
  EXPECT_THAT(Ok(executor.Run({I64({-5, 6, -7, 8})}))[0], TensorEq(I64({0, 5, 6, 7, 8})));
  EXPECT_EQ(changing, 4);
  EXPECT_EQ(steady, 1);
}

// Checks the answer of `body`, which makes %joined, and counts the concats that had to copy.
int ConcatsRun(const std::string& body, int64_t rows = 1, int64_t columns = 32) {
  const std::string text = absl::StrCat(R"(
    %x = data(name="x") : f32[?,?]
    %a = abs(%x)
    %b = exp(%x)
    %c = tanh(%x)
    )",
                                        body, R"(
    %scaled = scale(%joined, 3)
    %y = cumsum(%scaled, 1)
    fetch(%y, name="y"))");
  int runs = 0;
  phi::KernelRegistry kernels = ReferenceKernels();
  Observed::Register(
      kernels, phi::ConcatAttrs::Def(), [&](const auto&) { ++runs; }, phi::Backend::kCpu);
  const Tensor x = phi::Random({rows, columns}, 1);
  const std::vector<Tensor> got =
      Ok(Executor(Ok(Lower(ParseWithWeights(text), Target::Cpu(kernels)))).Run({x}));
  const std::vector<Tensor> wanted = Ok(Executor(Compile(text, 0)).Run({x}));
  for (size_t i = 0; i < wanted.size(); ++i) EXPECT_THAT(got[i], TensorEq(wanted[i])) << body;
  return runs;
}

TEST(Executor, WritesThePiecesOfAConcatInPlace) {
  EXPECT_EQ(ConcatsRun("%joined = concat([%c, %a, %b], -1)"), 0);
  EXPECT_EQ(ConcatsRun("%joined = concat([%a, %b], 0)", 3), 0);
  EXPECT_EQ(ConcatsRun("%d = concat([%b, %a], 1)  %e = sin(%d)  %joined = concat([%c, %e], 1)"), 0);
}

TEST(Executor, CopiesThePiecesOfAConcatThatCannotLieInIt) {
  EXPECT_EQ(ConcatsRun("%joined = concat([%a, %b], 1)", 3), 1);
  EXPECT_EQ(ConcatsRun("%joined = concat([%a, %b], 1)", 1, 5), 1);
  for (const char* body : {
           "%joined = concat([%a, %a], 1)",
           "%joined = concat([%a, %x], 1)",
           "%d = concat([%a, %b], 0)  %e = sin(%a)  %joined = add(%d, %e)",
           R"(%joined = concat([%a, %b], 1)  fetch(%joined, name="joined"))",
           R"(%joined = concat([%a, %b], 1)  fetch(%a, name="a"))",
           "%d = tile(%b, [1, 20])  %joined = concat([%a, %d], 1)",
       }) {
    EXPECT_EQ(ConcatsRun(body), 1) << body;
  }
}

TEST(Executor, DoesNotOverwriteAValueThatIsReadLater) {
  const Executor executor(Compile(R"(
    %x = data(name="x") : f32[2]
    %a = abs(%x)
    %view = reshape(%a, [1, 2])
    %b = set_value(%a, [0], [1], [1], axes=[0], shape=[1], values=[7])
    %c = set_value(%b, [1], [2], [1], axes=[0], shape=[1], values=[8])
    %y = add(%view, %c)
    fetch(%y, name="y")
    fetch(%c, name="c"))",
                                  0));
  EXPECT_THAT(Ok(executor.Run({F32({1, 2})})),
              ElementsAre(TensorEq(F32({8, 10}, {{1, 2}})), TensorEq(F32({7, 8}))));
}

TEST(Executor, GivesOutputsThatNobodyElseHolds) {
  const Executor executor(Compile(R"(
    %x = data(name="x") : f32[2]  %w = parameter(name="w") : f32[2]  %s = shape(%x)  %a = abs(%x)
    fetch(%x, name="x") fetch(%w, name="w") fetch(%s, name="s") fetch(%a, name="a") fetch(%a, name="again"))",
                                  0));
  const Tensor x = F32({1, 2});
  for (const Tensor& output : Ok(executor.Run({x}))) EXPECT_TRUE(output.unique());
}

TEST(Executor, NamesWhatIsWrongAndWorksAfterwards) {
  const Executor executor(Compile(
      "%x = data(name=\"x\") : f32[?,2]\n%y = reshape(%x, [4, -1])\nfetch(%y, name=\"y\")", 0));
  EXPECT_EQ(ErrorOf(executor.Run({})), "the model takes 1 inputs, but was given 0");
  EXPECT_EQ(ErrorOf(executor.Run({Tensor()})), "input 'x' has not been given");
  EXPECT_EQ(ErrorOf(executor.Run({I64({1})})), "input 'x' is int64, but the model takes float32");
  EXPECT_EQ(ErrorOf(executor.Run({phi::Iota({2, 3})})),
            "input 'x' has shape [2,3], but the model takes [?,2]");
  EXPECT_THAT(ErrorOf(executor.Run({phi::Iota({3, 2})})), HasSubstr("reshape (line 2): "));
  EXPECT_THAT(Ok(executor.Run({phi::Iota({2, 2})}))[0], TensorEq(phi::Iota({4, 1})));
}

TEST(Executor, ServesManyThreadsAndShapesAtOnce) {
  const Executor executor(Compile(kChain, 0), {.threads = 2, .binding_cache_bytes = 10'000});
  std::vector<Tensor> wanted;
  for (int64_t size = 0; size < 20; ++size)
    wanted.push_back(Ok(executor.Run({phi::Random({size}, 1)}))[0]);
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      for (int i = 0; i < 300; ++i) {
        const int64_t size = (i * (t + 1)) % 20;
        EXPECT_THAT(Ok(executor.Run({phi::Random({size}, 1)}))[0], TensorEq(wanted[size]));
      }
    });
  }
}

}  // namespace
}  // namespace proa::passes
