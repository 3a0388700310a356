// When each tensor that passes between instructions can be let go. A schedule mirrors a Routine,
// which must outlive it.

#ifndef PROA_PHI_RUNTIME_SCHEDULE_H_
#define PROA_PHI_RUNTIME_SCHEDULE_H_

#include <vector>

#include "proa/phi/runtime/buffers.h"
#include "proa/phi/runtime/plan.h"

namespace proa::phi {

struct Schedule;

struct ScheduledInstruction {
  const Instruction* instruction;
  SegmentBuffers buffers;         // Of a segment.
  std::vector<Schedule> regions;  // Of a branch or a loop.
  std::vector<ValueId> consumed;  // Dead once a loop has taken its initial values.
  std::vector<ValueId> released;  // Dead afterwards.
};

struct Schedule {
  const Routine* routine;
  std::vector<ScheduledInstruction> instructions;
  std::vector<ValueId> released;  // Dead once the results have been taken.
};

Schedule MakeSchedule(const Plan& plan);

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_SCHEDULE_H_
