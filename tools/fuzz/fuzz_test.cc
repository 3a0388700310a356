// Every parser and kernel, on random and damaged input. By default each test is a short pass with a
// fixed seed. The environment makes it a long one:
//
//   PROA_FUZZ_SECONDS  for each test
//   PROA_FUZZ_SEED
//   PROA_FUZZ_MODELS   a folder of more models to damage
//   PROA_FUZZ_KEEP     a folder in which each input is saved before it is tried

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/frontend/formats/model.h"
#include "proa/frontend/formats/testing.h"
#include "proa/frontend/formats/weights/npy.h"
#include "proa/frontend/inference/loader.h"
#include "proa/ir/core/infer.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/register.h"
#include "proa/ir/text/printer.h"
#include "proa/passes/pipeline.h"
#include "proa/phi/core/limits.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/support/store.h"
#include "proa/phi/runtime/executor.h"
#include "proa/phi/testing/taped_emitter.h"
#include "proa/phi/testing/tensors.h"
#include "proa/tools/fuzz/dice.h"
#include "proa/tools/fuzz/mutate.h"
#include "proa/tools/fuzz/random_op.h"
#include "proa/tools/fuzz/samples.h"

namespace proa::fuzz {
namespace {

using phi::Tensor;
using Mutation = void (*)(Dice&, std::string&, std::string_view);
using Outputs = absl::StatusOr<std::vector<Tensor>>;

constexpr size_t kBudgetBytes = 4 << 20;
// Past this, an input has got round the time limit.
constexpr int kHangSeconds = 30;

std::string Setting(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : value;
}

// Two float32 results that are near may round to halves that are a step apart.
testing::Matcher<const Tensor&> Agrees(const Tensor& wanted) {
  const double step = wanted.dtype() == phi::DType::kFloat16    ? 0x1p-10
                      : wanted.dtype() == phi::DType::kBFloat16 ? 0x1p-7
                                                                : 0;
  return phi::TensorNear(wanted, 1e-3 + step);
}

Tensor As(phi::DType dtype, const Tensor& x) {
  const Tensor cast = phi::Ok(Tensor::Allocate(dtype, x.shape()));
  phi::reference::StoreAll(x.view(), cast.view());
  return cast;
}

// Makes each float32 input and parameter a half. Returns whether there was any.
bool Narrow(OpCase& made, phi::DType half) {
  bool any = false;
  const auto narrow = [&](ir::Value value, Tensor& tensor) {
    if (tensor.dtype() != phi::DType::kFloat32) return;
    tensor = As(half, tensor);
    value.set_type(phi::TensorMeta(half, value.meta().dims));
    any = true;
  };
  const std::vector<ir::DataOp> inputs = ir::TopLevel<ir::DataOp>(*made.program);
  for (size_t i = 0; i < inputs.size(); ++i) narrow(inputs[i].out(), made.inputs[i]);
  for (const ir::ParameterOp parameter : ir::TopLevel<ir::ParameterOp>(*made.program))
    narrow(parameter.out(), made.program->parameters().at(parameter.attrs().name));
  return any;
}

class Fuzz : public testing::Test {
 protected:
  ~Fuzz() override { alarm(0); }

  // Calls `round`, which says whether its input ran to the end. So that the test cannot go blind,
  // at least `share` of them must.
  template <typename Round>
  void Repeat(int rounds, double share, Round round) {
    const std::chrono::duration<double> time(std::stod(Setting("PROA_FUZZ_SECONDS", "0")));
    const auto end = std::chrono::steady_clock::now() + time;
    int tried = 0;
    int ran = 0;
    for (; (tried < rounds || std::chrono::steady_clock::now() < end) && !HasFailure(); ++tried) {
      alarm(kHangSeconds);
      ran += round() ? 1 : 0;
    }
    std::cout << tried << " inputs, of which " << ran << " ran to the end\n";
    EXPECT_GT(ran, share * tried);
  }

  void Keep(const char* name, std::string_view bytes) const {
    if (!kept_.empty()) formats::Save(kept_ / name, bytes);
  }

  absl::StatusOr<std::unique_ptr<phi::Executor>> Load(const Sample& sample, int level,
                                                      double seconds) const {
    Keep("model", sample.program);
    Keep("params", sample.parameters);
    const phi::ExecutorOptions options{.threads = 2,
                                       .budget = std::make_shared<phi::MemoryBudget>(kBudgetBytes),
                                       .time_limit = std::chrono::duration<double>(seconds)};
    const phi::Limits limits(options.budget, options.time_limit);
    PROA_ASSIGN_OR_RETURN(auto program,
                          formats::LoadModelFromMemory(sample.program, sample.parameters, ops_));
    PROA_ASSIGN_OR_RETURN(
        auto plan,
        passes::CompileForInference(std::move(program), kernels_,
                                    {.opt_level = level, .threads = 2, .rules = &phi::AllRules()}));
    return std::make_unique<phi::Executor>(std::move(plan), options);
  }

