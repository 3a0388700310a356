#include "proa/frontend/eager/in_place.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/op_call.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/eager/view_group.h"
#include "proa/frontend/eager/views.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_math.h"

namespace proa::eager {
namespace {

using Inputs = absl::Span<const phi::OperandList>;
using Targets = absl::Span<phi::OperandList>;

void CheckWritable(std::string_view op, const phi::Operand& target) {
  const Variable& variable = Concrete(target);
  if (variable.is_leaf() && variable.requires_grad() && GradEnabled()) {
    throw Error(Invalid(op, ": a leaf tensor that requires a gradient cannot be written in place, ",
                        "except under no_grad"));
  }
}

// If an element is written twice, its gradient would depend on which write came last.
void CheckRecordable(std::string_view op, const Variable& variable) {
  if (variable.array().RepeatingAxis() ||
      (variable.group() != nullptr && variable.group()->whole().RepeatingAxis())) {
    throw Error(Invalid(op, ": a write to overlapping windows has no gradient; clone them first, ",
                        "or write under no_grad"));
  }
}

void CheckFits(std::string_view op, const phi::Operand& target, const phi::Operand& value) {
  const phi::TensorMeta have = target.meta();
  phi::TensorMeta given = value.meta();
  given.layout = have.layout;
  if (have.dtype != given.dtype || !Compatible(have, given)) {
    throw Error(Invalid(op, ": cannot write a ", given.dtype, given.ShapeString(), " into a ",
                        have.dtype, have.ShapeString()));
  }
}

void CopyInto(const Array& target, const Array& value) {
  target.buffer->MarkWritten();
  if (!Overlap(value, target)) return CopyElements(value, target);
  CopyElements(value.CopyTo(value.device()), target);
}

bool TakesHistory(const Variable& target, const Variable& value) {
  return GradEnabled() && (value.requires_grad() || !target.is_leaf());
}

// `value` is new, so that its place on the tape can pass to the target.
void Overwrite(std::string_view op, const phi::Operand& target, const phi::Operand& value) {
  Variable& variable = Concrete(target);
  const bool recorded = TakesHistory(variable, Concrete(value));
  if (recorded) CheckRecordable(op, variable);
  CopyInto(variable.array(), Concrete(value).array());
  if (recorded) variable.RecordWrite(Concrete(ToDevice(value, variable.array().device())).edge());
}

// `view` is a new view of the target, or a copy if strides cannot express its shape.
void Reshape(Variable& target, const Variable& view) {
  target.set_array(view.array());
  if (TakesHistory(target, view)) target.set_history(view.edge());
  target.Succeed(view);
}

bool ChangesShape(const phi::Op& op, Inputs inputs, Targets targets) {
  return IsViewOp(op.def()) && targets.size() == 1 && targets[0].size() == 1 && !inputs.empty() &&
         inputs[0].size() == 1 && targets[0][0].state() == inputs[0][0].state();
}

// Whether the kernel accepts one buffer as this input and this output.
bool MayAlias(const phi::OpDef& def, size_t input, size_t output) {
  if (input == 0 && output == 0 && def.inputs[0].kind == phi::OperandKind::kTensor &&
      (def.has(phi::Trait::kElementwise) || def.has(phi::Trait::kInPlace))) {
    return true;
  }
  const std::string_view name = def.outputs[output].name;
  const std::string_view stem = def.inputs[input].name;
  if (!name.starts_with(stem) || name.substr(stem.size()) != "_out") return false;
  const phi::GradientRule* rule = GetRegistries().rules.GradientOf(def);
  return rule != nullptr && rule->run == nullptr;
}

bool CanWriteDirectly(const phi::OpDef& def, Inputs inputs, size_t output, size_t member,
                      const Array& target) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (size_t j = 0; j < inputs[i].size(); ++j) {
      const Array& input = Concrete(inputs[i][j]).array();
      if (&input != &target) {
        // The kernel gets a copy of a strided input.
        if (!input.dense() || !Overlap(input, target)) continue;
        if (!SameStart(input, target) || input.shape != target.shape ||
            input.dtype != target.dtype) {
          return false;
        }
      }
      if (j != member || !MayAlias(def, i, output)) return false;
    }
  }
  return true;
}

// For each output, the target that the kernel can write, or an array with no buffer.
// None of them if any target does not fit, so that nothing is written before that is reported.
std::vector<Array> Destinations(const OpCall& call, Inputs inputs, Targets targets) {
  const BoundOp& bound = call.bound();
  std::vector<Array> destinations(bound.outputs.size());
  for (int i = 0; i < std::ssize(targets); ++i) {
    if (targets[i].empty()) continue;
    if (std::ssize(targets[i]) != bound.output_arity.count(i)) return {};
    for (size_t j = 0; j < targets[i].size(); ++j) {
      const size_t at = bound.output_arity.start(i) + j;
      const Array& target = Concrete(targets[i][j]).array();
      const TensorSpec& spec = bound.outputs[at].spec;
      if (target.shape != spec.shape || target.dtype != spec.dtype) return {};
      if (target.dense() && target.device() == call.device() &&
          CanWriteDirectly(bound.op.def(), inputs, i, j, target)) {
        destinations[at] = target;
      }
    }
  }
  for (const Array& destination : destinations) {
    if (destination.buffer != nullptr) destination.buffer->MarkWritten();
  }
  return destinations;
}

