#ifndef PROA_FRONTEND_INFERENCE_COMPILED_MODEL_H_
#define PROA_FRONTEND_INFERENCE_COMPILED_MODEL_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/runtime/executor.h"

namespace proa::inference {

// A model that takes what Paddle's predictor takes: sizes other than the declared ones wherever its
// ops allow, and int32 and int64 for each other. Thread-safe.
//
// The first plan has the declared sizes folded into it, so it must never see others. Those get a
// second plan, in which every dim that has ever differed is unknown. It is compiled when it is
// first needed, and again when one more dim differs.
class CompiledModel {
 public:
  // How to go back to the model as it was saved. Each takes the dims of every input. They are
  // called one at a time.
  struct Source {
    // An error if it is sure that some op does not allow these dims.
    std::function<absl::Status(absl::Span<const phi::Dims>)> check;
    // It may share constants with the plan that it is given.
    std::function<absl::StatusOr<std::shared_ptr<const phi::Plan>>(absl::Span<const phi::Dims>,
                                                                   const phi::Plan&)>
        compile;
  };

  CompiledModel(std::shared_ptr<const phi::Plan> plan, const phi::ExecutorOptions& options,
                Source source);

  // Runs the first plan, which has the model's names and types.
  const phi::Executor& declared() const { return *declared_; }
  // The one that runs these inputs, or else tells what is wrong with them.
  absl::StatusOr<std::shared_ptr<const phi::Executor>> ExecutorFor(
      absl::Span<const phi::Tensor> inputs, const std::atomic<uint64_t>* cancels = nullptr) const;

  // As phi::Executor's.
  absl::StatusOr<std::vector<phi::Tensor>> Run(
      absl::Span<const phi::Tensor> inputs, std::vector<phi::KernelCall>* profile = nullptr,
      const std::atomic<uint64_t>* cancels = nullptr) const;
  void ReleaseMemory() const;

 private:
  std::shared_ptr<const phi::Executor> resized() const;
  absl::StatusOr<std::shared_ptr<const phi::Executor>> Resize(
      absl::Span<const phi::Tensor> inputs, const std::atomic<uint64_t>* cancels) const;

  const phi::ExecutorOptions options_;
  const std::shared_ptr<const phi::Executor> declared_;
  Source source_;  // Empty if the model declares no size.

  mutable std::mutex compiling_;  // Runs that need no new plan do not wait for it.
  mutable std::mutex mutex_;      // Guards resized_.
  mutable std::shared_ptr<const phi::Executor> resized_;
};

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_COMPILED_MODEL_H_
