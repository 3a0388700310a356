#include "proa/phi/runtime/executor.h"

#include <algorithm>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "proa/phi/core/limits.h"
#include "proa/phi/core/status.h"
#include "proa/phi/runtime/binding_cache.h"
#include "proa/phi/runtime/interpreter.h"
#include "proa/phi/runtime/schedule.h"
#include "proa/phi/runtime/surplus.h"
#include "proa/phi/runtime/tensor_cache.h"

namespace proa::phi {
namespace {

absl::Status CheckInputs(const Plan& plan, absl::Span<const Tensor> inputs) {
  if (inputs.size() != plan.input_names.size()) {
    return Invalid("the model takes ", plan.input_names.size(), " inputs, but was given ",
                   inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorMeta& wanted = plan.values[plan.main.arguments[i]].meta;
    const std::string& name = plan.input_names[i];
    if (!inputs[i].defined()) return Invalid("input '", name, "' has not been given");
    if (inputs[i].dtype() != wanted.dtype) {
      return Invalid("input '", name, "' is ", inputs[i].dtype(), ", but the model takes ",
                     wanted.dtype);
    }
    if (!Compatible(inputs[i].meta(), wanted)) {
      return Invalid("input '", name, "' has shape ", ToString(inputs[i].shape()),
                     ", but the model takes ", wanted.ShapeString());
    }
  }
  return absl::OkStatus();
}

size_t ArenaBytes(const Workspace& workspace) {
  size_t bytes = 0;
  for (const std::shared_ptr<Storage>& arena : workspace.arenas)
    bytes += arena == nullptr ? 0 : arena->bytes();
  return bytes;
}

}  // namespace

struct Executor::Shared {
  Shared(std::shared_ptr<const Plan> given, const ExecutorOptions& options)
      : plan(std::move(given)),
        schedule(MakeSchedule(*plan)),
        threads(options.threads),
        tensor_cache(std::make_shared<TensorCache>(options.tensor_cache_bytes)),
        allocator(options.allocator != nullptr ? options.allocator : tensor_cache),
        arena_source(options.allocator),
        stream(options.stream),
        budget(options.budget),
        time_limit(options.time_limit),
        bindings(options.binding_cache_bytes) {}

  Workspace TakeWorkspace() {
    const std::scoped_lock lock(mutex);
    if (idle.empty()) {
      return {.arena_source = arena_source != nullptr ? arena_source : HostAllocator::Default(),
              .tensors = std::vector<Tensor>(plan->values.size())};
    }
    Workspace workspace = std::move(idle.back());
    idle.pop_back();
    return workspace;
  }

  absl::Status RunIn(Workspace& workspace, std::vector<Tensor>& values,
                     std::vector<KernelCall>* profile) {
    const Stream::Scope scope(workspace.stream.get());
    const auto copy = [&](const Tensor& tensor, DeviceKind kind) -> absl::StatusOr<Tensor> {
      if (workspace.stream != nullptr) return workspace.stream->CopyTo(kind, tensor, allocator);
      if (tensor.device().kind != kind)
        return Invalid("an input is on a GPU, but the model is not");
      return Tensor::CopyOf(tensor.view(), allocator);
    };
    for (size_t i = 0; i < values.size(); ++i) {
      const DeviceKind kind = plan->values[plan->main.arguments[i]].device;
      if (values[i].device() ==
          (kind == DeviceKind::kCpu ? Device::kCpu : workspace.stream->device()))
        continue;
      PROA_ASSIGN_OR_RETURN(values[i], copy(values[i], kind));
    }
    Team team(threads);
    PROA_RETURN_IF_ERROR(
        Interpreter(*plan, bindings, allocator, workspace, team, profile).Run(schedule, values));
    for (Tensor& output : values) {
      if (output.unique()) continue;
      PROA_ASSIGN_OR_RETURN(output, copy(output, output.device().kind));
    }
    return workspace.stream == stream ? absl::OkStatus() : workspace.stream->Synchronize();
  }

