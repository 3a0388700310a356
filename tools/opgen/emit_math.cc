#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "proa/tools/opgen/emit.h"

namespace proa::opgen {
namespace {

using ::absl::StrAppend;
using ::absl::SubstituteAndAppend;

std::string TypeOf(const Operand& operand) {
  if (operand.is_mutable_attribute())
    return operand.kind == "scalar" ? "::proa::math::Number" : "::proa::math::Ints";
  return operand.kind == "tensors" ? "::proa::phi::OperandList" : "::proa::phi::Operand";
}

std::string Unpacked(const Operand& output, size_t index) {
  return absl::Substitute(
      output.kind == "tensors" ? "std::move(outputs[$0])" : "::proa::math::First(outputs[$0])",
      index);
}

// The functions are not inline: every rule includes them all, and would compile them all.
void AppendFunctions(const Op& op, const Target& target, std::string& header, std::string& source) {
  const std::string name = CamelCase(op.name);
  const auto tensor = std::ranges::find_if(op.inputs, [](const Operand& input) {
    return !input.is_mutable_attribute() && !input.optional;
  });
  std::string parameters = tensor == op.inputs.end() ? "::proa::phi::Emitter& emitter, " : "";
  std::string call = "(::proa::math::Call(emitter, std::move(attrs))";
  if (tensor != op.inputs.end()) {
    const std::string first =
        tensor->kind == "tensors" ? "::proa::math::First(" + tensor->name + ")" : tensor->name;
    call = "(::proa::math::Call(" + first + ".emitter(), std::move(attrs))";
  }
  for (const Operand& input : op.inputs) {
    StrAppend(&parameters, "const ", TypeOf(input), "& ", input.name, ", ");
    StrAppend(&call, " << ", input.name);
  }
  StrAppend(&parameters, "::", target.attrs_namespace, "::", name, "Attrs attrs");

  SubstituteAndAppend(&header, "// $0\n$1 $2($3 = {});\n",
                      absl::StrReplaceAll(op.doc, {{"\n", "\n// "}}), TypeOf(op.outputs[0]), name,
                      parameters);
  SubstituteAndAppend(&source, "$0 $1($2) {\n  auto outputs = $3).Emit(1);\n  return $4;\n}\n",
                      TypeOf(op.outputs[0]), name, parameters, call, Unpacked(op.outputs[0], 0));
  if (op.outputs.size() == 1) return;
  std::string fields;
  std::string values;
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    StrAppend(&fields, "  ", TypeOf(op.outputs[i]), " ", op.outputs[i].name, ";\n");
    StrAppend(&values, Unpacked(op.outputs[i], i), ", ");
  }
  SubstituteAndAppend(&header, R"(struct $0Outputs {
$1};
$0Outputs $0All($2 = {}, ::proa::phi::OutputSet wanted = ::proa::phi::kAllOutputs);
)",
                      name, fields, parameters);
  SubstituteAndAppend(&source, R"($0Outputs $0All($1, ::proa::phi::OutputSet wanted) {
  auto outputs = $2).Emit(wanted);
  return {$3};
}
)",
                      name, parameters, call, values);
}

uint32_t ReadBits(const Op& op, const std::vector<Operand>& operands) {
  uint32_t bits = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_mutable_attribute() || std::ranges::count(op.reads, operands[i].name) > 0)
      bits |= 1U << i;
  }
  return bits;
}

std::string Preamble(const Family& family, const Target& target, const std::string& include) {
  return absl::Substitute(
      "// Written by opgen from the $0 family.\n#pragma once\n\n#include \"$1\"\n#include "
      "\"$2\"\n\nnamespace $3 {\n\n",
      family.name, target.definitions_header, include, target.cpp_namespace);
}

}  // namespace

std::string MathHeader(const Family& family, const Target& target) {
  std::string out = Preamble(family, target, "proa/phi/ops/support/math_arguments.h");
  std::string source;
  for (const Op& op : family.ops) AppendFunctions(op, target, out, source);
  return out + "\n}\n";
}

std::string MathSource(const Family& family, const Target& target) {
  std::string out = absl::Substitute(
      "// Written by opgen from the $0 family.\n#include \"$1\"\n\nnamespace $2 {\n\n", family.name,
      absl::StrReplaceAll(target.definitions_header, {{"_ops.h", "_math.h"}}),
      target.cpp_namespace);
  std::string header;
  for (const Op& op : family.ops) AppendFunctions(op, target, header, out);
  return out + "\n}\n";
}

std::string RulesHeader(const Family& family, const Target& target) {
  std::string out = Preamble(family, target, "proa/phi/ops/support/rules.h");
  std::string gradients;
  std::string decompositions;
  for (const Op& op : family.ops) {
    const std::string name = CamelCase(op.name);
    if (op.constant_outputs)
      SubstituteAndAppend(&gradients, "  rules.AddGradient($0Attrs::Def(), {});\n", name);
    if (op.has_gradient) {
      SubstituteAndAppend(
          &out, "void $0Gradient(const $0Attrs& attrs, ::proa::phi::GradientContext& context);\n",
          name);
      SubstituteAndAppend(
          &gradients,
          R"(  rules.AddGradient($0Attrs::Def(), {$1, $2, [](const ::proa::phi::Op& op, ::proa::phi::GradientContext& context) {
    $0Gradient(op.as<$0Attrs>(), context);
  }});
)",
          name, ReadBits(op, op.inputs), ReadBits(op, op.outputs));
    }
    if (op.has_decomposition) {
      SubstituteAndAppend(&out,
                          "::proa::phi::OperandLists Decompose$0(const $0Attrs& attrs, "
                          "absl::Span<const ::proa::phi::OperandList> inputs);\n",
                          name);
    }
    if (op.has_decomposition && !op.composite) {  // A composite op's is in its definition.
      SubstituteAndAppend(
          &decompositions,
          R"(  rules.AddDecomposition($0Attrs::Def(), [](const ::proa::phi::Op& op, absl::Span<const ::proa::phi::OperandList> inputs) {
    return Decompose$0(op.as<$0Attrs>(), inputs);
  });
)",
          name);
    }
  }
  SubstituteAndAppend(&out, R"(
inline void Register$0Gradients(::proa::phi::RuleRegistry& rules) {
$1}

inline void Register$0Decompositions(::proa::phi::RuleRegistry& rules) {
$2}

}
)",
                      CamelCase(family.name), gradients, decompositions);
  return out;
}

}  // namespace proa::opgen
