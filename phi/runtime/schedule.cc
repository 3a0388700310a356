#include "proa/phi/runtime/schedule.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"

namespace proa::phi {
namespace {

using ValueSet = absl::flat_hash_set<ValueId>;

std::vector<ValueId> Defined(const Instruction& instruction) {
  if (const auto* branch = std::get_if<Branch>(&instruction.action)) return branch->results;
  if (const auto* loop = std::get_if<Loop>(&instruction.action)) return loop->results;
  std::vector<ValueId> defined;
  for (const Step& step : std::get<Segment>(instruction.action).steps) {
    defined.insert(defined.end(), step.outputs.begin(), step.outputs.end());
  }
  return defined;
}

// Goes through a routine backward, keeping the set of values that are still to be read.
class Scheduler {
 public:
  // `around` is given for a side of a branch, which runs at most once.
  Scheduler(const Routine& routine, const Plan& plan, const Scheduler* around = nullptr)
      : routine_(routine),
        plan_(plan),
        around_(around),
        own_(routine.arguments.begin(), routine.arguments.end()),
        live_(routine.results.begin(), routine.results.end()) {
    for (const Instruction& instruction : routine.instructions) {
      for (const ValueId id : Defined(instruction)) own_.insert(id);
    }
  }

  // Adds the values that the routine reads from around it to `outer`.
  Schedule Run(ValueSet& outer) && {
    Schedule schedule{.routine = &routine_, .released = routine_.arguments};
    std::ranges::copy_if(routine_.results, std::back_inserter(schedule.released),
                         [&](ValueId id) { return own_.contains(id); });
    for (const Instruction& instruction : std::views::reverse(routine_.instructions)) {
      schedule.instructions.push_back(Visit(instruction));
    }
    std::ranges::reverse(schedule.instructions);
    for (const ValueId id : live_) {
      if (!own_.contains(id)) outer.insert(id);
    }
    return schedule;
  }

 private:
  // A loop reads a value from outside again in its next round. A branch may be its last reader, and
  // then write over it.
  bool NeededLater(ValueId id) const {
    if (live_.contains(id)) return true;
    return !own_.contains(id) && (around_ == nullptr || around_->NeededLater(id));
  }

  ScheduledInstruction Visit(const Instruction& instruction) {
    ScheduledInstruction scheduled{&instruction};
    ValueSet touched;
    if (const auto* segment = std::get_if<Segment>(&instruction.action)) {
      scheduled.buffers =
          AssignBuffers(*segment, plan_.values, [&](ValueId id) { return NeededLater(id); });
      for (const int local : scheduled.buffers.inputs)
        touched.insert(scheduled.buffers.locals[local].id);
    } else if (const auto* branch = std::get_if<Branch>(&instruction.action)) {
      scheduled.regions.push_back(Scheduler(branch->then_routine, plan_, this).Run(touched));
      scheduled.regions.push_back(Scheduler(branch->else_routine, plan_, this).Run(touched));
      touched.insert(branch->condition);
      touched.insert(branch->results.begin(), branch->results.end());
    } else {
      const auto& loop = std::get<Loop>(instruction.action);
      scheduled.regions.push_back(Scheduler(loop.body, plan_).Run(touched));
      for (const ValueId id : loop.initial) {
        if (!NeededLater(id) && !touched.contains(id)) scheduled.consumed.push_back(id);
      }
      touched.insert(loop.initial.begin(), loop.initial.end());
      touched.insert(loop.results.begin(), loop.results.end());
    }
    for (const ValueId id : touched) {
      if (!NeededLater(id)) scheduled.released.push_back(id);
      live_.insert(id);
    }
    return scheduled;
  }

  const Routine& routine_;
  const Plan& plan_;
  const Scheduler* around_;
  ValueSet own_;
  ValueSet live_;
};

}  // namespace

Schedule MakeSchedule(const Plan& plan) {
  ValueSet constants;
  return Scheduler(plan.main, plan).Run(constants);
}

}  // namespace proa::phi
