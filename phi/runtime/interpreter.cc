#include "proa/phi/runtime/interpreter.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "proa/phi/core/limits.h"
#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

using Kind = Buffer::Kind;
using Clock = std::chrono::steady_clock;

absl::StatusOr<bool> Truth(const Tensor& condition, std::string_view op,
                           std::string_view location) {
  if (condition.numel() == 1) return *condition.data<bool>();
  return Invalid(op, " (", location, "): its condition must be one bool, but has shape ",
                 ToString(condition.shape()));
}

KernelCall Profiled(const Step& step, std::string_view implementation,
                    absl::Span<const TensorView> operands, Clock::time_point start) {
  const auto duration = Clock::now() - start;
  KernelCall call{&step,
                  std::string(implementation.empty() ? step.kernel_name : implementation),
                  {},
                  {},
                  start,
                  duration,
                  step.op.name()};
  for (size_t i = 0; i < operands.size(); ++i) {
    (i < step.inputs.size() ? call.inputs : call.outputs).push_back(operands[i].meta());
  }
  return call;
}

}  // namespace

absl::Status Interpreter::Run(const Schedule& schedule, std::vector<Tensor>& values) {
  Set(schedule.routine->arguments, values);
  for (const ScheduledInstruction& scheduled : schedule.instructions) {
    const auto& action = scheduled.instruction->action;
    if (const auto* segment = std::get_if<Segment>(&action)) {
      PROA_RETURN_IF_ERROR(RunSegment(*segment, scheduled.buffers));
    } else if (const auto* branch = std::get_if<Branch>(&action)) {
      PROA_RETURN_IF_ERROR(RunBranch(*branch, scheduled));
    } else {
      PROA_RETURN_IF_ERROR(RunLoop(std::get<Loop>(action), scheduled));
    }
    Release(scheduled.released);
  }
  for (const ValueId id : schedule.routine->results) values.push_back(Get(id));
  Release(schedule.released);
  return absl::OkStatus();
}

absl::Status Interpreter::RunBranch(const Branch& branch, const ScheduledInstruction& scheduled) {
  PROA_ASSIGN_OR_RETURN(const bool taken, Truth(Get(branch.condition), "if", branch.location));
  std::vector<Tensor> values;
  PROA_RETURN_IF_ERROR(Run(scheduled.regions[taken ? 0 : 1], values));
  Set(branch.results, values);
  return absl::OkStatus();
}

absl::Status Interpreter::RunLoop(const Loop& loop, const ScheduledInstruction& scheduled) {
  std::vector<Tensor> values;
  values.reserve(loop.initial.size());
  for (const ValueId id : loop.initial) values.push_back(Get(id));
  Release(scheduled.consumed);
  while (true) {
    PROA_ASSIGN_OR_RETURN(const bool again, Truth(values[0], "while", loop.location));
    values.erase(values.begin());
    if (!again) break;
    interrupts_.Poll();
    PROA_RETURN_IF_ERROR(Limits::Check());
    PROA_RETURN_IF_ERROR(Run(scheduled.regions[0], values));
  }
  Set(loop.results, values);
  return absl::OkStatus();
}

absl::Status Interpreter::RunDataDependent(const Step& step, const SegmentBuffers& buffers) {
  interrupts_.Poll();
  std::vector<TensorView>& views = workspace_.views;
  views.clear();
  for (const ValueId id : step.inputs) views.push_back(Get(id).view());
  observer_.Show(Observer::Side::kInput, plan_, step, views);
  const Clock::time_point start = Clock::now();
  absl::StatusOr<std::vector<Tensor>> outputs = RunStep(plan_, step, views, team_);
  if (!outputs.ok()) return Blame(plan_, step, outputs.status());
  for (const Tensor& output : *outputs) views.push_back(output.view());
  if (profile_ != nullptr) profile_->push_back(Profiled(step, {}, views, start));
  observer_.Show(Observer::Side::kOutput, plan_, step, views);
  for (const int local : buffers.exports) {
    const ValueId id = buffers.locals[local].id;
    workspace_.tensors[id] = (*outputs)[std::ranges::find(step.outputs, id) - step.outputs.begin()];
  }
  return absl::OkStatus();
}

