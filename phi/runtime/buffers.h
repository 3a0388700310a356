// Which values of a segment share memory, where that memory is, and for how long. None of this
// depends on shapes, so it is worked out once.

#ifndef PROA_PHI_RUNTIME_BUFFERS_H_
#define PROA_PHI_RUNTIME_BUFFERS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proa/phi/runtime/plan.h"

namespace proa::phi {

struct Buffer {
  enum class Kind : uint8_t {
    kInput,     // A tensor from before the segment.
    kConstant,  // The plan's.
    kBound,     // Computed at binding.
    kUnused,    // An optional output that nothing reads.
    kArena,
    kHeap,  // A tensor of its own, since it outlives the segment.
  };

  Kind kind;
  int local = 0;       // The first value in it, which gives its size.
  int first_step = 0;  // The step that writes it.
  int last_step = 0;   // That reads it.
  // For kHeap: an input that is dead by `first_step`, whose memory serves if nobody else holds it.
  ValueId donor = -1;
};

// The segment's values are numbered from 0, as "locals".
struct SegmentBuffers {
  struct Local {
    ValueId id;
    int buffer;
  };

  std::vector<Local> locals;
  std::vector<Buffer> buffers;
  std::vector<std::vector<int>> operands;  // For each step: its inputs, and then its outputs.
  std::vector<int> inputs;                 // Whose shapes pick a binding.
  std::vector<int> deciding_inputs;        // Whose elements do too.
  std::vector<int> exports;                // That are read after the segment.
};

// `needed_later` tells whether a value that the segment makes or reads is read after it.
SegmentBuffers AssignBuffers(const Segment& segment, const std::vector<PlanValue>& values,
                             absl::FunctionRef<bool(ValueId)> needed_later);

// Whether the step only gives its input another shape, and so has nothing to run.
inline bool IsAlias(const Step& step) {
  return step.op.def().has(Trait::kView) && !step.at_binding;
}

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_BUFFERS_H_
