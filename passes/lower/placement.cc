#include "proa/passes/lower/placement.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "proa/passes/lower/segments.h"
#include "proa/passes/lower/selection.h"
#include "proa/phi/core/accelerator.h"
#include "proa/phi/ops/transfer_ops.h"

namespace proa::passes {
namespace {

using ::proa::phi::DeviceKind;
using ::proa::phi::Step;
using ::proa::phi::Trait;
using ::proa::phi::ValueId;

DeviceKind HomeOf(const phi::TensorMeta& meta) {
  return IsKeptOnHost(meta) ? DeviceKind::kCpu : DeviceKind::kGpu;
}

class Placer {
 public:
  Placer(phi::Plan& plan, const Target& target) : plan_(plan), target_(target) {}

  void Run(bool stays_on_gpu) {
    std::vector<DeviceKind> results;
    for (const ValueId id : plan_.main.results)
      results.push_back(stays_on_gpu ? HomeOf(plan_.values[id].meta) : DeviceKind::kCpu);
    for (const ValueId id : plan_.main.arguments) {
      Settle(id);
      if (!stays_on_gpu) {
        plan_.values[id].device = DeviceKind::kCpu;
      } else if (IsTiny(plan_.values[id].meta) && !bookkeeping_.contains(id)) {
        unread_.insert(id);
      }
    }
    PlaceRoutine(plan_.main, results, {});
  }

 private:
  // The copy of each value on the other device, where one has been made on the way here.
  using Copies = absl::flat_hash_map<ValueId, ValueId>;

  // For a value that passes into or out of a routine.
  DeviceKind Settle(ValueId id) {
    const DeviceKind device = plan_.values[id].device = HomeOf(plan_.values[id].meta);
    if (device == DeviceKind::kCpu) bookkeeping_.insert(id);
    return device;
  }

  void MoveTo(DeviceKind device, ValueId& id, Copies& copies, std::vector<Step>& steps) {
    if (unread_.erase(id) > 0) plan_.values[id].device = device;
    if (plan_.values[id].device == device) return;
    const bool is_constant = plan_.values[id].is_constant;
    const auto [entry, is_new] = (is_constant ? constants_ : copies)
                                     .try_emplace(id, static_cast<ValueId>(plan_.values.size()));
    const ValueId source = std::exchange(id, entry->second);
    if (!is_new) return;
    phi::PlanValue copy = plan_.values[source];
    copy.device = device;
    plan_.values.push_back(std::move(copy));
    if (is_constant) return;
    Step& step = steps.emplace_back(Step{
        .op = device == DeviceKind::kGpu ? phi::Op(phi::MemcpyH2dAttrs{}) : phi::MemcpyD2hAttrs{},
        .inputs = {source},
        .outputs = {id},
        .backend = phi::Backend::kCuda});
    step.input_arity.Append(1);
    step.output_arity.Append(1);
  }

  // Adds the copies to the end of `instructions`.
  void MoveAll(absl::Span<const DeviceKind> devices, absl::Span<ValueId> ids, Copies& copies,
               std::vector<phi::Instruction>& instructions) {
    std::vector<Step> steps;
    for (size_t i = 0; i < ids.size(); ++i) MoveTo(devices[i], ids[i], copies, steps);
    if (steps.empty()) return;
    // Within the last segment, what they read need not leave the arena.
    auto* last =
        instructions.empty() ? nullptr : std::get_if<phi::Segment>(&instructions.back().action);
    if (last == nullptr || last->steps[0].op.def().has(Trait::kDataDependent)) {
      instructions.push_back({phi::Segment{std::move(steps)}});
    } else {
      std::ranges::move(steps, std::back_inserter(last->steps));
    }
  }

