#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "proa/tools/opgen/emit_python.h"
#include "proa/tools/opgen/schema.h"

namespace proa::opgen {
namespace {

using ::absl::SubstituteAndAppend;

std::string Names(const std::vector<std::string>& names) {
  return absl::StrCat("[",
                      absl::StrJoin(names, ", ",
                                    [](std::string* out, const auto& name) {
                                      SubstituteAndAppend(out, "'$0'", name);
                                    }),
                      "]");
}

// The input that an output is written into: the one that the YAML names, or `x` for `x_out`.
std::string Target(const Op& op, const Operand& output) {
  if (output.overwrites >= 0) return op.inputs[output.overwrites].name;
  const auto input = std::ranges::find_if(
      op.inputs, [&](const Operand& each) { return each.name + "_out" == output.name; });
  return input == op.inputs.end() ? "" : input->name;
}

std::string Entry(const Op& op, bool is_paddles) {
  std::string out = absl::Substitute("    '$0': OpEntry(\n        inputs=[", op.name);
  for (const Operand& input : op.inputs) {
    SubstituteAndAppend(&out, "Input('$0', '$1', '$2', '$3'), ", input.name, input.kind,
                        input.legacy_slot, input.legacy_attribute);
  }
  out += "],\n        attributes={";
  for (const Attribute& attribute : op.attributes) {
    SubstituteAndAppend(&out, "'$0': '$1', ", attribute.name, attribute.legacy_name);
  }
  out += "},\n        outputs=[";
  for (const Operand& output : op.outputs) {
    SubstituteAndAppend(&out, "Output('$0', '$1', '$2'), ", output.name, output.legacy_slot,
                        Target(op, output));
  }
  out += "],\n";
  if (is_paddles && op.c_ops) {
    SubstituteAndAppend(&out, "        arguments=$0,\n        returns=$1,\n",
                        Names(op.c_ops->arguments), Names(op.c_ops->returns));
  }
  const auto any_function = [&](auto test) {
    return std::ranges::any_of(op.python, test) ? "True" : "False";
  };
  SubstituteAndAppend(
      &out, "        in_place=$0,\n        promotes=$1,\n        legacy='$2',\n        amp=$3,\n",
      any_function([](const PythonFunction& each) { return !each.in_place.empty(); }),
      op.c_ops && op.c_ops->promotes ? "True" : any_function([](const PythonFunction& each) {
        return each.promote == "common" || each.promote == "widest" ||
               !each.binary_operator.empty();
      }),
      op.legacy_name, Names(op.amp));
  return out + "    ),\n";
}

}  // namespace

std::string PythonOpTable(absl::Span<const Family> families) {
  std::string out = R"("""Every op of phi/ops, by name. Written by opgen."""

from proa._op_entry import Input, OpEntry, Output

OPS: dict[str, OpEntry] = {
)";
  for (const Family& family : families) {
    for (const Op& op : family.ops) {
      out += Entry(op, (op.dialect.empty() ? family.dialect : op.dialect) == "pd_op");
    }
  }
  return out + "}\n";
}

}  // namespace proa::opgen
