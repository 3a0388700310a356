// Branches and loops. A region may use any value in scope, and ends in a yield of tensors.

#ifndef PROA_IR_OPS_CONTROL_FLOW_H_
#define PROA_IR_OPS_CONTROL_FLOW_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/ir/core/op_view.h"
#include "proa/phi/core/op_registry.h"

namespace proa::ir {

struct YieldAttrs {
  static const phi::OpDef& Def();
};

class YieldOp : public OpView<YieldOp, YieldAttrs> {
 public:
  using OpView::OpView;
  static absl::StatusOr<YieldOp> Build(Builder& builder, absl::Span<const Value> values) {
    return Wrap(builder.Create(YieldAttrs{}, values));
  }
};

struct IfAttrs {
  static const phi::OpDef& Def();
};

// What one of two regions yields, by a bool of one element. The dtypes of the two must agree; the
// shapes need not.
class IfOp : public OpView<IfOp, IfAttrs> {
 public:
  using OpView::OpView;
  Value condition() const { return operation()->operand(0); }
  Block& then_block() const { return operation()->region(0); }
  Block& else_block() const { return operation()->region(1); }
  static absl::StatusOr<IfOp> Build(Builder& builder, Value condition,
                                    std::unique_ptr<Block> then_block,
                                    std::unique_ptr<Block> else_block);
};

struct WhileAttrs {
  static const phi::OpDef& Def();
};

// Takes a condition and n values. While the condition holds, the body takes the n values as
// arguments and yields a new condition and n values. The results are the last n.
class WhileOp : public OpView<WhileOp, WhileAttrs> {
 public:
  using OpView::OpView;
  Value condition() const { return operation()->operand(0); }
  Block& body() const { return operation()->region(0); }

  // An empty body with an argument for each initial value. Build widens the arguments' types where
  // the body changes a shape.
  static std::unique_ptr<Block> NewBody(Program& program, absl::Span<const Value> initial);
  static absl::StatusOr<WhileOp> Build(Builder& builder, Value condition,
                                       absl::Span<const Value> initial,
                                       std::unique_ptr<Block> body);
};

void RegisterControlFlowOps(phi::OpRegistry& registry);

}  // namespace proa::ir

#endif  // PROA_IR_OPS_CONTROL_FLOW_H_
