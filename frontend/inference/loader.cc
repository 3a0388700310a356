#include "proa/frontend/inference/loader.h"

#include <filesystem>
#include <iostream>
#include <new>
#include <system_error>
#include <utility>

#include "absl/base/no_destructor.h"
#include "proa/frontend/formats/model.h"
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

absl::StatusOr<std::unique_ptr<ir::Program>> ReadProgram(const Config& config) {
  phi::OpRegistry ops = ir::StandardOps();
  for (const auto& add : config.extensions().ops) add(ops);
  if (const Config::Buffers* buffers = config.buffers()) {
    return formats::LoadModelFromMemory(buffers->program, buffers->parameters, ops);
  }
  PROA_ASSIGN_OR_RETURN(const formats::ModelFiles files, FindFiles(config));
  return formats::LoadModel(files, ops);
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

passes::CompileOptions OptionsFor(const Config& config) {
  return {.opt_level = config.opt_level(),
          .threads = config.executor_options().threads,
          .extra_passes = config.extensions().passes,
          .rules = &StandardRules()};
}

}  // namespace

const phi::RuleRegistry& StandardRules() {
  static const absl::NoDestructor<phi::RuleRegistry> kRules([] {
    phi::RuleRegistry rules;
    phi::RegisterRules(rules);
    return rules;
  }());
  return *kRules;
}

phi::KernelRegistry StandardKernels() {
  phi::KernelRegistry kernels;
  phi::reference::RegisterKernels(kernels);
  phi::cpu::RegisterKernels(kernels);
  phi::reference::RegisterCompositeKernels(kernels, phi::Backend::kCpu);
  return kernels;
}

absl::StatusOr<std::shared_ptr<const phi::Executor>> Load(const Config& config) try {
  PROA_RETURN_IF_ERROR(CheckSettings(config));
  phi::ExecutorOptions running = config.executor_options();
  if (config.memory_budget() > 0) {
    running.budget = std::make_shared<phi::MemoryBudget>(config.memory_budget());
  }
  const phi::Limits limits(running.budget, running.time_limit);
  passes::CompileOptions options = OptionsFor(config);
  PROA_ASSIGN_OR_RETURN(options.accelerator, OpenDevice(config));
  PROA_ASSIGN_OR_RETURN(std::unique_ptr<ir::Program> program, ReadProgram(config));
  PROA_ASSIGN_OR_RETURN(
      std::shared_ptr<const phi::Plan> plan,
      passes::CompileForInference(std::move(program), KernelsFor(config), options));
  PROA_RETURN_IF_ERROR(phi::Limits::Check());
  if (!config.use_gpu() && config.precision() == PrecisionType::kBfloat16) {
    Warn(config, "bfloat16 was asked for, but the CPU runs this model in float32");
  }
  return std::make_shared<const phi::Executor>(std::move(plan), running);
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("out of memory");
}

absl::StatusOr<std::vector<std::string>> OpsLeftOnCpu(Config config) {
  config.EnableUseGpu();
  PROA_RETURN_IF_ERROR(CheckSettings(config));
  PROA_ASSIGN_OR_RETURN(std::unique_ptr<ir::Program> program, ReadProgram(config));
  return passes::OpsLeftOnCpu(std::move(program), KernelsFor(config), OptionsFor(config));
}

}  // namespace proa::inference
