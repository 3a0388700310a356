#include "proa/passes/decompose/expand.h"

#include <algorithm>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/support/widening.h"

namespace proa::passes {

phi::DTypeLists ResultDTypes(const ir::Operation& operation) {
  phi::DTypeLists dtypes(operation.result_count());
  for (const ir::Value result : operation.results()) {
    for (const phi::TensorInfo& tensor : result.type().tensors())
      dtypes[result.index()].push_back(tensor.meta.dtype);
  }
  return dtypes;
}

absl::StatusOr<Expansion> Expand(IrEmitter& emitter, const ir::Operation& operation,
                                 phi::Decomposition decomposition) {
  phi::OperandLists inputs;
  PROA_RETURN_IF_ERROR(Catch([&] {
    for (const ir::Value operand : operation.operands())
      inputs.push_back(emitter.ToOperands(operand));
  }));
  // Two empty vectors mark off what is emitted.
  PROA_ASSIGN_OR_RETURN(ir::Operation * begin, emitter.builder().Create(ir::CombineAttrs{}, {}));
  Expansion expansion;
  const absl::Status status = Catch([&] {
    const phi::OperandLists outputs =
        HasHalves(inputs) && !ConvertsItself(operation.def())
            ? ComputeWidened(operation.op(), inputs, ResultDTypes(operation), decomposition)
            : decomposition(operation.op(), inputs);
    for (int i = 0; i < std::ssize(outputs); ++i) {
      expansion.results.push_back(emitter.Pack(outputs[i], operation.result(i).type().is_vector()));
    }
  });
  expansion.results.resize(operation.result_count());
  PROA_ASSIGN_OR_RETURN(ir::Operation * end, emitter.builder().Create(ir::CombineAttrs{}, {}));

  for (ir::Operation* part = end->previous(); part != begin;) {
    ir::Operation* previous = part->previous();
    const bool is_result = std::ranges::count(expansion.results, part, &ir::Value::defining_op) > 0;
    if (!status.ok() || (!is_result && IsDead(*part))) {
      part->Erase();
    } else {
      expansion.operations.push_back(part);
    }
    part = previous;
  }
  begin->Erase();
  end->Erase();
  PROA_RETURN_IF_ERROR(status);
  std::ranges::reverse(expansion.operations);
  return expansion;
}

}  // namespace proa::passes