  bool IsBookkeeping(const Step& step) const {
    const auto is_tiny = [&](ValueId id) { return IsTiny(plan_.values[id].meta); };
    const auto is_known = [&](ValueId id) {
      return bookkeeping_.contains(id) || (plan_.values[id].is_constant && is_tiny(id));
    };
    return step.at_binding || (std::ranges::all_of(step.inputs, is_known) &&
                               std::ranges::all_of(step.outputs, is_tiny));
  }

  bool HasGpuKernel(const Step& step) {
    const StepOperands operands(plan_, step);
    return target_.kernels->Select(operands.Args(team_), {phi::Backend::kCuda}, target_.precision)
        .ok();
  }

  void PlaceStep(Step step, Copies& copies, std::vector<Step>& steps) {
    const phi::OpDef& def = step.op.def();
    DeviceKind device = DeviceKind::kCpu;
    if (IsBookkeeping(step)) {
      bookkeeping_.insert(step.outputs.begin(), step.outputs.end());
    } else if (def.has(Trait::kView)) {
      device = plan_.values[step.inputs[0]].device;
    } else if (HasGpuKernel(step)) {
      device = DeviceKind::kGpu;
      step.backend = phi::Backend::kCuda;
    } else {
      step.is_fallback = true;
    }
    for (int i = def.has(Trait::kShapeOnly) ? 1 : 0; i < step.input_arity.size(); ++i) {
      for (int j = 0; j < step.input_arity.count(i); ++j) {
        MoveTo(IsReadOnHost(def.inputs[i]) ? DeviceKind::kCpu : device,
               step.inputs[step.input_arity.start(i) + j], copies, steps);
      }
    }
    for (const ValueId id : step.outputs) plan_.values[id].device = device;
    steps.push_back(std::move(step));
  }

  void PlaceRoutine(phi::Routine& routine, absl::Span<const DeviceKind> results, Copies copies) {
    std::vector<phi::Instruction> placed;
    for (phi::Instruction& instruction : routine.instructions) {
      if (auto* segment = std::get_if<phi::Segment>(&instruction.action)) {
        std::vector<Step> steps;
        for (Step& step : segment->steps) PlaceStep(std::move(step), copies, steps);
        // A size may now have to wait for a copy to the host.
        for (phi::Segment& part : CutIntoSegments(std::move(steps), plan_.values))
          placed.push_back({std::move(part)});
        continue;
      }
      std::vector<DeviceKind> devices;
      if (auto* branch = std::get_if<phi::Branch>(&instruction.action)) {
        MoveAll({DeviceKind::kCpu}, {&branch->condition, 1}, copies, placed);
        for (const ValueId id : branch->results) devices.push_back(Settle(id));
        PlaceRoutine(branch->then_routine, devices, copies);
        PlaceRoutine(branch->else_routine, devices, copies);
      } else {
        auto& loop = std::get<phi::Loop>(instruction.action);
        devices = {DeviceKind::kCpu};
        for (size_t i = 0; i < loop.results.size(); ++i) {
          devices.push_back(Settle(loop.body.arguments[i]));
          plan_.values[loop.results[i]].device = devices.back();
          if (devices.back() == DeviceKind::kCpu) bookkeeping_.insert(loop.results[i]);
        }
        MoveAll(devices, absl::MakeSpan(loop.initial), copies, placed);
        PlaceRoutine(loop.body, devices, copies);
      }
      placed.push_back(std::move(instruction));
    }
    MoveAll(results, absl::MakeSpan(routine.results), copies, placed);
    routine.instructions = std::move(placed);
  }

  phi::Plan& plan_;
  const Target& target_;
  phi::Team team_;
  absl::flat_hash_set<ValueId> bookkeeping_;  // Small values that no tensor's elements went into.
  // Small inputs, such as a learning rate. Each is taken on the device of its first reader.
  absl::flat_hash_set<ValueId> unread_;
  Copies constants_;
};

}  // namespace

void PlaceOnGpu(phi::Plan& plan, const Target& target, bool stays_on_gpu) {
  Placer(plan, target).Run(stays_on_gpu);
}

}  // namespace proa::passes
