#include "proa/passes/autodiff/gradient_table.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "proa/ir/ops/builtin.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/shape_math.h"
#include "proa/phi/ops/support/widening.h"

namespace proa::passes {
namespace {

// A list's member, if an op already packs or unpacks it. This does not visit the other members,
// which would make the gradient of a long list take quadratic time.
ir::Value ExistingMember(Slot slot) {
  if (!slot.value.type().is_vector()) return slot.value;
  if (const auto combine = ir::CombineOp::Of(slot.value)) return combine->operand(slot.member);
  const ir::UnpackOp unpack(slot.value.defining_op()->next());
  return unpack && unpack.vector() == slot.value ? unpack->result(slot.member) : ir::Value();
}

using ::proa::phi::Operand;
using ::proa::phi::OperandList;
using ::proa::phi::TensorMeta;

bool KnowsLess(const TensorMeta& meta, const TensorMeta& other) {
  if (!other.ranked || !meta.ranked) return other.ranked;
  return !std::ranges::equal(meta.dims, other.dims, [](phi::Dim own, phi::Dim theirs) {
    return own.is_number() || !theirs.is_number();
  });
}

}  // namespace

class GradientTable::Context final : public phi::GradientContext {
 public:
  Context(GradientTable& table, const ir::Operation& operation)
      : table_(table), operation_(operation) {}

  phi::Emitter& emitter() const override { return table_.emitter_; }
  OperandList inputs(int input) const override {
    return table_.emitter_.ToOperands(operation_.operand(input));
  }
  OperandList outputs(int output) const override {
    return table_.emitter_.ToOperands(operation_.result(output));
  }

  int count(int input) const override { return SlotCount(operation_.operand(input)); }
  TensorMeta meta(int input, int member) const override { return At(input, member).meta(); }
  math::Ints shape(int input, int member) const override {
    return table_.ShapeOf(At(input, member));
  }

  bool needs(int input, int member) const override { return table_.needs(At(input, member)); }
  bool has_grad(int output) const override { return table_.Has(operation_.result(output)); }

  OperandList grads(int output) const override {
    const ir::Value result = operation_.result(output);
    OperandList list;
    for (int i = 0; i < SlotCount(result); ++i) list.push_back(table_.FindOrZeros({result, i}));
    return list;
  }

  void Set(int input, Operand gradient, int member) override {
    table_.Add(At(input, member), std::move(gradient));
  }

 private:
  Slot At(int input, int member) const { return {operation_.operand(input), member}; }

  GradientTable& table_;
  const ir::Operation& operation_;
};

Operand GradientTable::Find(Slot slot) const {
  const auto found = gradients_.find(slot);
  return found == gradients_.end() ? Operand() : found->second;
}

bool GradientTable::Has(ir::Value value) const {
  for (int i = 0; i < SlotCount(value); ++i) {
    if (gradients_.contains(Slot{value, i})) return true;
  }
  return false;
}

Operand GradientTable::FindOrZeros(Slot slot) const {
  const Operand gradient = Find(slot);
  return gradient ? gradient : Filled(slot, 0);
}

Operand GradientTable::Filled(Slot slot, phi::Scalar value) const {
  return math::Fill(emitter_, ShapeOf(slot), value, slot.meta().dtype);
}

math::Ints GradientTable::ShapeOf(Slot slot) const {
  if (const std::optional<phi::Shape> shape = slot.meta().shape()) return *shape;
  if (const ir::Value member = ExistingMember(slot))
    return math::SizesOf(emitter_.ToOperand(member));
  return math::SizesOf(emitter_.ToOperands(slot.value)[slot.member]);
}

void GradientTable::Add(Slot slot, Operand gradient) {
  if (!gradient || !needs(slot)) return;
  const TensorMeta meta = gradient.meta();
  if (!Compatible(meta, slot.meta())) {
    throw Error(Invalid("a gradient is ", meta.dtype, " ", meta.ShapeString(), ", but must be ",
                        slot.meta().dtype, " ", slot.meta().ShapeString()));
  }
  // Rules may count on knowing as much of a gradient's shape as of its tensor's.
  if (KnowsLess(meta, slot.meta())) gradient = math::Reshape(gradient, ShapeOf(slot));
  Operand& total = gradients_[slot];
  total = total ? total + gradient : gradient;
}

void GradientTable::Remove(ir::Value value) {
  for (int i = 0; i < SlotCount(value); ++i) gradients_.erase(Slot{value, i});
}

void GradientTable::Apply(const phi::GradientRule& rule, const ir::Operation& operation) {
  Context context(*this, operation);
  RunGradientRule(rule, operation.op(), context);
}

}  // namespace proa::passes
