// Runs saved models, with the names of Paddle Inference. See docs/inference.md.

#ifndef PROA_FRONTEND_INFERENCE_PREDICTOR_H_
#define PROA_FRONTEND_INFERENCE_PREDICTOR_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/frontend/inference/compiled_model.h"
#include "proa/frontend/inference/config.h"
#include "proa/frontend/inference/handle.h"
#include "proa/frontend/inference/hooks.h"
#include "proa/frontend/inference/op_profile.h"
#include "proa/frontend/inference/version.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/runtime/executor.h"

namespace proa::inference {

// A compiled model, which clones share, and one set of handles. Every method may be called from any
// thread, but threads that use handles need a clone each if they are not to see each other's data.
// After an error it works as before.
class Predictor {
 public:
  explicit Predictor(std::shared_ptr<const CompiledModel> model, bool profile = false);
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;
  // Prints the ProfileReport to standard output.
  ~Predictor();

  const std::vector<std::string>& GetInputNames() const { return input_names_; }
  const std::vector<std::string>& GetOutputNames() const { return output_names_; }
  absl::StatusOr<Tensor> GetInputHandle(std::string_view name) const;
  absl::StatusOr<Tensor> GetOutputHandle(std::string_view name) const;

  // From the input handles to the output handles, which hold no data after a failure.
  absl::Status Run();
  // Touches no handle. Inputs are in the order of their names and are only read; each output is the
  // caller's alone. See CompiledModel for the sizes and dtypes that they may have. Each LoD
  // that the model takes or gives is an int64 vector of its own, after the named tensors.
  absl::StatusOr<std::vector<phi::Tensor>> Run(absl::Span<const phi::Tensor> inputs) const;
  // The runs that are now going on in this Predictor, but not in its clones, fail as Cancelled
  // before their next kernel. Later runs are not affected.
  void Cancel() { ++cancels_; }

  // Later runs call the hook, on their own thread, for each input or output of each kernel. These
  // are the ops and layouts that the passes have left; at opt level 0, the model's own. It is an
  // error on a GPU.
  absl::Status RegisterInputHook(TensorHook hook);
  absl::Status RegisterOutputHook(TensorHook hook);

  // The time in each kind of op, over this Predictor's runs. Empty without Config::EnableProfile.
  std::string ProfileReport() const { return profile_ == nullptr ? "" : profile_->Report(); }

  // New, empty handles on the same weights and caches, with no hooks and a profile of its own. It
  // may outlive this.
  std::unique_ptr<Predictor> Clone() const {
    return std::make_unique<Predictor>(model_, profile_ != nullptr);
  }

  // Each gives back the working memory that is kept between runs. Handles keep their data.
  void TryShrinkMemory() const { model_->ReleaseMemory(); }
  void ClearIntermediateTensor() const { model_->ReleaseMemory(); }

  // For profiles, statistics and the plan, at the declared sizes.
  const phi::Executor& executor() const { return model_->declared(); }

 private:
  absl::Status AddHook(phi::Observer::Side side, TensorHook hook);

  std::shared_ptr<const CompiledModel> model_;
  std::vector<std::string> input_names_;  // These two leave out the plan's LoDs.
  std::vector<std::string> output_names_;
  Hooks hooks_;
  std::unique_ptr<OpProfile> profile_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::atomic<uint64_t> cancels_ = 0;
};

absl::StatusOr<std::unique_ptr<Predictor>> CreatePredictor(const Config& config);

// Clones of one Predictor, for a thread each.
class PredictorPool {
 public:
  static constexpr size_t kMaxSize = 65536;

  static absl::StatusOr<PredictorPool> Create(const Config& config, size_t size = 1);

  size_t size() const { return predictors_.size(); }
  absl::StatusOr<std::shared_ptr<Predictor>> Retrieve(size_t index) const;

 private:
  PredictorPool() = default;

  std::vector<std::shared_ptr<Predictor>> predictors_;
};

}  // namespace proa::inference

#endif  // PROA_FRONTEND_INFERENCE_PREDICTOR_H_
