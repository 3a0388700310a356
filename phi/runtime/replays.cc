#include "proa/phi/runtime/replays.h"

#include <utility>

namespace proa::phi {

absl::Status Replays::Run(const std::shared_ptr<const Binding>& binding, const Binding::Call& first,
                          absl::Span<std::byte* const> addresses,
                          absl::FunctionRef<absl::Status()> queue) {
  constexpr size_t kMaxEntries = 256;
  if (entries_.size() >= kMaxEntries && !entries_.contains(&first)) entries_.clear();
  Entry& entry = entries_[&first];
  // The first time, the libraries choose and load their kernels, which cannot be recorded.
  if (entry.binding.lock() != binding || entry.addresses != addresses) {
    entry = {binding, {addresses.begin(), addresses.end()}};
    return queue();
  }
  if (!std::exchange(entry.was_tried, true)) {
    // What cannot be recorded can still be run, and then gives any error of its own.
    if (auto recorded = Stream::Current().Record(queue); recorded.ok())
      entry.recording = *std::move(recorded);
  }
  return entry.recording != nullptr ? entry.recording->Replay() : queue();
}

}  // namespace proa::phi
