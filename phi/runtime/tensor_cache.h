#ifndef PROA_PHI_RUNTIME_TENSOR_CACHE_H_
#define PROA_PHI_RUNTIME_TENSOR_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/runtime/surplus.h"

namespace proa::phi {

// Host memory for a model's inputs and outputs, which are few, and whose sizes may change with
// every run. A freed block serves any request that fits, and one that is too small is replaced. So
// it holds a block for each tensor that is in use at one time, and soon faults no pages in.
// Thread-safe.
class TensorCache final : public Allocator {
 public:
  // It keeps freed blocks up to this many bytes.
  explicit TensorCache(size_t capacity) : capacity_(capacity) {}
  ~TensorCache() override { Trim(); }

  Device device() const override { return Device::kCpu; }
  void* Allocate(size_t bytes) override;
  void Free(void* data, size_t bytes) override;

  // Gives every kept block back.
  void Trim();
  // Frees the kept blocks that are far larger than the requests since the last call; see Surplus.
  void AfterRun();

 private:
  using Blocks = std::multimap<size_t, void*>;
  void Drop(Blocks::iterator block);

  const size_t capacity_;
  std::mutex mutex_;
  Blocks kept_;
  size_t kept_bytes_ = 0;
  absl::flat_hash_map<void*, size_t> sizes_;  // Of the blocks in use.
  size_t largest_request_ = 0;
  int64_t growths_ = 0;  // In this run.
  Surplus surplus_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_TENSOR_CACHE_H_
