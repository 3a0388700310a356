#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "proa/tools/opgen/emit.h"

namespace proa::opgen {
namespace {

using ::absl::StrAppend;
using ::absl::SubstituteAndAppend;

void AppendIndices(const std::vector<Operand>& operands, std::string& out) {
  for (size_t i = 0; i < operands.size(); ++i) {
    SubstituteAndAppend(&out, "  static constexpr int k$0 = $1;\n", CamelCase(operands[i].name), i);
  }
}

void AppendStruct(const Op& op, std::string& out) {
  const std::string name = CamelCase(op.name);
  SubstituteAndAppend(&out, "// $0\nstruct $1Attrs {\n",
                      absl::StrReplaceAll(op.doc, {{"\n", "\n// "}}), name);
  SubstituteAndAppend(&out,
                      "  static const ::proa::phi::OpDef& Def() { return kDef; }\n  static const "
                      "::proa::phi::OpDef kDef;\n");
  AppendIndices(op.inputs, out);
  AppendIndices(op.outputs, out);
  for (const Attribute& attribute : op.attributes) {
    SubstituteAndAppend(&out, "  $0 $1 = $2;\n", attribute.cpp_type, attribute.name,
                        attribute.default_text ? attribute.cpp_default : "{}");
  }
  StrAppend(&out, "};\n");
  if (op.shared_rule.empty() && !op.composite) {
    SubstituteAndAppend(
        &out, "absl::Status $0Shape(const $0Attrs& attrs, ::proa::phi::ShapeContext& context);\n",
        name);
  }
  StrAppend(&out, "\n");
}

// Defines an array and returns its name; C++ has no empty arrays, so "{}" stands for one.
std::string AppendArray(std::string_view type, const std::string& name,
                        const std::vector<std::string>& elements, std::string& out) {
  if (elements.empty()) return "{}";
  SubstituteAndAppend(&out, "constexpr $0 $1[] = {\n    $2};\n", type, name,
                      absl::StrJoin(elements, ",\n    "));
  return name;
}

std::string AppendOperands(const std::string& name, const std::vector<Operand>& operands,
                           std::string& out) {
  std::vector<std::string> elements;
  elements.reserve(operands.size());
  for (const Operand& operand : operands) {
    elements.push_back(absl::Substitute(
        R"({"$0", OperandKind::k$1, $2, $3, DType::k$4, {"$5", "$6", "$7"}, $8})", operand.name,
        operand.kind == "tensors" ? "TensorList" : CamelCase(operand.kind), operand.optional,
        operand.decides_shape, CamelCase(operand.literal_dtype), operand.legacy_slot,
        operand.legacy_list_slot, operand.legacy_attribute, operand.overwrites));
  }
  return AppendArray("OperandDef", name, elements, out);
}

void AppendDefinition(const Family& family, const Op& op, std::string& out) {
  const std::string name = CamelCase(op.name);
  std::vector<std::string> fields;
  fields.reserve(op.attributes.size());
  for (const Attribute& attribute : op.attributes) {
    fields.push_back(
        absl::Substitute(R"(DefineAttribute<$0Attrs, &$0Attrs::$1>("$1", "$2", $3, "$4", "$5"))",
                         name, attribute.name, attribute.type, !attribute.default_text,
                         attribute.legacy_name, attribute.saved_type));
  }
  const std::string inputs = AppendOperands("k" + name + "InputDefs", op.inputs, out);
  const std::string outputs = AppendOperands("k" + name + "OutputDefs", op.outputs, out);
  const std::string attributes =
      AppendArray("AttributeDef", "k" + name + "AttributeDefs", fields, out);
  const std::string traits =
      absl::StrJoin(op.traits, ", ", [](std::string* to, const std::string& trait) {
        StrAppend(to, "Trait::k", CamelCase(trait));
      });
  const std::string own_rule =
      absl::StrCat(op.composite ? "InferByDecomposing(Decompose" + name + ", " : name + "Shape(",
                   "*static_cast<const ", name, "Attrs*>(attrs), context)");
  const std::string rule = op.shared_rule.empty() ? own_rule : op.shared_rule + "(context)";
  SubstituteAndAppend(&out, R"(constinit const OpDef $0Attrs::kDef = {
    "$1", "$2", $3, $4, $5, TraitSet($6), $7, "$8", DefaultAttrs<$0Attrs>,
    [](const void* attrs, ShapeContext& context) { return $9; })",
                      name, op.dialect.empty() ? family.dialect : op.dialect, op.name, inputs,
                      outputs, attributes, traits, op.kernel_input, op.legacy_name, rule);
  if (op.composite) {
    SubstituteAndAppend(&out, R"(,
    [](const ::proa::phi::Op& op, absl::Span<const ::proa::phi::OperandList> inputs) {
      return Decompose$0(op.as<$0Attrs>(), inputs);
    })",
                        name);
  } else {
    StrAppend(&out, ", nullptr");
  }
  SubstituteAndAppend(&out, ", {$0U, $1, \"$2\", $3}};\n\n", op.layout.images, op.layout.axes,
                      op.layout.format, op.layout.preferred);
}

}  // namespace

std::string DefinitionsHeader(const Family& family, const Target& target) {
  std::string includes;
  for (const std::string& header : family.attribute_headers)
    StrAppend(&includes, "#include \"", header, "\"\n");
  std::string out = absl::Substitute(R"(// Written by opgen from the $0 family.
#pragma once

#include <cstdint>
#include <algorithm>
#include <string>
#include <vector>

#include "proa/phi/core/op.h"
$2
namespace proa::phi {
class OpRegistry;
}

namespace $1 {

)",
                                     family.name, target.cpp_namespace, includes);
  for (const Op& op : family.ops) AppendStruct(op, out);
  SubstituteAndAppend(&out, "void Register$0Ops(::proa::phi::OpRegistry& registry);\n\n}\n",
                      CamelCase(family.name));
  return out;
}

std::string DefinitionsSource(const Family& family, const Target& target) {
  std::string out = absl::Substitute(R"(// Written by opgen from the $0 family.
#include "$1"

#include "proa/phi/core/op_registry.h"
#include "proa/phi/ops/support/shared_rules.h"
)",
                                     family.name, target.definitions_header);
  if (std::ranges::any_of(family.ops, &Op::composite)) {
    StrAppend(&out, "#include \"",
              absl::StrReplaceAll(target.definitions_header, {{"_ops.h", "_rules.h"}}),
              "\"\n#include \"proa/phi/ops/support/composite_shape.h\"\n");
  }
  for (const std::string& header : family.includes) StrAppend(&out, "#include \"", header, "\"\n");
  StrAppend(&out, "\nnamespace ", target.cpp_namespace, " {\nusing namespace ::proa::phi;\n\n");
  for (const Op& op : family.ops) AppendDefinition(family, op, out);
  SubstituteAndAppend(&out, "void Register$0Ops(OpRegistry& registry) {\n", CamelCase(family.name));
  for (const Op& op : family.ops)
    StrAppend(&out, "  registry.Add(", CamelCase(op.name), "Attrs::Def());\n");
  return out + "}\n\n}\n";
}

}  // namespace proa::opgen
