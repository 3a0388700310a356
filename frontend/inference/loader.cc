#include "proa/frontend/inference/loader.h"

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <new>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "proa/frontend/formats/io/held_files.h"
#include "proa/frontend/formats/model.h"
#include "proa/frontend/inference/ir_files.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/register.h"
#include "proa/passes/pipeline.h"
#include "proa/phi/core/limits.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/kernels.h"
#include "proa/phi/kernels/cuda/kernels.h"
#include "proa/phi/kernels/cuda/open.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/register_rules.h"

namespace proa::inference {
namespace {

absl::Status CheckSettings(const Config& config) {
  if (!config.missing_backend().empty()) {
    return Unsupported("proa has no ", config.missing_backend(),
                       " back end: leave that setting out, and the model runs on proa's own "
                       "kernels for the CPU or the GPU");
  }
  if (config.opt_level() < 0 || config.opt_level() > passes::kMaxOptLevel) {
    return Invalid("the opt level must be from 0 to ", passes::kMaxOptLevel, ", but is ",
                   config.opt_level());
  }
  if (const int threads = config.executor_options().threads;
      threads < 1 || threads > phi::kMaxThreads) {
    return Invalid("the thread count must be from 1 to ", phi::kMaxThreads, ", but is ", threads);
  }
  if (const double seconds = config.executor_options().time_limit.count(); !(seconds >= 0)) {
    return Invalid("the time limit must not be negative, but is ", seconds);
  }
  return absl::OkStatus();
}

absl::StatusOr<formats::ModelFiles> FindFiles(const Config& config) {
  if (config.prog_file().empty()) return Invalid("the config names no model");
  if (config.params_file().empty()) return formats::FindModel(config.prog_file());
  if (std::error_code error; std::filesystem::is_directory(config.prog_file(), error)) {
    return formats::FindModel(config.prog_file() / config.params_file());
  }
  return formats::ModelFiles{config.prog_file(), config.params_file()};
}

void Warn(const Config& config, std::string_view message) {
  if (config.warning_handler()) {
    config.warning_handler()(message);
  } else {
    std::cerr << "proa: warning: " << message << "\n";
  }
}

absl::StatusOr<std::shared_ptr<const phi::Accelerator>> OpenDevice(const Config& config) {
  using phi::cuda::Precision;
  if (!config.use_gpu()) return nullptr;
  if (config.precision() == PrecisionType::kInt8) return Unsupported("the GPU has no int8 kernels");
  Precision precision = Precision::kTf32;
  if (config.precision() == PrecisionType::kFloat32) precision = Precision::kFloat32;
  if (config.precision() == PrecisionType::kBfloat16) precision = Precision::kBfloat16;
  return phi::cuda::OpenGpu(config.gpu_device_id(), precision);
}

phi::KernelRegistry KernelsFor(const Config& config) {
  phi::KernelRegistry kernels = StandardKernels();
  if (config.use_gpu()) phi::cuda::RegisterKernels(kernels);
  for (const auto& add : config.extensions().kernels) add(kernels);
  return kernels;
}

// Why a model runs in float32 although bfloat16 was asked for; empty if it does not.
std::string_view WhyNoBfloat16(const Config& config) {
  if (config.use_gpu() || config.precision() != PrecisionType::kBfloat16) return {};
  if (config.opt_level() < passes::kMaxOptLevel) return "it needs opt level 2";
  const char* emulate = std::getenv("PROA_EMULATE_BFLOAT16");  // NOLINT(concurrency-mt-unsafe)
  const bool emulates = emulate != nullptr && std::string_view(emulate) == "1";
  return emulates || phi::cpu::HasBfloat16() ? "" : "this CPU has no instructions for it";
}

passes::CompileOptions OptionsFor(const Config& config) {
  return {
      .opt_level = config.opt_level(),
      .threads = config.executor_options().threads,
      .extra_passes = config.extensions().passes,
      .choose_passes =
          [builder = *config.pass_builder()](auto standard, const passes::Target& target) {
            return builder.Choose(std::move(standard), target);
          },
      .rules = &StandardRules(),
      .precision = config.precision() == PrecisionType::kBfloat16 && WhyNoBfloat16(config).empty()
                       ? phi::DType::kBFloat16
                       : phi::DType::kUndefined};
}

// Only the first compilation writes files, and not one for other input sizes.
passes::CompileOptions WritingIr(passes::CompileOptions options, const Config& config) {
  options.choose_passes = [&config](auto standard, const passes::Target& target) {
    return WithIrFiles(config.pass_builder()->Choose(std::move(standard), target), config);
  };
  return options;
}

// So that a program can be compiled without their values.
absl::Status TurnParametersIntoInputs(ir::Program& program) {
  ir::Builder builder(program.body());
  for (const ir::ParameterOp parameter : ir::TopLevel<ir::ParameterOp>(program)) {
    builder.InsertBefore(parameter.operation());
    const std::string name = absl::StrCat(parameter.attrs().name, "@parameter");
    PROA_ASSIGN_OR_RETURN(const ir::DataOp input,
                          ir::DataOp::Build(builder, name, parameter.out().meta()));
    parameter.out().ReplaceAllUsesWith(input.out());
    parameter.operation()->Erase();
  }
  return absl::OkStatus();
}

// Has the parameters that a plan holds unpacked, such as an embedding table, use that plan's
// memory.
void ShareParameters(const phi::Plan& plan, ir::Program& program) {
  absl::flat_hash_map<size_t, std::vector<const phi::Tensor*>> by_size;
  for (const phi::PlanValue& value : plan.values) {
    if (value.constant.defined() && value.device == phi::DeviceKind::kCpu) {
      by_size[value.constant.bytes()].push_back(&value.constant);
    }
  }
  for (auto& [name, parameter] : program.parameters()) {
    for (const phi::Tensor* constant : by_size[parameter.bytes()]) {
      if (*constant != parameter) continue;
      parameter = *constant;
      break;
    }
  }
}

// A model as it was saved, which can be read any number of times. A plan keeps its weights only in
// packed form, so they come from the files again and are not kept in memory as well.
class SavedModel {
 public:
  explicit SavedModel(Config config) : config_(std::move(config)) {}