  Outputs RunOnRandomInputs(const Sample& sample) {
    PROA_ASSIGN_OR_RETURN(const auto executor, Load(sample, dice_.From({0, 1, 2, 2}), 0.1));
    const int64_t usual = dice_.From({0, 1, 2, 3, 4, 8});
    std::vector<Tensor> inputs;
    for (const phi::ValueId id : executor->plan().main.arguments) {
      const phi::TensorMeta& meta = executor->plan().values[id].meta;
      phi::Shape shape;
      for (const phi::Dim dim : meta.dims) {
        shape.push_back(dim.is_number() ? dim.number() : dice_.OneIn(4) ? dice_.Below(10) : usual);
      }
      const phi::Limits limits(std::make_shared<phi::MemoryBudget>(kBudgetBytes / 16), {});
      PROA_ASSIGN_OR_RETURN(inputs.emplace_back(), Tensor::Allocate(meta.dtype, shape));
      FillAtRandom(dice_, inputs.back(), Elements::kAny);
    }
    return executor->Run(inputs);
  }

  void Damage(std::vector<Sample> Samples::* form, std::string Sample::* file, Mutation mutate) {
    std::vector<Sample> samples = MakeSamples(dice_, Setting("PROA_FUZZ_MODELS", "")).*form;
    std::erase_if(samples, [&](const Sample& sample) { return (sample.*file).empty(); });
    Repeat(2000, 0.02, [&] {
      Sample sample = dice_.From(samples);
      for (int i = dice_.From({1, 1, 1, 2, 2, 4}); i > 0; --i) {
        mutate(dice_, sample.*file, dice_.From(samples).*file);
      }
      const absl::Status status = RunOnRandomInputs(sample).status();
      EXPECT_TRUE(status.ok() || !status.message().empty());
      EXPECT_FALSE(absl::IsInternal(status)) << status;
      return status.ok();
    });
  }

  Outputs Run(const OpCase& made, int level, double seconds) const {
    PROA_ASSIGN_OR_RETURN(const auto executor, Load(AsText(*made.program), level, seconds));
    for (size_t i = 0; i < made.inputs.size() && !kept_.empty(); ++i) {
      Keep(("input" + std::to_string(i)).c_str(), testing::PrintToString(made.inputs[i]));
    }
    return executor->Run(made.inputs);
  }

  // Returns whether the op ran.
  bool CompareLevels(const OpCase& made) const {
    const Outputs plain = Run(made, 0, 0);
    const Outputs tuned = Run(made, 2, 0);
    if (!plain.ok() || absl::IsResourceExhausted(tuned.status())) return false;
    SCOPED_TRACE(ir::Print(*made.program) + testing::PrintToString(made.inputs));
    EXPECT_EQ(phi::ErrorOf(tuned), "no error");
    for (size_t i = 0; tuned.ok() && i < plain->size(); ++i) {
      EXPECT_THAT((*tuned)[i], Agrees((*plain)[i]));
    }
    return true;
  }

  OpCase AnyOp(bool wild, bool (*takes)(const phi::OpDef&)) {
    while (true) {
      const phi::OpDef& def = *dice_.From(ops_.ops());
      if (def.has(phi::Trait::kStructural) || !takes(def)) continue;
      if (OpCase made = RandomOp(dice_, def, wild); made.program != nullptr) return made;
    }
  }

