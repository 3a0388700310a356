#include "proa/passes/lower/flatten.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/passes/lower/segments.h"
#include "proa/passes/simplify/parameters.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

using ::proa::phi::ValueId;
using Ids = absl::InlinedVector<ValueId, 2>;

class Flattener {
 public:
  explicit Flattener(bool segment_per_step) : segment_per_step_(segment_per_step) {}

  absl::StatusOr<phi::Plan> Run(const ir::Program& program) && {
    PROA_RETURN_IF_ERROR(FlattenBlock(program.body(), plan_.main));
    return std::move(plan_);
  }

 private:
  Ids Define(ir::Value value) {
    Ids ids;
    for (const phi::TensorInfo& tensor : value.type().tensors()) {
      ids.push_back(static_cast<ValueId>(plan_.values.size()));
      plan_.values.push_back({tensor.meta});
    }
    return ids_[value] = ids;
  }

  // These take tensors, not vectors.
  std::vector<ValueId> DefineAll(absl::Span<const ir::Value> values) {
    std::vector<ValueId> ids;
    for (const ir::Value value : values) ids.push_back(Define(value)[0]);
    return ids;
  }

  std::vector<ValueId> IdsOf(absl::Span<const ir::Value> values) const {
    std::vector<ValueId> ids;
    for (const ir::Value value : values) ids.push_back(ids_.at(value)[0]);
    return ids;
  }

  void DefineConstant(ir::Value value, phi::Tensor tensor) {
    phi::PlanValue& constant = plan_.values[Define(value)[0]];
    constant.is_constant = true;
    constant.constant = std::move(tensor);
  }

  absl::Status FlattenBlock(const ir::Block& block, phi::Routine& routine) {
    for (int i = 0; i < block.argument_count(); ++i)
      routine.arguments.push_back(Define(block.argument(i))[0]);
    std::vector<phi::Step> steps;
    const auto flush = [&] {
      for (phi::Segment& segment : CutIntoSegments(std::exchange(steps, {}), plan_.values)) {
        routine.instructions.push_back({std::move(segment)});
      }
    };
    for (ir::Operation* operation : block) {
      if (!operation->def().has(phi::Trait::kStructural)) {
        steps.push_back(MakeStep(*operation));
        if (segment_per_step_) flush();
      } else if (operation->region_count() == 0) {
        PROA_RETURN_IF_ERROR(Wire(operation, routine));
      } else {
        flush();
        PROA_ASSIGN_OR_RETURN(routine.instructions.emplace_back(), MakeControlFlow(*operation));
      }
    }
    flush();
    return absl::OkStatus();
  }

  phi::Step MakeStep(const ir::Operation& operation) {
    phi::Step step{.op = operation.op(), .location = operation.location()};
    for (const ir::Value operand : operation.operands()) {
      const Ids ids = operand ? ids_.at(operand) : Ids();
      step.input_arity.Append(ids.size());
      step.inputs.insert(step.inputs.end(), ids.begin(), ids.end());
    }
    for (const ir::Value result : operation.results()) {
      const Ids ids = Define(result);
      step.output_arity.Append(ids.size());
      step.outputs.insert(step.outputs.end(), ids.begin(), ids.end());
      for (const ValueId id : ids)
        plan_.values[id].used = result.used() || !operation.def().outputs[result.index()].optional;
    }
    return step;
  }

  absl::StatusOr<phi::Instruction> MakeControlFlow(const ir::Operation& operation) {
    if (operation.is<ir::WhileAttrs>()) {
      phi::Loop loop{
          operation.location(), IdsOf(operation.operands()), {}, DefineAll(operation.results())};
      PROA_RETURN_IF_ERROR(FlattenBlock(operation.region(0), loop.body));
      return phi::Instruction{std::move(loop)};
    }
    if (!operation.is<ir::IfAttrs>())
      return Unsupported(operation.Describe(), " cannot be lowered");
    phi::Branch branch{operation.location(),
                       IdsOf(operation.operands())[0],
                       {},
                       {},
                       DefineAll(operation.results())};
    PROA_RETURN_IF_ERROR(FlattenBlock(operation.region(0), branch.then_routine));
    PROA_RETURN_IF_ERROR(FlattenBlock(operation.region(1), branch.else_routine));
    return phi::Instruction{std::move(branch)};
  }

  // The structural ops without regions only say which value is which.
  absl::Status Wire(ir::Operation* operation, phi::Routine& routine) {
    if (const ir::DataOp data(operation); data) {
      routine.arguments.push_back(Define(data.out())[0]);
      plan_.input_names.push_back(data.attrs().name);
    } else if (const ir::FetchOp fetch(operation); fetch) {
      routine.results.push_back(ids_.at(fetch.x())[0]);
      plan_.output_names.push_back(fetch.attrs().name);
    } else if (ir::YieldOp(operation)) {
      routine.results = IdsOf(operation->operands());
    } else if (const ir::ConstantOp constant(operation); constant) {
      DefineConstant(constant.out(), constant.attrs().value);
    } else if (const ir::ParameterOp parameter(operation); parameter) {
      PROA_ASSIGN_OR_RETURN(phi::Tensor value, ValueOf(parameter));
      DefineConstant(parameter.out(), std::move(value));
    } else if (ir::CombineOp(operation)) {
      const std::vector<ValueId> members = IdsOf(operation->operands());
      ids_[operation->result()].assign(members.begin(), members.end());
    } else if (const ir::UnpackOp unpack(operation); unpack) {
      const Ids members = ids_.at(unpack.vector());
      for (const ir::Value result : operation->results()) ids_[result] = {members[result.index()]};
    } else if (const ir::MemberOp member(operation); member) {
      const ValueId id = ids_.at(member.vector())[member.attrs().index];
      ids_[member.out()] = {id};
    } else {
      return Unsupported(operation->Describe(), " cannot be lowered");
    }
    return absl::OkStatus();
  }

  bool segment_per_step_;
  phi::Plan plan_;
  absl::flat_hash_map<ir::Value, Ids> ids_;
};

}  // namespace

absl::StatusOr<phi::Plan> Flatten(const ir::Program& program, bool segment_per_step) {
  return Flattener(segment_per_step).Run(program);
}

}  // namespace proa::passes