  const Config& config() const { return config_; }

  absl::StatusOr<std::unique_ptr<ir::Program>> Read(formats::LoadOptions options = {}) {
    options.force_is_test = true;
    phi::OpRegistry ops = ir::StandardOps();
    for (const auto& add : config_.extensions().ops) add(ops);
    if (const Config::Buffers* buffers = config_.buffers()) {
      return formats::LoadModelFromMemory(buffers->program, buffers->parameters, ops, options);
    }
    if (files_.program.empty()) {
      PROA_ASSIGN_OR_RETURN(files_, FindFiles(config_));
    }
    options.held = &held_;
    absl::StatusOr<std::unique_ptr<ir::Program>> program = formats::LoadModel(files_, ops, options);
    PROA_RETURN_IF_ERROR(held_.CheckUnchanged());
    return program;
  }

 private:
  Config config_;
  formats::ModelFiles files_;
  formats::HeldFiles held_;
};

CompiledModel::Source SourceOf(const std::shared_ptr<SavedModel>& saved,
                               const passes::CompileOptions& options) {
  using InputDims = absl::Span<const phi::Dims>;
  const auto check = [saved](InputDims dims) {
    return saved->Read({.input_dims = dims, .check_only = true}).status();
  };
  const auto compile =
      [saved, options](InputDims dims,
                       const phi::Plan& first) -> absl::StatusOr<std::shared_ptr<const phi::Plan>> {
    PROA_ASSIGN_OR_RETURN(std::unique_ptr<ir::Program> program, saved->Read({.input_dims = dims}));
    ShareParameters(first, *program);
    return passes::CompileForInference(std::move(program), KernelsFor(saved->config()), options);
  };
  return {check, compile};
}

}  // namespace

const phi::RuleRegistry& StandardRules() {
  static const absl::NoDestructor<phi::RuleRegistry> kRules([] {
    phi::RuleRegistry rules;
    phi::RegisterDecompositions(rules);
    return rules;
  }());
  return *kRules;
}

phi::KernelRegistry StandardKernels() {
  phi::KernelRegistry kernels;
  phi::reference::RegisterKernels(kernels);
  phi::cpu::RegisterKernels(kernels);
  return kernels;
}

absl::StatusOr<std::shared_ptr<const CompiledModel>> Load(const Config& config) try {
  PROA_RETURN_IF_ERROR(CheckSettings(config));
  phi::ExecutorOptions running = config.executor_options();
  if (config.memory_budget() > 0) {
    running.budget = std::make_shared<phi::MemoryBudget>(config.memory_budget());
  }
  const phi::Limits limits(running.budget, running.time_limit);
  passes::CompileOptions options = OptionsFor(config);
  PROA_ASSIGN_OR_RETURN(options.accelerator, OpenDevice(config));
  const auto saved = std::make_shared<SavedModel>(config);
  PROA_ASSIGN_OR_RETURN(std::unique_ptr<ir::Program> program, saved->Read());
  PROA_ASSIGN_OR_RETURN(std::shared_ptr<const phi::Plan> plan,
                        passes::CompileForInference(std::move(program), KernelsFor(config),
                                                    WritingIr(options, config)));
  PROA_RETURN_IF_ERROR(phi::Limits::Check());
  for (const std::string& name : config.pass_builder()->UnknownPasses()) {
    Warn(config, absl::StrCat("proa has no pass named '", name, "', so it was left out"));
  }
  if (config.precision() != config.asked_precision()) {
    Warn(config, "mixed precision is off for some ops, so the whole model runs without it");
  }
  if (const std::string_view why = WhyNoBfloat16(config); !why.empty()) {
    Warn(config,
         absl::StrCat("bfloat16 was asked for, but ", why, ", so the model runs in float32"));
  }
  return std::make_shared<const CompiledModel>(std::move(plan), running, SourceOf(saved, options));
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("out of memory");
}

absl::Status CheckCanRun(const Config& config) try {
  PROA_RETURN_IF_ERROR(CheckSettings(config));
  PROA_ASSIGN_OR_RETURN(std::unique_ptr<ir::Program> program,
                        SavedModel(config).Read({.check_only = true}));
  PROA_RETURN_IF_ERROR(TurnParametersIntoInputs(*program));
  return passes::CompileForInference(std::move(program), KernelsFor(config), OptionsFor(config))
      .status();
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("out of memory");
}

absl::StatusOr<std::vector<std::string>> OpsLeftOnCpu(Config config) {
  config.EnableUseGpu();
  PROA_RETURN_IF_ERROR(CheckSettings(config));
  PROA_ASSIGN_OR_RETURN(std::unique_ptr<ir::Program> program, SavedModel(config).Read());
  return passes::OpsLeftOnCpu(std::move(program), KernelsFor(config), OptionsFor(config));
}

}  // namespace proa::inference
