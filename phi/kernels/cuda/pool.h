#ifndef PROA_PHI_KERNELS_CUDA_POOL_H_
#define PROA_PHI_KERNELS_CUDA_POOL_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "proa/phi/core/allocator.h"
#include "proa/phi/kernels/cuda/usage.h"

namespace proa::phi::cuda {

// Keeps freed blocks of every size, since asking the driver for one waits for the whole GPU.
class Pool final : public Allocator, public CountedMemory {
 public:
  explicit Pool(std::unique_ptr<Allocator> source) : source_(std::move(source)) {}
  ~Pool() override { Trim(); }

  Device device() const override { return source_->device(); }
  void* Allocate(size_t bytes) override;
  void Free(void* data, size_t bytes) override;

  Usage usage() override;
  void ResetMost(bool allocated, bool reserved) override;
  void Release() override;

 private:
  void Trim();

  const std::unique_ptr<Allocator> source_;
  std::mutex mutex_;
  // By size and then address, so that a run that repeats gets the addresses that it recorded.
  std::set<std::pair<size_t, void*>> kept_;
  size_t held_bytes_ = 0;  // Kept or in use.
  size_t live_bytes_ = 0;
  size_t peak_bytes_ = 0;
  // Apart from the peak, which decides what is kept, since users reset these.
  size_t most_live_bytes_ = 0;
  size_t most_held_bytes_ = 0;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_POOL_H_
