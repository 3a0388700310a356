#include "proa/phi/kernels/cuda/nvidia/library.h"

#include <dlfcn.h>

#include "absl/strings/str_cat.h"

namespace proa::phi::cuda {
namespace {

absl::Status LoaderError() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
  return absl::UnavailableError(
      absl::StrCat("a CUDA library is needed: ", absl::NullSafeStringView(dlerror())));
}

}  // namespace

Library::Library(const std::string& file) : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) status_ = LoaderError();
}

void* Library::Find(const char* name) {
  if (!status_.ok()) return nullptr;
  void* function = dlsym(handle_, name);
  if (function == nullptr) status_ = LoaderError();
  return function;
}

absl::Status Check(cudaError_t error, std::string_view call) {
  if (error == cudaSuccess) return absl::OkStatus();
  cudaGetLastError();  // Clears it, so that another library in this process does not find it.
  return {error == cudaErrorMemoryAllocation ? absl::StatusCode::kResourceExhausted
                                             : absl::StatusCode::kInternal,
          absl::StrCat(call, ": ", cudaGetErrorString(error))};
}

}  // namespace proa::phi::cuda
