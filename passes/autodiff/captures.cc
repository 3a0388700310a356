#include "proa/passes/autodiff/captures.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::passes {
namespace {

bool ReadsOnlyShape(const ir::Operation& operation) {
  return operation.def().has(phi::Trait::kShapeOnly) && operation.operand_count() == 1;
}

// Makes again, at the front of a gradient's block, the values that cost nothing to make.
class Remaker {
 public:
  Remaker(ir::Block& backward, const ir::Block& forward) : builder_(backward), forward_(forward) {
    builder_.InsertBefore(backward.front());
  }

  // The copy, or else `value`.
  ir::Value operator()(ir::Value value) {
    if (!value || value.block() != &forward_ || value.defining_op() == nullptr) return value;
    if (const auto found = copies_.find(value); found != copies_.end()) return found->second;
    const ir::Value copy = Remake(value);
    return copies_[value] = copy;
  }

 private:
  ir::Value Remake(ir::Value value) {
    const ir::Operation& source = *value.defining_op();
    if (source.is<ir::ParameterAttrs>()) {
      return OrThrow(builder_.Declare(source.op(), value.type()))->result();
    }
    if (source.operand_count() == 0 && !HasEffect(source)) {
      return OrThrow(builder_.Create(source.op(), {}))->result(value.index());
    }
    const std::optional<phi::Shape> numbers = ir::KnownInts(value);
    const std::optional<phi::Shape> shape = value.meta().shape();
    if (numbers && shape) {
      return OrThrow(builder_.Apply(phi::AssignValueAttrs{.shape = {shape->begin(), shape->end()},
                                                          .dtype = value.meta().dtype,
                                                          .values = std::vector<phi::Scalar>(
                                                              numbers->begin(), numbers->end())},
                                    {}));
    }
    std::vector<ir::Value> operands = source.operands();
    const auto is_vector = [](ir::Value operand) { return operand && operand.type().is_vector(); };
    if (!source.def().has(phi::Trait::kView) || value.index() > 0 ||
        std::ranges::any_of(operands, is_vector)) {
      return value;
    }
    for (ir::Value& operand : operands) operand = (*this)(operand);
    return OrThrow(builder_.Apply(source.op(), operands));
  }

  ir::Builder builder_;
  const ir::Block& forward_;
  absl::flat_hash_map<ir::Value, ir::Value> copies_;
};

void RemakeLiteralsAndViews(ir::Block& backward, const ir::Block& forward) {
  Remaker remake(backward, forward);
  backward.Walk([&](ir::Operation* operation) {
    for (int i = 0; i < operation->operand_count(); ++i)
      operation->set_operand(i, remake(operation->operand(i)));
  });
}

std::vector<ir::Value> Captures(const ir::Block& backward, const ir::Block& forward,
                                bool for_shapes_too) {
  std::vector<ir::Value> captures;
  absl::flat_hash_set<ir::Value> seen;
  backward.Walk([&](const ir::Operation* operation) {
    if (!for_shapes_too && ReadsOnlyShape(*operation)) return;
    for (const ir::Value value : operation->operands()) {
      if (value && value.block() == &forward && seen.insert(value).second)
        captures.push_back(value);
    }
  });
  return captures;
}

void HoistShapeReads(const ir::Block& backward, ir::Block& forward) {
  const std::vector<ir::Value> read = Captures(backward, forward, false);
  const absl::flat_hash_set<ir::Value> kept(read.begin(), read.end());
  ir::Operation* end = ir::YieldOp(forward.back()).operation();
  absl::flat_hash_map<std::pair<const phi::OpDef*, ir::Value>, ir::Value> hoisted;
  backward.Walk([&](ir::Operation* operation) {
    if (!ReadsOnlyShape(*operation)) return;
    const ir::Value tensor = operation->operand(0);
    if (tensor.block() != &forward || kept.contains(tensor)) return;
    const auto [first, added] =
        hoisted.try_emplace({&operation->def(), tensor}, operation->result());
    if (added || first->second.defining_op()->op() != operation->op()) {
      operation->MoveTo(forward, end);
    } else {
      operation->result().ReplaceAllUsesWith(first->second);
      operation->Erase();
    }
  });
}

}  // namespace

std::vector<ir::Value> MinimizeCaptures(ir::Block& backward, ir::Block& forward) {
  EraseDeadCode(backward);
  HoistShapeReads(backward, forward);
  RemakeLiteralsAndViews(backward, forward);
  return Captures(backward, forward, true);
}

}  // namespace proa::passes