absl::Status Interpreter::RunSegment(const Segment& segment, const SegmentBuffers& buffers) {
  if (segment.steps[0].op.def().has(Trait::kDataDependent))
    return RunDataDependent(segment.steps[0], buffers);
  PROA_ASSIGN_OR_RETURN(const std::shared_ptr<const Binding> binding,
                        FindBinding(segment, buffers));
  PROA_RETURN_IF_ERROR(PlaceBuffers(buffers, *binding));
  PROA_RETURN_IF_ERROR(CallAll(buffers, binding));
  for (const int local : buffers.exports) {
    const auto [id, buffer] = buffers.locals[local];
    const TensorView& view = binding->views[local];
    workspace_.tensors[id] = Tensor(view.dtype, binding->shapes[local],
                                    StorageOf(buffer, buffers, *binding), view.layout);
  }
  workspace_.heap.clear();
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Binding>> Interpreter::FindBinding(
    const Segment& segment, const SegmentBuffers& buffers) {
  std::string& key = workspace_.key;
  const auto append = [&key]<typename T>(const T* data, size_t count) {
    key.append(reinterpret_cast<const char*>(data), count * sizeof(T));
  };
  const auto identity = reinterpret_cast<uintptr_t>(&segment);
  key.clear();
  append(&identity, 1);
  for (const int local : buffers.inputs) {
    const absl::Span<const int64_t> shape = Get(buffers.locals[local].id).shape();
    key.push_back(static_cast<char>(shape.size()));
    append(shape.data(), shape.size());
  }
  for (const int local : buffers.deciding_inputs) {
    const Tensor& tensor = Get(buffers.locals[local].id);
    append(tensor.raw(), tensor.bytes());
  }
  if (auto found = bindings_.Find(key)) return found;
  // In a loop most steps are as they were in the round before, even while a cache grows.
  std::shared_ptr<const Binding>& last = last_bound_[&segment];
  PROA_ASSIGN_OR_RETURN(last, Bind(plan_, segment, buffers, workspace_.tensors, last.get(), team_));
  bindings_.Insert(key, last);
  return last;
}

absl::Status Interpreter::PlaceBuffers(const SegmentBuffers& buffers, const Binding& binding) {
  for (const DeviceKind device : {DeviceKind::kCpu, DeviceKind::kGpu}) {
    std::shared_ptr<Storage>& arena = workspace_.arenas[static_cast<int>(device)];
    const size_t bytes = binding.arena_bytes[static_cast<int>(device)];
    size_t& needed = workspace_.needed[static_cast<int>(device)];
    needed = std::max(needed, bytes);
    if (arena != nullptr ? bytes <= arena->bytes()
                         : device == DeviceKind::kGpu && workspace_.stream == nullptr)
      continue;
    arena.reset();
    PROA_ASSIGN_OR_RETURN(
        arena, Storage::Allocate(device == DeviceKind::kCpu ? workspace_.arena_source
                                                            : workspace_.stream->allocator(),
                                 bytes));
  }
  workspace_.addresses.resize(buffers.buffers.size());
  workspace_.heap.resize(buffers.buffers.size());
  for (int i = 0; i < std::ssize(buffers.buffers); ++i) {
    const Buffer& buffer = buffers.buffers[i];
    const DeviceKind device = plan_.values[buffers.locals[buffer.local].id].device;
    if (buffer.kind == Kind::kArena) {
      workspace_.addresses[i] = ArenaOn(device) + binding.offsets[i];
      continue;
    }
    if (buffer.donor >= 0 && Get(buffer.donor).unique()) {
      workspace_.heap[i] = Get(buffer.donor).storage();
    } else if (buffer.kind == Kind::kHeap) {
      PROA_ASSIGN_OR_RETURN(
          workspace_.heap[i],
          Storage::Allocate(
              device == DeviceKind::kCpu ? allocator_ : workspace_.stream->allocator(),
              binding.views[buffer.local].bytes()));
    }
    const std::shared_ptr<Storage>& storage = StorageOf(i, buffers, binding);
    workspace_.addresses[i] = storage == nullptr ? nullptr : storage->data();
  }
  return absl::OkStatus();
}

absl::Status Interpreter::CallAll(const SegmentBuffers& buffers,
                                  const std::shared_ptr<const Binding>& binding) {
  for (absl::Span<const Binding::Call> left = binding->calls; !left.empty();) {
    const int count = profile_ == nullptr ? std::max(left[0].recordable, 1) : 1;
    const auto queue = [&] {
      absl::Status status;
      for (int i = 0; i < count && status.ok(); ++i) status = Call(left[i], buffers, *binding);
      return status;
    };
    interrupts_.Poll();
    PROA_RETURN_IF_ERROR(Limits::Check());
    if (count == 1) {
      PROA_RETURN_IF_ERROR(queue());
    } else {
      std::vector<std::byte*>& addresses = workspace_.gpu_addresses;
      addresses = {ArenaOn(DeviceKind::kGpu)};
      for (size_t i = 0; i < buffers.buffers.size(); ++i) {
        const Buffer& buffer = buffers.buffers[i];
        if ((buffer.kind == Kind::kInput || buffer.kind == Kind::kHeap) &&
            plan_.values[buffers.locals[buffer.local].id].device == DeviceKind::kGpu) {
          addresses.push_back(workspace_.addresses[i]);
        }
      }
      PROA_RETURN_IF_ERROR(workspace_.replays.Run(binding, left[0], addresses, queue));
    }
    left.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status Interpreter::Call(const Binding::Call& call, const SegmentBuffers& buffers,
                               const Binding& binding) {
  const Step& step = *call.step;
  std::vector<TensorView>& views = workspace_.views;
  views.clear();
  for (const int local : call.operands) {
    views.emplace_back(binding.views[local]).data =
        workspace_.addresses[buffers.locals[local].buffer];
  }
  observer_.Show(Observer::Side::kInput, plan_, step, views);
  const Clock::time_point start = profile_ == nullptr ? Clock::time_point() : Clock::now();
  absl::Status status = call.kernel->Run({{{step.input_arity, views.data()},
                                           {step.output_arity, views.data() + step.inputs.size()},
                                           team_},
                                          ArenaOn(DeviceOf(step.backend)) + call.scratch_offset});
  if (profile_ != nullptr) {
    if (step.backend == Backend::kCuda) status.Update(workspace_.stream->Synchronize());
    profile_->push_back(Profiled(step, call.kernel->implementation(), views, start));
  }
  if (status.ok()) observer_.Show(Observer::Side::kOutput, plan_, step, views);
  return status.ok() ? status : Blame(plan_, step, status);
}

const std::shared_ptr<Storage>& Interpreter::StorageOf(int buffer, const SegmentBuffers& buffers,
                                                       const Binding& binding) const {
  const Buffer& info = buffers.buffers[buffer];
  if (info.kind == Kind::kInput || info.kind == Kind::kConstant)
    return Get(buffers.locals[info.local].id).storage();
  return info.kind == Kind::kBound ? binding.tensors[buffer].storage() : workspace_.heap[buffer];
}

std::byte* Interpreter::ArenaOn(DeviceKind device) const {
  return workspace_.arenas[static_cast<int>(device)]->data();
}

const Tensor& Interpreter::Get(ValueId id) const {
  return plan_.values[id].is_constant ? plan_.values[id].constant : workspace_.tensors[id];
}

void Interpreter::Set(absl::Span<const ValueId> ids, std::vector<Tensor>& values) {
  for (size_t i = 0; i < ids.size(); ++i) workspace_.tensors[ids[i]] = std::move(values[i]);
  values.clear();
}

void Interpreter::Release(absl::Span<const ValueId> ids) {
  for (const ValueId id : ids) workspace_.tensors[id] = Tensor();
}

}  // namespace proa::phi
