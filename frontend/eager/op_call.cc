#include "proa/frontend/eager/op_call.h"

#include <algorithm>
#include <utility>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/kernel_cache.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/op_node.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/eager/views.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_math.h"
#include "proa/phi/ops/support/widening.h"

namespace proa::eager {
namespace {

bool IsTakenByValue(const phi::OperandDef& def, const Variable& input) {
  const bool is_attribute =
      def.kind == phi::OperandKind::kScalar || def.kind == phi::OperandKind::kIntArray;
  return (def.decides_shape || (is_attribute && input.literal())) &&
         input.array().numel() <= phi::kMaxIntArray;
}

// An op with no rule is an error in backward for floats, which must not lose a gradient silently.
// For integers, as in a bitwise op, there is none to lose.
bool PassesGradientTo(const phi::OpDef& def, phi::DType dtype) {
  return IsDifferentiable(dtype) || GetRegistries().rules.GradientOf(def) != nullptr;
}

phi::OutputSet OptionalOutputs(const phi::OpDef& def) {
  phi::OutputSet optional = 0;
  for (size_t i = 0; i < def.outputs.size(); ++i) optional |= def.outputs[i].optional ? 1U << i : 0;
  return optional;
}

// Makes the results of a decomposition what a kernel's would be: on the call's device, and in
// memory of their own. For some sizes it is view ops alone, as pixel_shuffle's is for one pixel.
phi::OperandLists Finished(phi::OperandLists outputs, absl::Span<const phi::OperandList> inputs,
                           phi::Device device) {
  const auto is_shared = [&](const phi::Operand& output) {
    return std::ranges::any_of(inputs, [&](const phi::OperandList& list) {
      return std::ranges::any_of(list, [&](const phi::Operand& input) {
        return Concrete(input).array().buffer == Concrete(output).array().buffer;
      });
    });
  };
  for (phi::OperandList& list : outputs) {
    for (phi::Operand& output : list) {
      if (!output) continue;
      output = ToDevice(output, device);
      if (is_shared(output)) output = math::Assign(output);
    }
  }
  return outputs;
}

}  // namespace

phi::Emitter* Delegate(absl::Span<const phi::OperandList> inputs) {
  if (Tracer* tracer = CurrentTracer()) return tracer;
  for (const phi::OperandList& list : inputs) {
    for (const phi::Operand& input : list) {
      if (AsVariable(input) == nullptr) return &input.emitter();
    }
  }
  return nullptr;
}

OpCall::OpCall(const phi::Op& op, absl::Span<const phi::OperandList> inputs, phi::OutputSet wanted)
    : inputs_(inputs), call_{.op = op, .needs_kernel = !IsViewOp(op.def()) && !IsCopyOp(op.def())} {
  const phi::OpDef& def = op.def();
  if (inputs.size() != def.inputs.size()) {
    throw Error(
        Invalid(def.name, ": takes ", def.inputs.size(), " inputs, but has ", inputs.size()));
  }
  call_.device = DeviceOfCall(op, inputs);
  if (GatherInputs() && GradEnabled()) {
    rule_ = GetRegistries().rules.GradientOf(def);
    recorded_ = rule_ == nullptr || rule_->run != nullptr;
    if (rule_ != nullptr) wanted |= rule_->reads_outputs;
    if (rule_ == nullptr) decomposition_ = GetRegistries().rules.DecompositionOf(def);
    if (decomposition_ != nullptr) call_.needs_kernel = false;
  }
  call_.wanted = wanted & OptionalOutputs(def);
  bound_ = KernelCache::OfThisThread().Get(call_);
  if (call_.needs_kernel && bound_->kernel == nullptr) {
    decomposition_ = GetRegistries().rules.DecompositionOf(def);
  }
  const bool lacks_kernel = call_.needs_kernel && bound_->kernel == nullptr;
  widened_ = (lacks_kernel || decomposition_ != nullptr) && HasHalves(inputs);
}

bool OpCall::GatherInputs() {
  const phi::OpDef& def = call_.op.def();
  const bool reads_first = call_.needs_kernel && !def.has(phi::Trait::kShapeOnly);
  bool requires_grad = false;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    call_.arity.Append(inputs_[i].size());
    for (const phi::Operand& input : inputs_[i]) {
      const Variable& variable = Concrete(input);
      requires_grad |= variable.requires_grad() && PassesGradientTo(def, variable.dtype());
      const Array* array = &variable.array();
      if (array->device().is_gpu() && IsReadOnHost(def.inputs[i])) {
        array = &copies_.emplace_front(array->CopyTo(phi::Device::kCpu));
      } else if (!array->dense() && (i > 0 || reads_first)) {
        array = &copies_.emplace_front(DenseCopy(*array));
      }
      call_.inputs.push_back({array, IsTakenByValue(def.inputs[i], variable)});
    }
  }
  return requires_grad;
}

