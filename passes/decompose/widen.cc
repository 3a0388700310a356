#include "proa/passes/decompose/widen.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/infer.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/match.h"
#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/passes/decompose/expand.h"
#include "proa/passes/simplify/cse.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/support/widening.h"

namespace proa::passes {
namespace {

using ::proa::phi::DType;

enum class Rounding : uint8_t { kEachOp, kAtTheEdges };

bool HoldsHalves(ir::Value value) {
  return value && std::ranges::any_of(value.type().tensors(), [](const phi::TensorInfo& tensor) {
           return IsHalf(tensor.meta.dtype);
         });
}

class Widener {
 public:
  Widener(const Target& target, Rounding rounding)
      : target_(target), host_(target.Host()), rounding_(rounding) {}

  absl::StatusOr<bool> Run(ir::Program& program) && {
    std::vector<ir::Operation*> candidates;
    program.body().Walk([&](ir::Operation* operation) {
      if (!operation->def().has(phi::Trait::kStructural) &&
          std::ranges::any_of(operation->operands(), HoldsHalves)) {
        candidates.push_back(operation);
      }
    });
    bool changed = false;
    for (ir::Operation* operation : candidates) {
      if (!IsChosen(*operation)) continue;
      const absl::Status status = Catch([&] { Replace(operation); });
      if (!status.ok()) return WithContext(status, operation->Describe());
      changed = true;
    }
    if (!changed) return false;
    EraseDeadCode(program.body());
    PROA_RETURN_IF_ERROR(InferTypes(program.body()));
    // Each reader of a half has cast it for itself.
    PROA_RETURN_IF_ERROR(EliminateCommonSubexpressions().run(program).status());
    return true;
  }

 private:
  bool IsChosen(const ir::Operation& operation) const {
    if (operation.is<phi::CastAttrs>()) {
      const ir::Value x = operation.operand(0);
      return rounding_ == Rounding::kAtTheEdges &&
             operation.result().meta().dtype == DType::kFloat32 &&
             (unrounded_.contains(x) || ir::ConstantOf(x) != nullptr);
    }
    if (!CanWiden(*target_.kernels, operation.def())) return false;
    return (!host_.Accepts(operation) && !target_.Accepts(operation)) || FollowsWidened(operation);
  }

  // Whether an op that takes halves as they are should take a float32 result instead. An op with no
  // half result may record its input's dtype, as a tensor array does; and an optimizer's update
  // has other operands in float32.
  bool FollowsWidened(const ir::Operation& operation) const {
    bool follows = false;
    std::vector<CandidateInput> inputs;
    for (const ir::Value operand : operation.operands()) {
      CandidateInput& input = inputs.emplace_back();
      for (const ir::Value member : MembersOf(operand)) {
        follows |= unrounded_.contains(member);
        if (!HoldsHalves(member)) {
          input.Extend(member);
          continue;
        }
        for (phi::TensorInfo tensor : member.type().tensors()) {
          tensor.meta.dtype = Widened(tensor.meta.dtype);
          input.Extend(std::move(tensor.meta));
        }
      }
    }
    return follows &&
           (operation.def().has(phi::Trait::kShapeOnly) ||
            std::ranges::any_of(operation.results(), HoldsHalves)) &&
           host_.Accepts(operation.op(), inputs);
  }

  // The tensors of an operand, or a vector that no `combine` defines.
  static std::vector<ir::Value> MembersOf(ir::Value operand) {
    return ir::Members(operand).value_or(std::vector{operand});
  }

  void Replace(ir::Operation* operation) {
    ir::Builder builder(*operation->block());
    builder.InsertBefore(operation);
    builder.set_location(operation->location());
    IrEmitter emitter(builder);
    phi::OperandLists inputs;
    for (const ir::Value operand : operation->operands()) {
      for (phi::Operand& x : inputs.emplace_back(emitter.ToOperands(operand)))
        x = emitter.ToOperand(Source(IrEmitter::ToValue(x)));
    }
    const bool is_cast = operation->is<phi::CastAttrs>();
    const phi::OperandLists outputs = is_cast
                                          ? inputs
                                          : EmitWidened(emitter, operation->op(), inputs,
                                                        ResultDTypes(*operation), phi::kAllOutputs);
    for (const ir::Value result : operation->results()) {
      const phi::OperandList& list = outputs[result.index()];
      for (const phi::Operand& output : list) Remember(IrEmitter::ToValue(output));
      if (!result.used()) continue;
      if (result.type().is_vector()) ForwardMembers(result, list);
      result.ReplaceAllUsesWith(list.empty() ? OrThrow(builder.Apply(ir::CombineAttrs{}, {}))
                                             : emitter.Pack(list, result.type().is_vector()));
    }
    operation->Erase();
  }

  // Lets the readers of a vector's members see the casts that define them.
  static void ForwardMembers(ir::Value vector, const phi::OperandList& members) {
    for (const ir::Use* use : vector.uses()) {
      if (const ir::MemberOp member(use->user()); member) {
        member.out().ReplaceAllUsesWith(IrEmitter::ToValue(members[member.attrs().index]));
      } else if (const ir::UnpackOp unpack(use->user()); unpack) {
        for (const ir::Value result : unpack->results())
          result.ReplaceAllUsesWith(IrEmitter::ToValue(members[result.index()]));
      }
    }
  }

  void Remember(ir::Value result) {
    if (rounding_ == Rounding::kEachOp || !HoldsHalves(result)) return;
    const ir::Operation& cast = *result.defining_op();
    if (cast.is<phi::CastAttrs>()) unrounded_[result] = cast.operand(0);
  }

  // What a widened op reads for `x`: a float32 value if there is one at no cost to a run.
  ir::Value Source(ir::Value x) {
    if (rounding_ == Rounding::kEachOp || !HoldsHalves(x)) return x;
    if (const auto found = unrounded_.find(x); found != unrounded_.end()) return found->second;
    const phi::Tensor* constant = ir::ConstantOf(x);
    if (constant == nullptr) return x;
    ir::Value& wide = constants_[x];
    if (wide) return wide;
    const phi::TensorLists cast =
        OrThrow(Evaluate(*host_.kernels, phi::CastAttrs{.dtype = DType::kFloat32}, {{*constant}},
                         {.backends = {host_.backends.begin(), host_.backends.end()}}));
    ir::Builder builder(*x.block());
    builder.InsertBefore(x.defining_op());
    return wide = OrThrow(builder.Apply(ir::ConstantAttrs{cast[0][0]}, {}));
  }

  const Target& target_;
  const Target host_;
  const Rounding rounding_;
  // The float32 value that each of this pass's own roundings came from.
  absl::flat_hash_map<ir::Value, ir::Value> unrounded_;
  absl::flat_hash_map<ir::Value, ir::Value> constants_;
};

}  // namespace

absl::StatusOr<bool> WidenEachOp(ir::Program& program, const Target& target) {
  return Widener(target, Rounding::kEachOp).Run(program);
}

Pass WidenHalves(const Target& target) {
  return {"widen-halves", "Computes a float16 or bfloat16 model in float32.",
          [target](ir::Program& program) {
            return Widener(target, Rounding::kAtTheEdges).Run(program);
          }};
}

}  // namespace proa::passes