bool IsOverwritten(const Array& array, Targets targets) {
  return std::ranges::any_of(targets, [&](const phi::OperandList& list) {
    return std::ranges::any_of(list, [&](const phi::Operand& target) {
      return Concrete(target).array().buffer == array.buffer;
    });
  });
}

// The inputs, with a copy for each that the tape would save and the call is about to overwrite.
phi::OperandLists Preserved(const phi::OpDef& def, Inputs inputs, Targets targets) {
  phi::OperandLists preserved(inputs.begin(), inputs.end());
  const phi::GradientRule* rule = GetRegistries().rules.GradientOf(def);
  for (size_t i = 0; i < std::min(inputs.size(), def.inputs.size()); ++i) {
    if (rule != nullptr && (rule->run == nullptr || (rule->reads_inputs >> i & 1) == 0)) continue;
    for (phi::Operand& input : preserved[i]) {
      const Variable& variable = Concrete(input);
      if (!IsOverwritten(variable.array(), targets)) continue;
      phi::Operand copy = FromArray(DenseCopy(variable.array()));
      Concrete(copy).set_history(variable.edge());
      input = std::move(copy);
    }
  }
  return preserved;
}

phi::OperandLists Compute(const phi::Op& op, Inputs inputs, Targets targets,
                          phi::OutputSet wanted) {
  for (const phi::OperandList& list : targets) {
    for (const phi::Operand& target : list) CheckWritable(op.name(), target);
  }
  if (std::ranges::any_of(inputs, [](const auto& list) { return ShouldRecord(list); })) {
    const phi::OperandLists preserved = Preserved(op.def(), inputs, targets);
    return OpCall(op, preserved, wanted).Run();
  }
  OpCall call(op, inputs, wanted);
  if (!call.is_plain()) return call.Run();
  return call.Run(Destinations(call, inputs, targets));
}

Tracer* TracerOf(Inputs lists) { return dynamic_cast<Tracer*>(Delegate(lists)); }

// Whether the kernel wrote `value` where the target is.
bool IsInPlace(const phi::Operand& target, const phi::Operand& value) {
  const Variable* have = AsVariable(target);
  const Variable* given = AsVariable(value);
  if (have == nullptr || given == nullptr) return false;
  return have->array().buffer == given->array().buffer && SamePlaces(have->array(), given->array());
}

void CheckAllFit(const phi::OpDef& def, Targets targets, const phi::OperandLists& outputs) {
  for (size_t i = 0; i < targets.size(); ++i) {
    if (!targets[i].empty() && targets[i].size() != outputs[i].size()) {
      throw Error(Invalid(def.name, ": output '", def.outputs[i].name, "' has ", outputs[i].size(),
                          " tensors, but ", targets[i].size(), " targets"));
    }
    for (size_t j = 0; j < targets[i].size(); ++j) {
      if (!IsInPlace(targets[i][j], outputs[i][j])) {
        CheckFits(def.name, targets[i][j], outputs[i][j]);
      }
    }
  }
}

}  // namespace

void Assign(phi::Operand& target, const phi::Operand& value) {
  CheckFits("assign", target, value);
  if (Tracer* tracer = TracerOf({{target, value}})) {
    target = tracer->Write(target, value);
    return;
  }
  AssignNew(target, ShouldRecord({value}) ? math::Assign(value) : value);
}

void AssignNew(const phi::Operand& target, const phi::Operand& value) {
  CheckWritable("assign", target);
  CheckFits("assign", target, value);
  Overwrite("assign", target, value);
}

phi::OperandLists EmitInto(const phi::Op& op, Inputs inputs, Targets targets,
                           phi::OutputSet wanted) {
  const phi::OpDef& def = op.def();
  if (targets.size() > def.outputs.size()) {
    throw Error(Invalid(def.name, ": has ", def.outputs.size(), " outputs, but ", targets.size(),
                        " targets"));
  }
  for (size_t i = 0; i < targets.size(); ++i) wanted |= targets[i].empty() ? 0 : 1U << i;
  Tracer* tracer = TracerOf(inputs);
  if (tracer == nullptr) tracer = TracerOf(targets);
  const bool changes_shape = ChangesShape(op, inputs, targets);
  phi::OperandLists outputs =
      tracer != nullptr ? tracer->Emit(op, inputs, wanted) : Compute(op, inputs, targets, wanted);
  if (!changes_shape) CheckAllFit(def, targets, outputs);

  for (size_t i = 0; i < targets.size(); ++i) {
    for (size_t j = 0; j < targets[i].size(); ++j) {
      phi::Operand& target = targets[i][j];
      const phi::Operand value = std::exchange(outputs[i][j], target);
      if (tracer != nullptr) {
        const GradMode takes_history(GradEnabled() && i == 0);
        outputs[i][j] = target = tracer->Write(target, value);
        continue;
      }
      if (changes_shape) {
        Reshape(Concrete(target), Concrete(value));
      } else if (IsInPlace(target, value)) {
        if (i == 0 && TakesHistory(Concrete(target), Concrete(value))) {
          Concrete(target).RecordWrite(Concrete(value).edge());
        }
      } else if (i == 0) {
        Overwrite(def.name, target, value);
      } else {
        CopyInto(Concrete(target).array(), Concrete(value).array());
      }
    }
  }
  return outputs;
}

}  // namespace proa::eager
