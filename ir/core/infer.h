// Type inference. Errors name the operation and its place.

#ifndef PROA_IR_CORE_INFER_H_
#define PROA_IR_CORE_INFER_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/op.h"

namespace proa::ir {

// The definition of an op with phi::Trait::kStructural. It may take any number of operands.
struct StructuralDef : phi::OpDef {
  int regions = 0;
  bool terminator = false;  // It ends a region, and stands nowhere else.
  bool top_level = false;   // It stands only in a program's body.
  // Checks the operation, and gives the types that its results have.
  absl::StatusOr<std::vector<Type>> (*result_types)(const Operation&) = nullptr;
  // Brings the types of the regions' arguments, and so of their operations, up to date. Null if
  // the regions take no arguments.
  absl::Status (*infer_regions)(Operation&) = nullptr;
};

template <typename Attrs>
constexpr StructuralDef DefineStructural(std::string_view dialect, std::string_view name,
                                         decltype(StructuralDef::result_types) result_types) {
  StructuralDef def;
  def.dialect = dialect;
  def.name = name;
  def.traits = TraitSet(phi::Trait::kStructural);
  def.default_attrs = phi::DefaultAttrs<Attrs>;
  def.result_types = result_types;
  return def;
}

// Null unless the op is structural.
const StructuralDef* AsStructural(const phi::OpDef& def);

// What the operation's operands, attributes and regions say of its results.
absl::StatusOr<std::vector<Type>> ResultTypes(const Operation& operation);

// Sets the types of the results, and of everything in the regions, anew.
absl::Status InferTypes(Operation& operation);
absl::Status InferTypes(const Block& block);

}  // namespace proa::ir

#endif  // PROA_IR_CORE_INFER_H_
