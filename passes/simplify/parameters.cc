#include "proa/passes/simplify/parameters.h"

#include <utility>

#include "proa/ir/rewrite/rewriter.h"
#include "proa/phi/core/status.h"

namespace proa::passes {
namespace {

absl::StatusOr<bool> Freeze(ir::Program& program) {
  const std::vector<ir::ParameterOp> parameters = ir::TopLevel<ir::ParameterOp>(program);
  for (const ir::ParameterOp parameter : parameters) {
    PROA_ASSIGN_OR_RETURN(phi::Tensor value, ValueOf(parameter));
    ir::Rewriter rewriter(parameter.operation());
    PROA_RETURN_IF_ERROR(
        rewriter.ReplaceWith(parameter.operation(), ir::ConstantAttrs{std::move(value)}, {})
            .status());
  }
  program.parameters().clear();
  return !parameters.empty();
}

}  // namespace

Pass FreezeParameters() {
  return {"freeze-parameters", "Turns parameters into constants.", Freeze};
}

absl::StatusOr<phi::Tensor> ValueOf(ir::ParameterOp parameter) {
  const std::string& name = parameter.attrs().name;
  const ir::Program::Parameters& values = parameter->block()->program().parameters();
  const auto found = values.find(name);
  if (found == values.end() || !found->second.defined())
    return Invalid("parameter '", name, "' has no value");
  const phi::Tensor& value = found->second;
  const phi::TensorMeta& meta = parameter.out().meta();
  if (!Compatible(value.meta(), meta)) {
    return Invalid("parameter '", name, "' is ", value.dtype(), " ", phi::ToString(value.shape()),
                   ", but the program takes ", meta.dtype, " ", meta.ShapeString());
  }
  return value.Reshaped(value.shape(), meta.layout);
}

}  // namespace proa::passes
