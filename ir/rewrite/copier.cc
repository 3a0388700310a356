#include "proa/ir/rewrite/copier.h"

#include <algorithm>
#include <string>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/phi/core/status.h"

namespace proa::ir {

Value Copier::Find(Value original) const {
  const auto found = copies_.find(original);
  return found == copies_.end() ? Value() : found->second;
}

absl::StatusOr<Operation*> Copier::Copy(const Operation& operation, Builder& builder) {
  std::vector<Value> operands = operation.operands();
  for (Value& operand : operands) {
    if (!operand) continue;
    operand = Find(operand);
    if (!operand) return Invalid(operation.Describe(), ": an operand is out of scope");
  }
  std::vector<std::unique_ptr<Block>> regions(operation.region_count());
  for (int i = 0; i < operation.region_count(); ++i) {
    PROA_ASSIGN_OR_RETURN(regions[i], CopyRegion(operation.region(i), builder.program()));
  }
  phi::Op op = change_ ? change_(operation.op()) : operation.op();
  std::string location = builder.location();
  builder.set_location(operation.location());
  const bool declared = operation.is<DataAttrs>() || operation.is<ParameterAttrs>();
  absl::StatusOr<Operation*> copy =
      declared ? builder.Declare(std::move(op), operation.result().type())
               : builder.Create(std::move(op), operands, std::move(regions));
  builder.set_location(std::move(location));
  if (!copy.ok()) return copy;
  for (const Value result : operation.results()) Map(result, (*copy)->result(result.index()));
  return copy;
}

absl::StatusOr<std::unique_ptr<Block>> Copier::CopyRegion(const Block& region, Program& program) {
  auto block = std::make_unique<Block>(program);
  for (int i = 0; i < region.argument_count(); ++i) {
    // A symbol means nothing in another program.
    phi::TensorMeta meta = region.argument(i).meta();
    std::ranges::replace_if(meta.dims, &phi::Dim::is_symbol, phi::Dim::Unknown());
    Map(region.argument(i), block->AddArgument(std::move(meta)));
  }
  Builder builder(*block);
  for (const Operation* operation : region)
    PROA_RETURN_IF_ERROR(Copy(*operation, builder).status());
  return block;
}

}  // namespace proa::ir
