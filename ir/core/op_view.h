#ifndef PROA_IR_CORE_OP_VIEW_H_
#define PROA_IR_CORE_OP_VIEW_H_

#include "absl/status/statusor.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/program.h"

namespace proa::ir {

// The base of the typed op classes, such as Conv2dOp: a nullable pointer to an Operation, passed by
// value.
template <typename Derived, typename AttrsType>
class OpView {
 public:
  using Attrs = AttrsType;

  OpView() = default;
  // Null unless `operation` is this op.
  explicit OpView(Operation* operation)
      : operation_(operation != nullptr && operation->is<Attrs>() ? operation : nullptr) {}
  // The op that defines `value`, if it is this one.
  static Derived Of(Value value) { return Derived(value.defining_op()); }

  explicit operator bool() const { return operation_ != nullptr; }
  Operation* operation() const { return operation_; }
  Operation* operator->() const { return operation_; }
  const Attrs& attrs() const { return operation_->op().template as<Attrs>(); }

 protected:
  static absl::StatusOr<Derived> Wrap(const absl::StatusOr<Operation*>& created) {
    if (!created.ok()) return created.status();
    return Derived(*created);
  }

 private:
  Operation* operation_ = nullptr;
};

}  // namespace proa::ir

#endif  // PROA_IR_CORE_OP_VIEW_H_
