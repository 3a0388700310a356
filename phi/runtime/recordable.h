// Which calls of a binding a GPU can record, to replay in later runs; see replays.h.

#ifndef PROA_PHI_RUNTIME_RECORDABLE_H_
#define PROA_PHI_RUNTIME_RECORDABLE_H_

#include "absl/types/span.h"
#include "proa/phi/runtime/binding.h"

namespace proa::phi {

// Sets each call's `recordable`. `known` has an entry for each local, which is not null if its
// elements are the same in every run of the binding.
void CountRecordable(const Plan& plan, const SegmentBuffers& buffers, absl::Span<void* const> known,
                     absl::Span<Binding::Call> calls);

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_RECORDABLE_H_