bool OpCall::is_plain() const {
  return !recorded_ && bound_->kernel != nullptr && bound_->runs_on == call_.device.kind &&
         !call_.op.def().has(phi::Trait::kDataDependent);
}

phi::OperandLists OpCall::Decompose() const try {
  const DeviceScope beside_inputs(call_.device);
  return Finished(decomposition_(call_.op, inputs_), inputs_, call_.device);
} catch (const Error& error) {
  throw Error(WithContext(error.status(), call_.op.name()));
}

phi::OperandLists OpCall::RunWidened() {
  const phi::Arity& arity = bound_->output_arity;
  phi::DTypeLists dtypes(arity.size());
  for (int i = 0; i < arity.size(); ++i) {
    for (int at = arity.start(i); at < arity.start(i + 1); ++at)
      dtypes[i].push_back(bound_->outputs[at].spec.dtype);
  }
  phi::OperandLists outputs;
  {
    // An op with a gradient rule is recorded whole, so that the tape holds no float32 copy.
    const GradMode mode(GradEnabled() && rule_ == nullptr);
    outputs = EmitWidened(Dispatcher(), call_.op, inputs_, dtypes, call_.wanted);
  }
  outputs.resize(arity.size());
  if (recorded_ && rule_ != nullptr) RecordOp(std::move(bound_), rule_, call_, inputs_, outputs);
  return outputs;
}

phi::OperandLists OpCall::RunAsParts() {
  if (rule_ == nullptr || !call_.op.def().has(phi::Trait::kComposite)) return Decompose();
  // Its own gradient rule counts, as it does in a program, and not those of its parts.
  phi::OperandLists outputs;
  {
    const GradMode off(false);
    outputs = Decompose();
    if (!recorded_) return outputs;
    // A result may be a view, which would share the history that it is given.
    for (phi::OperandList& list : outputs) {
      for (phi::Operand& output : list) output = math::Assign(output);
    }
  }
  outputs.resize(call_.op.def().outputs.size());
  RecordOp(std::move(bound_), rule_, call_, inputs_, outputs);
  return outputs;
}

phi::OperandLists OpCall::Run(absl::Span<const Array> destinations) {
  if (widened_) return RunWidened();
  if (decomposition_ != nullptr) return RunAsParts();
  absl::InlinedVector<Array, 1> arrays(bound_->outputs.size());
  if (call_.needs_kernel) {
    std::ranges::copy(destinations, arrays.begin());
    Launch(*bound_, call_, absl::MakeSpan(arrays));
  } else {
    MakeViews(*bound_, call_, absl::MakeSpan(arrays));
  }
  const phi::Arity& arity = bound_->output_arity;
  phi::OperandLists outputs(arity.size());
  for (int i = 0; i < arity.size(); ++i) {
    for (int at = arity.start(i); at < arity.start(i + 1) && bound_->outputs[at].used; ++at) {
      outputs[i].push_back(FromArray(std::move(arrays[at])));
    }
  }
  if (recorded_) RecordOp(std::move(bound_), rule_, call_, inputs_, outputs);
  if (!call_.needs_kernel) {
    const Variable& base = Concrete(inputs_[0][0]);
    for (const phi::Operand& output : outputs[0]) {
      Variable& view = Concrete(output);
      if (view.array().buffer == base.array().buffer) view.MarkViewOf(base);
    }
  }
  return outputs;
}

}  // namespace proa::eager
