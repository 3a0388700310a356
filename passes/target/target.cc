#include "proa/passes/target/target.h"

#include <algorithm>
#include <optional>

#include "proa/ir/rewrite/match.h"
#include "proa/phi/core/shape_rule.h"

namespace proa::passes {
namespace {

using ::proa::phi::Backend;
using StaticOperands = absl::InlinedVector<phi::StaticOperand, 4>;

// The back ends on the target's own device.
absl::Span<const Backend> OwnBackends(const Target& target) {
  const auto is_own = [&](Backend backend) { return DeviceOf(backend) == target.device(); };
  const auto* end = std::ranges::find_if_not(target.backends, is_own);
  return absl::MakeConstSpan(target.backends.data(), end);
}

bool HasAnyKernel(const Target& target, const phi::OpDef& def) {
  return std::ranges::any_of(target.kernels->KernelsOf(def), [&](const phi::KernelDef& kernel) {
    return std::ranges::count(OwnBackends(target), kernel.key.backend) > 0;
  });
}

const phi::KernelDef* Select(const Target& target, const phi::Op& op,
                             phi::Operands<phi::StaticOperand> inputs,
                             phi::Operands<phi::StaticOperand> outputs) {
  phi::Team team;
  return target.kernels->Select({op, inputs, outputs, team}, OwnBackends(target), target.precision)
      .value_or(nullptr);
}

}  // namespace

CandidateInput::CandidateInput(const std::vector<ir::Value>& members) {
  for (const ir::Value member : members) Append(member);
}

void CandidateInput::Extend(const CandidateInput& more) {
  tensors_.insert(tensors_.end(), more.tensors_.begin(), more.tensors_.end());
}

void CandidateInput::Append(ir::Value value) {
  if (!value) return;
  if (!value.type().is_vector()) {
    const phi::Tensor* constant = ir::ConstantOf(value);
    tensors_.push_back({value.type().tensors()[0], constant ? *constant : phi::Tensor()});
  } else if (const std::optional<std::vector<ir::Value>> members = ir::Members(value)) {
    for (const ir::Value member : *members) Append(member);
  } else {
    for (const phi::TensorInfo& info : value.type().tensors()) tensors_.push_back({info});
  }
}

Target Target::Reference(const phi::KernelRegistry& kernels) {
  return {&kernels, {Backend::kReference}};
}

Target Target::Cpu(const phi::KernelRegistry& kernels) {
  return {&kernels, {Backend::kCpu, Backend::kReference}};
}

Target Target::Gpu(const phi::KernelRegistry& kernels) {
  return {&kernels, {Backend::kCuda, Backend::kCpu, Backend::kReference}};
}

Target Target::Host() const {
  Target host = *this;
  host.backends.clear();
  for (const Backend backend : backends) {
    if (DeviceOf(backend) == phi::DeviceKind::kCpu) host.backends.push_back(backend);
  }
  return host;
}

const phi::KernelDef* Target::KernelFor(const ir::Operation& operation) const {
  if (!HasAnyKernel(*this, operation.def())) return nullptr;
  phi::Arity input_arity;
  StaticOperands inputs;
  for (const ir::Value operand : operation.operands()) {
    const CandidateInput input(operand);
    input_arity.Append(input.tensors_.size());
    for (const auto& [info, constant] : input.tensors_) inputs.push_back({info.meta, constant});
  }
  phi::Arity output_arity;
  StaticOperands outputs;
  for (const ir::Value result : operation.results()) {
    const bool used = result.used() || !operation.def().outputs[result.index()].optional;
    output_arity.Append(result.type().tensors().size());
    for (const phi::TensorInfo& info : result.type().tensors())
      outputs.push_back({info.meta, {}, used});
  }
  return Select(*this, operation.op(), {input_arity, inputs.data()},
                {output_arity, outputs.data()});
}

const phi::KernelDef* Target::KernelFor(const phi::Op& op, absl::Span<const CandidateInput> inputs,
                                        uint32_t used) const {
  const phi::OpDef& def = op.def();
  if (!HasAnyKernel(*this, def)) return nullptr;
  phi::Arity arity;
  absl::InlinedVector<phi::TensorInfo, 4> infos;
  StaticOperands static_inputs;
  for (const CandidateInput& input : inputs) {
    arity.Append(input.tensors_.size());
    for (const auto& [info, constant] : input.tensors_) {
      infos.push_back(info);
      static_inputs.push_back({info.meta, constant});
    }
  }
  while (arity.size() < std::ssize(def.inputs)) arity.Append(0);

  const absl::StatusOr<phi::OutputInfos> inferred = InferOutputs(op, {arity, infos.data()});
  if (!inferred.ok()) return nullptr;
  StaticOperands outputs;
  for (int i = 0; i < inferred->arity.size(); ++i) {
    for (const phi::TensorInfo& info : inferred->view().list(i))
      outputs.push_back({info.meta, {}, !def.outputs[i].optional || (used >> i & 1) != 0});
  }
  return Select(*this, op, {arity, static_inputs.data()}, {inferred->arity, outputs.data()});
}

}  // namespace proa::passes