  absl::StatusOr<std::vector<Tensor>> Run(std::vector<Tensor> values,
                                          std::vector<KernelCall>* profile) {
    // A run that fails takes its workspace with it, along with whatever it had half made.
    Workspace workspace = TakeWorkspace();
    if (workspace.stream == nullptr) workspace.stream = stream;
    if (workspace.stream == nullptr && plan->accelerator != nullptr) {
      PROA_ASSIGN_OR_RETURN(workspace.stream, plan->accelerator->NewStream());
    }
    workspace.needed = {};
    PROA_RETURN_IF_ERROR(RunIn(workspace, values, profile));
    if (arena_source != nullptr) workspace.arenas = {};
    const size_t needed = workspace.needed[0] + workspace.needed[1];
    const std::scoped_lock lock(mutex);
    idle.push_back(std::move(workspace));
    if (arena_source == nullptr) DropSurplus(needed);
    return values;
  }

  // Under the mutex. It looks at every idle workspace, since one that a burst of concurrent runs
  // left behind may never be taken again.
  void DropSurplus(size_t needed) {
    size_t largest = 0;
    for (const Workspace& workspace : idle) largest = std::max(largest, ArenaBytes(workspace));
    if (const std::optional<size_t> bound = surplus.AfterRun(largest, needed)) {
      std::vector<Workspace> all = std::exchange(idle, {});
      for (Workspace& workspace : all) {
        if (ArenaBytes(workspace) <= *bound) idle.push_back(std::move(workspace));
      }
    }
    tensor_cache->AfterRun();
  }

  const std::shared_ptr<const Plan> plan;
  const Schedule schedule;
  const int threads;
  const std::shared_ptr<TensorCache> tensor_cache;
  const std::shared_ptr<Allocator> allocator;     // The same, unless one was given.
  const std::shared_ptr<Allocator> arena_source;  // Null unless one was given.
  const std::shared_ptr<Stream> stream;           // Likewise.
  const std::shared_ptr<MemoryBudget> budget;
  const std::chrono::duration<double> time_limit;
  BindingCache bindings;
  std::mutex mutex;
  std::vector<Workspace> idle;
  Surplus surplus;
};

Executor::Executor(std::shared_ptr<const Plan> plan, const ExecutorOptions& options)
    : shared_(std::make_unique<Shared>(std::move(plan), options)) {}

Executor::~Executor() = default;

const Plan& Executor::plan() const { return *shared_->plan; }

absl::StatusOr<std::vector<Tensor>> Executor::Run(absl::Span<const Tensor> inputs,
                                                  std::vector<KernelCall>* profile,
                                                  const std::atomic<uint64_t>* cancels) const {
  PROA_RETURN_IF_ERROR(CheckInputs(plan(), inputs));
  const Limits limits(shared_->budget, shared_->time_limit, cancels);
  try {
    auto outputs = shared_->Run({inputs.begin(), inputs.end()}, profile);
    if (!absl::IsResourceExhausted(outputs.status()) || stats().arena_bytes == 0) return outputs;
    // The arenas that other runs have left may be what is in the way.
    ReleaseMemory();
    if (profile != nullptr) profile->clear();
    return shared_->Run({inputs.begin(), inputs.end()}, profile);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

absl::StatusOr<std::vector<Tensor>> Executor::Consume(std::vector<Tensor> inputs) const {
  PROA_RETURN_IF_ERROR(CheckInputs(plan(), inputs));
  const Limits limits(shared_->budget, shared_->time_limit);
  try {
    return shared_->Run(std::move(inputs), nullptr);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

std::shared_ptr<Allocator> Executor::allocator() const { return shared_->allocator; }

void Executor::ReleaseMemory() const {
  const std::scoped_lock lock(shared_->mutex);
  shared_->idle.clear();
  shared_->tensor_cache->Trim();
}

void Executor::CountRunElsewhere() const {
  const std::scoped_lock lock(shared_->mutex);
  shared_->DropSurplus(0);
}

ExecutorStats Executor::stats() const {
  ExecutorStats stats{shared_->bindings.insertions(), shared_->bindings.bytes()};
  const std::scoped_lock lock(shared_->mutex);
  for (const Workspace& workspace : shared_->idle) stats.arena_bytes += ArenaBytes(workspace);
  return stats;
}

}  // namespace proa::phi
