#include "proa/frontend/inference/predictor.h"

#include <algorithm>
#include <iostream>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proa/frontend/formats/lod.h"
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

std::vector<std::string> WithoutLods(std::vector<std::string> names) {
  names.resize(formats::CountBeforeLods(names));
  return names;
}

}  // namespace

Predictor::Predictor(std::shared_ptr<const CompiledModel> model, bool profile)
    : model_(std::move(model)),
      input_names_(WithoutLods(executor().plan().input_names)),
      output_names_(WithoutLods(executor().plan().output_names)),
      profile_(profile ? std::make_unique<OpProfile>() : nullptr) {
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
  inputs_ = make(Tensor::Role::kInput, input_names_, plan.main.arguments);
  outputs_ = make(Tensor::Role::kOutput, output_names_, plan.main.results);
}

Predictor::~Predictor() {
  if (profile_ != nullptr) std::cout << ProfileReport() << std::flush;
}

absl::StatusOr<Tensor> Predictor::GetInputHandle(std::string_view name) const {
  return Find(name, "input", GetInputNames(), inputs_);
}

absl::StatusOr<Tensor> Predictor::GetOutputHandle(std::string_view name) const {
  return Find(name, "output", GetOutputNames(), outputs_);
}

absl::Status Predictor::Run() {
  // First, so that this run can use their memory, and a failure leaves no stale answer.
  for (const Tensor& output : outputs_) {
    output.Set({});
    output.SetOffsets({});
  }
  const phi::Plan& plan = executor().plan();
  std::vector<phi::Tensor> inputs(plan.input_names.size());
  for (size_t i = 0; i < inputs_.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(inputs[i], inputs_[i].value());
  }
  for (size_t i = inputs_.size(); i < inputs.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(const Tensor owner,
                          GetInputHandle(formats::OwnerOfLod(plan.input_names[i])));
    PROA_ASSIGN_OR_RETURN(inputs[i], owner.Offsets());
  }
  PROA_ASSIGN_OR_RETURN(std::vector<phi::Tensor> outputs, Run(inputs));
  for (size_t i = outputs_.size(); i < outputs.size(); ++i) {
    PROA_ASSIGN_OR_RETURN(const Tensor owner,
                          GetOutputHandle(formats::OwnerOfLod(plan.output_names[i])));
    owner.SetOffsets(outputs[i]);
  }
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i].Set(std::move(outputs[i]));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<phi::Tensor>> Predictor::Run(
    absl::Span<const phi::Tensor> inputs) const {
  std::optional<phi::Observer> observer;
  if (phi::Observer::Callback callback = hooks_.AsCallback()) observer.emplace(std::move(callback));
  if (profile_ == nullptr) return model_->Run(inputs, nullptr, &cancels_);
  std::vector<phi::KernelCall> calls;
  absl::StatusOr<std::vector<phi::Tensor>> outputs = model_->Run(inputs, &calls, &cancels_);
  if (outputs.ok()) profile_->AddRun(calls);
  return outputs;
}

absl::Status Predictor::RegisterInputHook(TensorHook hook) {
  return AddHook(phi::Observer::Side::kInput, std::move(hook));
}

absl::Status Predictor::RegisterOutputHook(TensorHook hook) {
  return AddHook(phi::Observer::Side::kOutput, std::move(hook));
}

absl::Status Predictor::AddHook(phi::Observer::Side side, TensorHook hook) {
  if (!hook) return Invalid("the hook is empty");
  if (executor().plan().accelerator != nullptr) return Unsupported("hooks work only on the CPU");
  hooks_.Add(side, std::move(hook));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Predictor>> CreatePredictor(const Config& config) {
  PROA_ASSIGN_OR_RETURN(std::shared_ptr<const CompiledModel> model, Load(config));
  return std::make_unique<Predictor>(std::move(model), config.profile_enabled());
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
