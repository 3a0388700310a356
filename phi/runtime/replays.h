// Calls on a GPU that repeat are recorded once, and then queued as a whole: for a small model,
// launching the kernels takes longer than running them.

#ifndef PROA_PHI_RUNTIME_REPLAYS_H_
#define PROA_PHI_RUNTIME_REPLAYS_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "proa/phi/core/accelerator.h"
#include "proa/phi/runtime/binding.h"

namespace proa::phi {

// For one stream.
class Replays {
 public:
  // Has the effect of `queue`, which queues `first` and the recordable calls after it.
  // `addresses` are all those on the GPU that they use.
  absl::Status Run(const std::shared_ptr<const Binding>& binding, const Binding::Call& first,
                   absl::Span<std::byte* const> addresses, absl::FunctionRef<absl::Status()> queue);

 private:
  struct Entry {
    std::weak_ptr<const Binding> binding;
    std::vector<std::byte*> addresses;
    bool was_tried = false;
    std::unique_ptr<Recording> recording;
  };

  absl::flat_hash_map<const Binding::Call*, Entry> entries_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_REPLAYS_H_
