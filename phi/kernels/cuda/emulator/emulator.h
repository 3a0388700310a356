// A GPU made of the host, for tests. Its memory faults when the host touches it, its jobs abort on
// a host pointer or an index out of bounds, and its work waits in a queue until someone waits for
// it.

#ifndef PROA_PHI_KERNELS_CUDA_EMULATOR_EMULATOR_H_
#define PROA_PHI_KERNELS_CUDA_EMULATOR_EMULATOR_H_

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>

#include "proa/phi/core/accelerator.h"

namespace proa::phi::cuda {

class Emulator final : public Accelerator {
 public:
  struct Counters {
    std::atomic<int64_t> free_bytes = std::numeric_limits<int64_t>::max();
    std::atomic<int64_t> uploads = 0;
    std::atomic<int64_t> downloads = 0;
    std::atomic<int64_t> launches = 0;  // Outside a replay.
    std::atomic<int64_t> replays = 0;
  };

  explicit Emulator(int index = 0) : index_(index) {}

  absl::StatusOr<std::shared_ptr<Stream>> NewStream() const override;
  Counters& counters() const { return *counters_; }

 private:
  int index_;
  std::shared_ptr<Counters> counters_ = std::make_shared<Counters>();
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_EMULATOR_EMULATOR_H_
