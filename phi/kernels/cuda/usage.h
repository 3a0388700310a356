// What users may ask of the allocator of a GPU.

#ifndef PROA_PHI_KERNELS_CUDA_USAGE_H_
#define PROA_PHI_KERNELS_CUDA_USAGE_H_

#include <cstddef>

namespace proa::phi::cuda {

// In bytes. What is reserved is in use, or kept for reuse.
struct Usage {
  size_t allocated;
  size_t reserved;
  size_t most_allocated;
  size_t most_reserved;
};

// Thread-safe.
class CountedMemory {
 public:
  virtual ~CountedMemory() = default;

  virtual Usage usage() = 0;
  // Starts either record again, from what there is now.
  virtual void ResetMost(bool allocated, bool reserved) = 0;
  // Gives every kept block back.
  virtual void Release() = 0;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_USAGE_H_
