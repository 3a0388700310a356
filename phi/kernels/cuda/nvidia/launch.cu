// The two kernels that run every job.

#include <algorithm>
#include <array>
#include <variant>

#include "proa/phi/kernels/cuda/nvidia/launch.h"

namespace proa::phi::cuda {
namespace {

constexpr int kMaxThreads = 256;
// Enough to fill any GPU several times. Blocks loop over whatever is beyond them.
constexpr int64_t kMaxBlocks = 1 << 16;

// The threads of one block, whose number is a power of 2.
struct Block {
  template <typename Body>
  __device__ void ForEach(int64_t count, const Body& body) const {
    for (int64_t i = threadIdx.x; i < count; i += blockDim.x) body(i);
    __syncthreads();
  }

  template <typename T, typename Term, typename Combine>
  __device__ T Reduce(int64_t count, T identity, const Term& term, const Combine& combine) const {
    __shared__ T partial[kMaxThreads];
    T own = identity;
    for (int64_t i = threadIdx.x; i < count; i += blockDim.x) own = combine(own, term(i));
    partial[threadIdx.x] = own;
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
      if (threadIdx.x < half)
        partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
      __syncthreads();
    }
    const T total = partial[0];
    __syncthreads();
    return total;
  }

  template <typename Body>
  __device__ void Once(const Body& body) const {
    if (threadIdx.x == 0) body();
    __syncthreads();
  }
};

// __grid_constant__ lets a job's members take its address without a copy for each thread.
template <typename T>
__global__ void __launch_bounds__(kMaxThreads) RunMap(const __grid_constant__ T job) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < job.count; i += threads)
    job(i);
}

template <typename T>
__global__ void __launch_bounds__(kMaxThreads) RunGroups(const __grid_constant__ T job) {
  for (int64_t i = blockIdx.x; i < job.groups; i += gridDim.x) job(i, Block());
}

template <typename T>
cudaError_t Start(void (*kernel)(T), int64_t blocks, int threads, T job, cudaStream_t stream) {
  static_assert(sizeof(T) <= 4096, "a kernel's parameters are limited");
  if (blocks == 0) return cudaSuccess;
  std::array<void*, 1> arguments = {&job};
  return cudaLaunchKernel(kernel, dim3(std::min(blocks, kMaxBlocks)), dim3(threads),
                          arguments.data(), 0, stream);
}

template <typename T>
cudaError_t Start(const T& job, cudaStream_t stream) {
  if constexpr (InGroups<T>) {
    int threads = 32;
    while (threads < kMaxThreads && threads * 4 < job.width) threads *= 2;
    return Start(RunGroups<T>, job.groups, threads, job, stream);
  } else {
    return Start(RunMap<T>, (job.count + kMaxThreads - 1) / kMaxThreads, kMaxThreads, job, stream);
  }
}

}  // namespace

cudaError_t LaunchOn(cudaStream_t stream, const Job& job) {
  return std::visit([stream](const auto& each) { return Start(each, stream); }, job);
}

}  // namespace proa::phi::cuda