  Dice dice_{std::stoull(Setting("PROA_FUZZ_SEED", "1"))};
  const std::filesystem::path kept_ = Setting("PROA_FUZZ_KEEP", "");
  const phi::OpRegistry ops_ = ir::StandardOps();
  const phi::KernelRegistry kernels_ = inference::StandardKernels();
};

TEST_F(Fuzz, Json) { Damage(&Samples::json, &Sample::program, MutateText); }
TEST_F(Fuzz, Legacy) { Damage(&Samples::legacy, &Sample::program, MutateProtobuf); }
TEST_F(Fuzz, Text) { Damage(&Samples::text, &Sample::program, MutateText); }
TEST_F(Fuzz, Parameters) { Damage(&Samples::text, &Sample::parameters, MutateBytes); }

TEST_F(Fuzz, Npy) {
  const std::filesystem::path path = (kept_.empty() ? formats::TestFolder() : kept_) / "input.npy";
  std::vector<std::string> samples;
  for (int dtype = 0; dtype < static_cast<int>(phi::DType::kUndefined); ++dtype) {
    for (const phi::Shape& shape : {phi::Shape{}, {5}, {2, 0}, {2, 3, 2}}) {
      phi::Ok(formats::WriteNpy(path, phi::Iota(shape, static_cast<phi::DType>(dtype))));
      std::string& sample = samples.emplace_back(ReadFile(path));
      if (dice_.OneIn(2)) sample.replace(sample.find("False"), 5, "True ");
      if (const size_t at = sample.find("'<"); at < sample.size() && dice_.OneIn(2))
        sample[at + 1] = '>';
    }
  }
  Repeat(2000, 0.02, [&] {
    std::string bytes = dice_.From(samples);
    for (int i = dice_.From({1, 1, 2, 3}); i > 0; --i) {
      const size_t size = bytes.size();
      MutateText(dice_, bytes, dice_.From(samples));
      // The header's length, so that a longer number does not always spoil it.
      if (bytes.size() > 8 && !dice_.OneIn(4))
        bytes[8] = static_cast<char>(bytes[8] + bytes.size() - size);
    }
    const absl::StatusOr<Tensor> read = formats::ReadNpy(formats::Save(path, bytes));
    if (!read.ok()) return false;
    EXPECT_LT(read->bytes(), bytes.size());
    const std::string text = absl::StrCat("%x = data(name=\"x\") : ", ShortName(read->dtype()),
                                          "[*]\n%y = cast(%x, dtype=f32)\nfetch(%y, name=\"y\")");
    return phi::Ok(Load({text}, 2, 0))->Run({*read}).ok();
  });
}

TEST_F(Fuzz, OpsTakeExtremes) {
  Repeat(3000, 0.3, [&] {
    const OpCase made = AnyOp(/*wild=*/true, [](const phi::OpDef&) { return true; });
    return Run(made, dice_.From({0, 2}), 0.1).ok();
  });
}

TEST_F(Fuzz, OpsAgreeAtBothLevels) {
  Repeat(3000, 0.3, [&] {
    return CompareLevels(
        AnyOp(/*wild=*/false, [](const phi::OpDef& def) { return !def.has(phi::Trait::kEffect); }));
  });
}

TEST_F(Fuzz, ProductsOfLevelsAgreeAtBothLevels) {
  Repeat(1000, 0.05, [&] {
    const OpCase made = AnyOp(/*wild=*/false, TakesNarrowFactors);
    return CompareLevels(made) && made.inputs[0].dtype() == phi::DType::kUint8;
  });
}

// The elements are ones that the halves hold exactly.
TEST_F(Fuzz, OpsOnHalvesGiveTheRoundedFloat32Result) {
  Repeat(3000, 0.3, [&] {
    OpCase made = AnyOp(/*wild=*/false, [](const phi::OpDef& def) {
      // By definition, nextafter takes a step of its own dtype.
      return !def.has(phi::Trait::kEffect) && def.name != "nextafter";
    });
    const Outputs wide = Run(made, 0, 0);
    if (!wide.ok() || !Narrow(made, dice_.From({phi::DType::kFloat16, phi::DType::kBFloat16})))
      return false;
    // Some operands must be float32, such as an optimizer's state; and the two halves do not mix.
    if (const absl::Status typed = InferTypes(made.program->body()); !typed.ok()) {
      EXPECT_THAT(typed.message(),
                  testing::ContainsRegex("float32|float16, but must be b?float16"));
      return false;
    }
    SCOPED_TRACE(ir::Print(*made.program) + testing::PrintToString(made.inputs));
    const Outputs narrow = Run(made, 0, 0);
    if (absl::IsResourceExhausted(narrow.status())) return false;
    EXPECT_EQ(phi::ErrorOf(narrow), "no error");
    for (size_t i = 0; narrow.ok() && i < wide->size(); ++i) {
      EXPECT_THAT((*narrow)[i], phi::TensorEq(As((*narrow)[i].dtype(), (*wide)[i])));
    }
    return true;
  });
}

// A decomposition is written out once, for symbols, so it must hold for every size that they stand
// for, and refuse those that the op does.
TEST_F(Fuzz, CompositesAgreeWhetherOrNotTheirSizesAreKnown) {
  Repeat(1500, 0.3, [&] {
    OpCase made = AnyOp(/*wild=*/false, [](const phi::OpDef& def) {
      return def.has(phi::Trait::kComposite) && !def.has(phi::Trait::kEffect);
    });
    const std::vector<ir::DataOp> inputs = ir::TopLevel<ir::DataOp>(*made.program);
    for (size_t i = 0; i < inputs.size(); ++i) {
      phi::Shape shape(made.inputs[i].shape().begin(), made.inputs[i].shape().end());
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (!inputs[i].out().meta().dims[axis].is_number() && dice_.OneIn(3))
          shape[axis] = dice_.From({1, 1, 2, 3, 4});
      }
      made.inputs[i] = phi::Ok(Tensor::Allocate(made.inputs[i].dtype(), shape));
      FillAtRandom(dice_, made.inputs[i], Elements::kFinite);
    }
    SCOPED_TRACE(ir::Print(*made.program) + testing::PrintToString(made.inputs));
    const Outputs unknown = Run(made, 0, 0);
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i].out().set_type(made.inputs[i].meta());
    const Outputs known = InferTypes(made.program->body()).ok() ? Run(made, 0, 0) : Outputs();
    if (absl::IsResourceExhausted(unknown.status()) || absl::IsResourceExhausted(known.status()))
      return false;
    // A tensor that is known to be empty may need no kernel for its dtype.
    if (absl::StrContains(unknown.status().message(), "there is no kernel")) return false;
    EXPECT_EQ(unknown.ok(), known.ok()) << unknown.status() << "\n" << known.status();
    if (!unknown.ok() || !known.ok()) return false;
    for (size_t i = 0; i < known->size(); ++i) {
      EXPECT_THAT((*unknown)[i], Agrees((*known)[i]));
    }
    return true;
  });
}

}  // namespace
}  // namespace proa::fuzz
