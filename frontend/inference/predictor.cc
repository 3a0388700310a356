#include "proa/frontend/inference/predictor.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proa/frontend/inference/loader.h"
#include "proa/phi/core/status.h"

namespace proa::inference {
namespace {

absl::StatusOr<Tensor> Find(std::string_view name, std::string_view role,
                            const std::vector<std::string>& names,
                            const std::vector<Tensor>& handles) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return handles[found - names.begin()];
  return absl::NotFoundError(absl::StrCat("the model has no ", role, " named '", name, "'; its ",
                                          role, "s are: ", absl::StrJoin(names, ", ")));
}

}  // namespace

Predictor::Predictor(std::shared_ptr<const CompiledModel> model) : model_(std::move(model)) {
  const phi::Plan& plan = executor().plan();
  const auto make = [&](Tensor::Role role, const std::vector<std::string>& names,
                        const std::vector<phi::ValueId>& values) {
    std::vector<Tensor> handles;
    handles.reserve(names.size());
    for (size_t i = 0; i < names.size(); ++i) {
      handles.push_back({role, names[i], plan.values[values[i]].meta, executor().allocator()});
    }
    return handles;
  };
  inputs_ = make(Tensor::Role::kInput, plan.input_names, plan.main.arguments);
  outputs_ = make(Tensor::Role::kOutput, plan.output_names, plan.main.results);
}

absl::StatusOr<Tensor> Predictor::GetInputHandle(std::string_view name) const {
  return Find(name, "input", GetInputNames(), inputs_);
}

absl::StatusOr<Tensor> Predictor::GetOutputHandle(std::string_view name) const {
  return Find(name, "output", GetOutputNames(), outputs_);
}

absl::Status Predictor::Run() {
  // First, so that this run can use their memory, and a failure leaves no stale answer.
  for (const Tensor& output : outputs_) output.Set({});
  std::vector<phi::Tensor> inputs(inputs_.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(inputs[i], inputs_[i].value());
  }
  PROA_ASSIGN_OR_RETURN(std::vector<phi::Tensor> outputs, Run(inputs));
  for (size_t i = 0; i < outputs.size(); ++i) outputs_[i].Set(std::move(outputs[i]));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Predictor>> CreatePredictor(const Config& config) {
  PROA_ASSIGN_OR_RETURN(std::shared_ptr<const CompiledModel> model, Load(config));
  return std::make_unique<Predictor>(std::move(model));
}

absl::StatusOr<PredictorPool> PredictorPool::Create(const Config& config, size_t size) {
  if (size < 1 || size > kMaxSize) {
    return Invalid("a pool's size must be from 1 to ", kMaxSize, ", but is ", size);
  }
  PredictorPool pool;
  PROA_ASSIGN_OR_RETURN(pool.predictors_.emplace_back(), CreatePredictor(config));
  while (pool.size() < size) pool.predictors_.push_back(pool.predictors_[0]->Clone());
  return pool;
}

absl::StatusOr<std::shared_ptr<Predictor>> PredictorPool::Retrieve(size_t index) const {
  if (index < size()) return predictors_[index];
  return Invalid("the pool has ", size(), " predictors, so none at index ", index);
}

}  // namespace proa::inference
