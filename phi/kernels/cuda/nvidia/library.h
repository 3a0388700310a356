// NVIDIA's libraries are opened when first needed, so that a machine without them can run proa.

#ifndef PROA_PHI_KERNELS_CUDA_NVIDIA_LIBRARY_H_
#define PROA_PHI_KERNELS_CUDA_NVIDIA_LIBRARY_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "cuda_runtime_api.h"
#include "proa/phi/core/allocator.h"

// A member that holds the library's function of that name. `library` must be declared before it.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that is being declared.
#define PROA_FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.Find(#name))
// NOLINTEND(bugprone-macro-parentheses)

namespace proa::phi::cuda {

// It is never closed.
class Library {
 public:
  explicit Library(const std::string& file);

  // Null if it is missing, which status() then reports.
  void* Find(const char* name);
  const absl::Status& status() const { return status_; }

 private:
  void* handle_;
  absl::Status status_;
};

// Running out of memory is ResourceExhausted.
absl::Status Check(cudaError_t error, std::string_view call);

// Owns a handle of one of the libraries.
template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

// Memory that the libraries use between the start and the end of one call.
struct Workspace {
  static constexpr size_t kBytes = size_t{64} << 20;

  cudaStream_t stream;
  void* data;
  std::shared_ptr<Allocator> allocator;  // For the few calls that need more.
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_NVIDIA_LIBRARY_H_
