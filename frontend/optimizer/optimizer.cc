#include "proa/frontend/optimizer/optimizer.h"

#include <utility>

#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/in_place.h"
#include "proa/frontend/eager/node.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"

namespace proa::optimizer {
namespace {

phi::OperandLists FirstState(const phi::Op& rule, const Tensor& parameter) {
  const auto zeros = [&] { return phi::OperandList{math::FullLike(parameter, 0)}; };
  const auto power = [&](std::string_view beta) {
    const auto value = std::get<phi::Scalar>(rule.Get(*rule.def().FindAttribute(beta)));
    return phi::OperandList{Tensor::Full({1}, value, parameter.dtype())};
  };
  if (rule.is<phi::SgdAttrs>()) return {};
  if (rule.is<phi::MomentumAttrs>()) return {zeros()};
  if (!rule.is<phi::AdamAttrs>() && !rule.is<phi::AdamwAttrs>())
    throw Error(Invalid(rule.name(), " is not an update rule"));
  return {zeros(), zeros(), power("beta1"), power("beta2")};
}

}  // namespace

Optimizer::Optimizer(phi::Op rule, std::vector<Tensor> parameters)
    : rule_(std::move(rule)), parameters_(std::move(parameters)) {
  if (!rule_.is<phi::LambAttrs>()) {
    for (const Tensor& parameter : parameters_) states_.push_back(FirstState(rule_, parameter));
    return;
  }
  const auto lamb = rule_.as<phi::LambAttrs>();
  states_.push_back(eager::Dispatcher().Emit(
      phi::FusedLambInitAttrs{lamb.beta1, lamb.beta2},
      {phi::OperandList(parameters_.begin(), parameters_.end())}, phi::kAllOutputs));
  rule_ = phi::FusedLambAttrs{std::vector(parameters_.size(), lamb.weight_decay), lamb.beta1,
                              lamb.beta2, lamb.epsilon, lamb.always_adapt};
}

void Optimizer::StepLamb(const phi::Operand& rate) {
  phi::OperandLists inputs = {{parameters_.begin(), parameters_.end()}, {}, {rate}};
  for (const Tensor& parameter : parameters_) {
    inputs[1].push_back(parameter.grad() ? parameter.grad() : Tensor(math::FullLike(parameter, 0)));
  }
  inputs.insert(inputs.end(), states_[0].begin(), states_[0].end());
  phi::OperandLists targets = {inputs[0]};
  targets.insert(targets.end(), states_[0].begin(), states_[0].end() - 1);  // The offsets stay.
  eager::EmitInto(rule_, inputs, absl::MakeSpan(targets));
}

void Optimizer::Step(double learning_rate) {
  const eager::GradMode no_grad(false);
  const Tensor rate = Tensor::Full({}, learning_rate, phi::DType::kFloat64);
  const bool is_flat = rule_.is<phi::FusedLambAttrs>();
  if (is_flat) StepLamb(rate);
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Tensor& parameter = parameters_[i];
    if (const Tensor grad = parameter.grad(); grad && !is_flat) {
      phi::OperandLists targets = {{parameter}};
      targets.insert(targets.end(), states_[i].begin(), states_[i].end());
      phi::OperandLists inputs = targets;
      inputs.insert(inputs.begin() + 1, {grad});
      const auto& names = rule_.def().inputs;
      inputs.insert(
          inputs.begin() +
              (std::ranges::find(names, "learning_rate", &phi::OperandDef::name) - names.begin()),
          {rate});
      eager::EmitInto(rule_, inputs, absl::MakeSpan(targets));
    }
    parameter.ClearGrad();
  }
}

}  // namespace proa::optimizer
