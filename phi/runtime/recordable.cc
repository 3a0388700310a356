#include "proa/phi/runtime/recordable.h"

#include <algorithm>
#include <ranges>

#include "proa/phi/ops/transfer_ops.h"

namespace proa::phi {
namespace {

bool OnlyQueuesWork(const Step& step) {
  return step.backend == Backend::kCuda && !step.op.def().has(Trait::kEffect) &&
         !step.op.is<MemcpyH2dAttrs>() && !step.op.is<MemcpyD2hAttrs>();
}

}  // namespace

void CountRecordable(const Plan& plan, const SegmentBuffers& buffers, absl::Span<void* const> known,
                     absl::Span<Binding::Call> calls) {
  // A kernel reads its operands on the host when it is queued, so a replay would not see new ones.
  const auto can_replay = [&](int local) {
    return plan.values[buffers.locals[local].id].device == DeviceKind::kGpu ||
           known[local] != nullptr;
  };
  int following = 0;
  for (Binding::Call& call : std::views::reverse(calls)) {
    const bool is_recordable =
        OnlyQueuesWork(*call.step) && std::ranges::all_of(call.operands, can_replay);
    following = call.recordable = is_recordable ? following + 1 : 0;
  }
}

}  // namespace proa::phi
