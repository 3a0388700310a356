#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "proa/tools/opgen/emit.h"

namespace proa::opgen {
namespace {

using ::absl::SubstituteAndAppend;

std::string ParameterType(const Operand& input) {
  if (input.kind == "tensors") return "const ::proa::ir::ListArg&";
  if (input.is_mutable_attribute()) return "const ::proa::ir::" + CamelCase(input.kind) + "Arg&";
  return "::proa::ir::Value";
}

void AppendClass(const Op& op, const Target& target, std::string& out) {
  const std::string name = CamelCase(op.name);
  SubstituteAndAppend(&out, R"(class $0Op : public ::proa::ir::OpView<$0Op, ::$1::$0Attrs> {
 public:
  using OpView::OpView;
)",
                      name, target.attrs_namespace);
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    SubstituteAndAppend(&out,
                        "  ::proa::ir::Value $0() const { return operation()->operand($1); }\n",
                        op.inputs[i].name, i);
  }
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    SubstituteAndAppend(&out,
                        "  ::proa::ir::Value $0() const { return operation()->result($1); }\n",
                        op.outputs[i].name, i);
  }
  std::string parameters;
  std::vector<std::string> arguments;
  for (const Operand& input : op.inputs) {
    absl::StrAppend(&parameters, ParameterType(input), " ", input.name, ", ");
    arguments.push_back(input.name);
  }
  SubstituteAndAppend(
      &out,
      R"(  static absl::StatusOr<$0Op> Build(::proa::ir::Builder& builder, $1Attrs attrs = {}) {
    return Wrap(::proa::ir::BuildFromArgs(builder, std::move(attrs), {$2}));
  }
};

)",
      name, parameters, absl::StrJoin(arguments, ", "));
}

}  // namespace

std::string IrHeader(const Family& family, const Target& target) {
  std::string out = absl::Substitute(R"(// Written by opgen from the $0 family.
#pragma once

#include "$1"
#include "proa/ir/core/op_view.h"
#include "proa/ir/ops/arguments.h"

namespace $2 {

)",
                                     family.name, target.definitions_header, target.cpp_namespace);
  for (const Op& op : family.ops) AppendClass(op, target, out);
  return out + "}\n";
}

}  // namespace proa::opgen
