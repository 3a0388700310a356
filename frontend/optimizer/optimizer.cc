#include "proa/frontend/optimizer/optimizer.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/strip.h"
#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/in_place.h"
#include "proa/frontend/eager/node.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/widening.h"

namespace proa::optimizer {
namespace {

// The index of an input, or -1.
int InputNamed(const phi::OpDef& def, std::string_view name) {
  const auto found = std::ranges::find(def.inputs, name, &phi::OperandDef::name);
  return found == def.inputs.end() ? -1 : static_cast<int>(found - def.inputs.begin());
}

phi::Scalar Setting(const phi::Op& rule, std::string_view name) {
  return std::get<phi::Scalar>(rule.Get(*rule.def().FindAttribute(name)));
}

// Whether the settings call for this optional state.
bool IsCalledFor(const phi::Op& rule, std::string_view input) {
  if (input == "moment2_max") return Setting(rule, "amsgrad").as<bool>();
  return input == "mean_grad" && Setting(rule, "centered").as<bool>();
}

// The inputs of a parameter's first step, but for its gradient and the rate.
phi::OperandLists FirstInputs(const phi::Op& rule, const Tensor& parameter) {
  const eager::DeviceScope beside(parameter.device());
  const eager::GradMode no_grad(false);
  const phi::DType dtype = Widened(parameter.dtype());
  phi::OperandLists inputs;
  for (const phi::OperandDef& input : rule.def().inputs) {
    phi::OperandList& list = inputs.emplace_back();
    std::string_view name = input.name;
    if (name == "grad" || name == "learning_rate") continue;
    if (name == "param") {
      list = {parameter};
    } else if (name == "master_param") {
      if (dtype != parameter.dtype()) list = {math::Cast(parameter, {.dtype = dtype})};
    } else if (absl::ConsumeSuffix(&name, "_pow")) {
      list = {Tensor::Full({1}, Setting(rule, name), dtype)};
    } else if (!input.optional || IsCalledFor(rule, name)) {
      list = {math::FullLike(parameter, 0, {.dtype = dtype})};
    }
  }
  return inputs;
}

// Kernels read the rate on the host, and would have to wait for it to come back from a GPU.
Tensor OnHost(double rate) {
  const eager::DeviceScope on_host(phi::Device::kCpu);
  return Tensor::Full({}, rate, phi::DType::kFloat64);
}

// Runs an update, and writes each output over the input that it replaces.
void Update(const phi::Op& rule, const phi::OperandLists& inputs) {
  phi::OperandLists targets;
  for (const phi::OperandDef& output : rule.def().outputs) {
    targets.push_back(inputs[output.overwrites]);
  }
  eager::EmitInto(rule, inputs, absl::MakeSpan(targets));
}

}  // namespace

Optimizer::Optimizer(phi::Op rule, std::vector<Tensor> parameters)
    : rule_(std::move(rule)), parameters_(std::move(parameters)) {
  if (InputNamed(rule_.def(), "learning_rate") < 0 || rule_.def().dialect != "pd_op") {
    throw Error(Invalid(rule_.name(), " is not an update rule"));
  }
  if (!rule_.is<phi::LambAttrs>()) {
    if (std::ranges::any_of(parameters_, phi::IsHalf, &Tensor::dtype))
      rule_ = OrThrow(rule_.With("multi_precision", phi::Scalar(true)));
    for (const Tensor& parameter : parameters_) states_.push_back(FirstInputs(rule_, parameter));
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
  Update(rule_, inputs);
}

void Optimizer::Step(double learning_rate) {
  const eager::GradMode no_grad(false);
  const Tensor rate = OnHost(learning_rate);
  const bool is_flat = rule_.is<phi::FusedLambAttrs>();
  if (is_flat) StepLamb(rate);
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Tensor& parameter = parameters_[i];
    if (const Tensor grad = parameter.grad(); grad && !is_flat) {
      phi::OperandLists inputs = states_[i];
      inputs[InputNamed(rule_.def(), "grad")] = {grad};
      inputs[InputNamed(rule_.def(), "learning_rate")] = {rate};
      Update(rule_, inputs);
      if (rule_.is<phi::AdamaxAttrs>()) {
        phi::Operand& power = inputs[phi::AdamaxAttrs::kBeta1Pow][0];
        eager::Assign(power, power * rule_.as<phi::AdamaxAttrs>().beta1);
      }
    }
    parameter.ClearGrad();
  }
}

}  // namespace proa::optimizer
