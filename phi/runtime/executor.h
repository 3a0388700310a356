#ifndef PROA_PHI_RUNTIME_EXECUTOR_H_
#define PROA_PHI_RUNTIME_EXECUTOR_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/allocator.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/runtime/kernel_call.h"
#include "proa/phi/runtime/plan.h"

namespace proa::phi {

class Stream;
struct MemoryBudget;

struct ExecutorOptions {
  int threads = 1;
  // The bound on what is kept for shapes seen before: offsets, bound kernels and their code.
  size_t binding_cache_bytes = size_t{32} << 20;
  // The bound on the memory of freed outputs that is kept for the next run's.
  size_t tensor_cache_bytes = size_t{64} << 20;
  // If set, outputs and arenas come from it, and no arena is kept between runs.
  std::shared_ptr<Allocator> allocator;
  // If set, a plan for a GPU is queued on it, and a run does not wait for outputs that stay there.
  // Otherwise each concurrent run has a stream of its own.
  std::shared_ptr<Stream> stream;
  // If set, the tensors that runs allocate count against it; see Limits.
  std::shared_ptr<MemoryBudget> budget;
  // For each run, checked between kernels. 0 is no limit.
  std::chrono::duration<double> time_limit{0};
};

struct ExecutorStats {
  int64_t bindings_made = 0;
  size_t binding_bytes = 0;  // Now in the cache.
  size_t arena_bytes = 0;    // Held by runs that have finished, for the next ones.
};

// Runs a Plan. All of it is thread-safe, and concurrent runs share the weights and the bindings.
class Executor {
 public:
  explicit Executor(std::shared_ptr<const Plan> plan, const ExecutorOptions& options = {});
  ~Executor();

  const Plan& plan() const;

  // Inputs are in the plan's order, are checked against its types, and are never written. Each
  // output is the caller's alone. After an error the executor works as before. The run stops
  // before its next kernel once `cancels` changes.
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> inputs,
                                          std::vector<KernelCall>* profile = nullptr,
                                          const std::atomic<uint64_t>* cancels = nullptr) const;
  // The same, but an input is let go after the last segment that reads it, and may be overwritten
  // if nobody else holds it.
  absl::StatusOr<std::vector<Tensor>> Consume(std::vector<Tensor> inputs) const;

  // Where outputs come from. Inputs and copies that come from it too are spared page faults.
  std::shared_ptr<Allocator> allocator() const;
  // Gives back the arenas and freed outputs. Bindings stay.
  void ReleaseMemory() const;
  // Large ones also go by themselves, after some runs that need far less. This counts as a run that
  // needs none, for a caller that divides its runs among executors.
  void CountRunElsewhere() const;
  ExecutorStats stats() const;

 private:
  struct Shared;
  std::unique_ptr<Shared> shared_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_EXECUTOR_H_
