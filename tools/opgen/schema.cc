#include "proa/tools/opgen/schema.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proa/tools/opgen/python_schema.h"
#include "proa/tools/opgen/yaml_nodes.h"
#include "yaml-cpp/yaml.h"

namespace proa::opgen {
namespace {

std::string DTypeName(const YAML::Node& node) {
  return OneOf(node, "dtype",
               {"bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64",
                "complex64", "complex128", "undefined"});
}

Operand ReadOperand(const YAML::Node& node, bool is_input) {
  Operand operand;
  if (node.IsScalar()) {
    operand.name = Identifier(node);
  } else {
    if (is_input) {
      CheckKeys(node, {"name"}, {"name", "kind", "optional", "decides_shape", "literal"});
    } else {
      CheckKeys(node, {"name"}, {"name", "kind", "optional", "overwrites"});
    }
    operand.name = Identifier(node["name"]);
    if (node["kind"]) {
      operand.kind = is_input
                         ? OneOf(node["kind"], "kind", {"tensor", "tensors", "int_array", "scalar"})
                         : OneOf(node["kind"], "kind", {"tensor", "tensors"});
    }
    operand.optional = Optional(node["optional"], false);
    operand.decides_shape = Optional(node["decides_shape"], operand.kind == "int_array");
    if (node["literal"]) operand.literal_dtype = DTypeName(node["literal"]);
  }
  (operand.is_mutable_attribute() ? operand.legacy_attribute : operand.legacy_slot) =
      operand.is_mutable_attribute() ? operand.name : CamelCase(operand.name);
  return operand;
}

std::string Literal(std::string_view type, const YAML::Node& node) {
  if (absl::ConsumeSuffix(&type, "[]")) {
    std::vector<std::string> elements;
    for (const YAML::Node& element : List(node)) elements.push_back(Literal(type, element));
    return absl::StrCat("{", absl::StrJoin(elements, ", "), "}");
  }
  if (type == "bool") return node.as<bool>() ? "true" : "false";
  if (type == "i32") return absl::StrCat(node.as<int32_t>());
  if (type == "i64") return absl::StrCat(node.as<int64_t>());
  if (type == "str") return absl::StrCat("\"", absl::CEscape(node.as<std::string>()), "\"");
  if (type == "dtype") return absl::StrCat("::proa::phi::DType::k", CamelCase(DTypeName(node)));
  if (!std::isfinite(node.as<double>())) Fail(node, "a default must be finite");
  return absl::StrFormat("%a%s", node.as<double>(), type == "f32" ? "F" : "");
}

Attribute ReadAttribute(const YAML::Node& name, const YAML::Node& node) {
  const std::map<std::string, std::string> cpp_types = {
      {"bool", "bool"},
      {"i32", "int32_t"},
      {"i64", "int64_t"},
      {"f32", "float"},
      {"f64", "double"},
      {"str", "std::string"},
      {"dtype", "::proa::phi::DType"},
      {"scalar", "::proa::phi::Scalar"},
      {"i64[]", "std::vector<int64_t>"},
      {"f64[]", "std::vector<double>"},
      {"scalar[]", "std::vector<::proa::phi::Scalar>"},
  };
  if (!node.IsScalar()) CheckKeys(node, {"type"}, {"type", "default", "saved"});
  // Saved programs hold a few of Paddle's attributes in capitals, such as eigh's UPLO.
  const auto text = name.as<std::string>();
  const bool is_acronym = text.size() > 1 && std::ranges::all_of(text, absl::ascii_isupper);
  Attribute attribute{.name = is_acronym ? text : Identifier(name)};
  attribute.legacy_name = attribute.name;
  const YAML::Node type = node.IsScalar() ? node : node["type"];
  attribute.type = type.as<std::string>();
  if (!attribute.type.empty() && absl::ascii_isupper(attribute.type[0])) {
    std::string_view element = attribute.type;
    attribute.cpp_type = absl::ConsumeSuffix(&element, "[]")
                             ? absl::StrCat("std::vector<", element, ">")
                             : attribute.type;
    if (node.IsMap() && node["default"]) {
      if (node["default"].IsScalar() || node["default"].size() > 0)
        Fail(node["default"], "the default of a C++ type must be {} or []");
      attribute.cpp_default = "{}";
      attribute.default_text = YAML::Dump(node["default"]);
    }
    return attribute;
  }
  if (!cpp_types.contains(attribute.type)) {
    const auto key = [](std::string* out, const auto& entry) { *out += entry.first; };
    Fail(type, "unknown type '", attribute.type,
         "'; expected one of: ", absl::StrJoin(cpp_types, ", ", key));
  }
  attribute.cpp_type = cpp_types.at(attribute.type);
  attribute.saved_type = attribute.type == "scalar" ? "f32" : attribute.type;
  if (node.IsMap() && node["saved"]) {
    attribute.saved_type =
        OneOf(node["saved"], "saved type",
              {"i32", "i64", "f32", "f64", "i32[]", "f32[]", "int_array", "none"});
    const bool is_list =
        attribute.saved_type.ends_with("[]") || attribute.saved_type == "int_array";
    if (attribute.saved_type != "none" && is_list != attribute.type.ends_with("[]")) {
      Fail(node["saved"], "an attribute of type ", attribute.type, " cannot be saved as ",
           attribute.saved_type);
    }
  }
  if (node.IsMap() && node["default"]) {
    attribute.cpp_default = Literal(attribute.type, node["default"]);
    attribute.default_text = YAML::Dump(node["default"]);
  }
  return attribute;
}

void ReadLegacyOperands(const YAML::Node& node, std::vector<Operand>& operands,
                        std::string_view what) {
  for (const auto& entry : Mapping(node)) {
    Operand& operand = Named(operands, entry.first, what);
    if (entry.second.IsScalar()) {
      operand.legacy_slot = entry.second.as<std::string>();
      continue;
    }
    CheckKeys(entry.second, {}, {"slot", "list", "attribute"});
    operand.legacy_slot = Optional<std::string>(entry.second["slot"], "");
    operand.legacy_list_slot = Optional<std::string>(entry.second["list"], "");
    operand.legacy_attribute = Optional(entry.second["attribute"], operand.legacy_attribute);
  }
}

void ReadLegacy(const YAML::Node& node, Op& op) {
  if (node.IsScalar()) {
    op.legacy_name = node.as<std::string>();
    return;
  }
  CheckKeys(node, {"op"}, {"op", "inputs", "outputs", "attributes"});
  op.legacy_name = node["op"].as<std::string>();
  ReadLegacyOperands(node["inputs"], op.inputs, "input");
  ReadLegacyOperands(node["outputs"], op.outputs, "output");
  for (const auto& entry : Mapping(node["attributes"])) {
    Named(op.attributes, entry.first, "attribute").legacy_name = entry.second.as<std::string>();
  }
}

void ReadGradient(const YAML::Node& node, Op& op) {
  if (node.IsScalar()) {
    op.constant_outputs = OneOf(node, "gradient", {"none"}) == "none";
    return;
  }
  CheckKeys(node, {"reads"}, {"reads"});
  op.has_gradient = true;
  std::vector<Operand> operands = op.inputs;
  operands.insert(operands.end(), op.outputs.begin(), op.outputs.end());
  for (const YAML::Node& name : List(node["reads"]))
    op.reads.push_back(Named(operands, name, "input or output").name);
}

void ReadLayout(const YAML::Node& node, Op& op) {
  CheckKeys(node, {"images"}, {"images", "format", "axes", "preferred"});
  for (const YAML::Node& name : List(node["images"])) {
    const Operand& image = Named(op.inputs, name, "input");
    if (image.is_mutable_attribute()) Fail(name, "'", image.name, "' must be a tensor or a list");
    op.layout.images |= 1U << (&image - op.inputs.data());
  }
  if (op.layout.images == 0) Fail(node, "'images' must name an input");
  if (const YAML::Node name = node["format"]) {
    const Attribute& format = Named(op.attributes, name, "attribute");
    if (format.type != "str") Fail(name, "'", format.name, "' must be a str");
    op.layout.format = format.name;
  }
  if (node["axes"]) {
    op.layout.axes = static_cast<int>(&Named(op.inputs, node["axes"], "input") - op.inputs.data());
  }
  op.layout.preferred = Optional(node["preferred"], false);
}

std::optional<Positional> ReadPositional(const YAML::Node& node, const Op& op) {
  if (node && node.IsScalar() && OneOf(node, "c_ops", {"false"}) == "false") return std::nullopt;
  Positional whole;
  for (const Operand& input : op.inputs) whole.arguments.push_back(input.name);
  for (const Attribute& attribute : op.attributes) {
    if (attribute.saved_type != "none") whole.arguments.push_back(attribute.name);
  }
  if (std::ranges::count(op.traits, "placed") > 0) whole.arguments.emplace_back("place");
  for (const Operand& output : op.outputs) whole.returns.push_back(output.name);
  if (!node) return whole;

  CheckKeys(node, {}, {"arguments", "returns", "promotes"});
  whole.promotes = Optional(node["promotes"], false);
  const auto choose = [&](const char* key, std::vector<std::string>& names) {
    if (!node[key]) return;
    const std::vector<std::string> known = std::exchange(names, {});
    for (const YAML::Node& entry : List(node[key])) {
      const std::string& name = names.emplace_back(entry.as<std::string>());
      if (!name.starts_with('_') && std::ranges::count(known, name) == 0)
        Fail(entry, "'", name, "' is not among: ", absl::StrJoin(known, ", "));
    }
  };
  choose("arguments", whole.arguments);
  choose("returns", whole.returns);
  return whole;
}

Op ReadOp(const YAML::Node& node) {
  CheckKeys(node, {"op", "doc", "outputs"},
            {"op", "doc", "inputs", "attributes", "outputs", "traits", "shape", "gradient",
             "decomposition", "kernel_input", "layout", "dialect", "legacy", "promote", "python",
             "c_ops", "amp"});
  Op op{.name = Identifier(node["op"])};
  op.doc = absl::StripAsciiWhitespace(node["doc"].as<std::string>());
  if (node["dialect"]) op.dialect = Identifier(node["dialect"]);
  std::set<std::string> names;
  const auto add = [&](auto& items, auto item, const YAML::Node& at) {
    if (!names.insert(item.name).second) Fail(at, "the name '", item.name, "' is used twice");
    items.push_back(std::move(item));
  };
  for (const YAML::Node& input : List(node["inputs"]))
    add(op.inputs, ReadOperand(input, true), input);
  for (const YAML::Node& output : List(node["outputs"])) {
    add(op.outputs, ReadOperand(output, false), output);
    if (!output.IsMap() || !output["overwrites"]) continue;
    op.outputs.back().overwrites =
        static_cast<int>(&Named(op.inputs, output["overwrites"], "input") - op.inputs.data());
  }
  for (const auto& entry : Mapping(node["attributes"])) {
    add(op.attributes, ReadAttribute(entry.first, entry.second), entry.first);
  }
  if (op.outputs.empty()) Fail(node["outputs"], "an op needs an output");
  for (const YAML::Node& trait : List(node["traits"])) {
    op.traits.push_back(OneOf(trait, "trait",
                              {"elementwise", "commutative", "view", "in_place", "shape_only",
                               "data_dependent", "effect", "composite", "placed"}));
    if (op.inputs.empty() && op.traits.back() != "effect" && op.traits.back() != "placed")
      Fail(trait, "this trait needs an input");
    if (op.inputs.size() < 2 && op.traits.back() == "commutative")
      Fail(trait, "this trait needs two inputs");
  }
  op.shared_rule = Optional<std::string>(node["shape"], "");
  if (node["kernel_input"]) {
    op.kernel_input =
        static_cast<int>(&Named(op.inputs, node["kernel_input"], "input") - op.inputs.data());
  }
  if (node["layout"]) ReadLayout(node["layout"], op);
  if (node["gradient"]) ReadGradient(node["gradient"], op);
  op.composite = std::ranges::count(op.traits, "composite") > 0;
  op.has_decomposition = op.composite || Optional(node["decomposition"], false);
  if (node["legacy"]) ReadLegacy(node["legacy"], op);
  op.python = ReadPythonFunctions(node, op);
  op.c_ops = ReadPositional(node["c_ops"], op);
  for (const YAML::Node& list : List(node["amp"]))
    op.amp.push_back(OneOf(list, "amp list", {"white", "black", "always_black", "keep"}));
  return op;
}

Family ReadFamily(const std::string& path, const YAML::Node& root) {
  CheckKeys(root, {"dialect", "ops"},
            {"family", "doc", "dialect", "includes", "attribute_headers", "ops"});
  Family family{.name = root["family"] ? Identifier(root["family"])
                                       : std::filesystem::path(path).stem().string(),
                .doc = Optional<std::string>(root["doc"], ""),
                .dialect = Identifier(root["dialect"])};
  for (const YAML::Node& header : List(root["includes"]))
    family.includes.push_back(header.as<std::string>());
  for (const YAML::Node& header : List(root["attribute_headers"]))
    family.attribute_headers.push_back(header.as<std::string>());
  std::set<std::string> names;
  for (const YAML::Node& node : List(root["ops"])) {
    family.ops.push_back(ReadOp(node));
    if (!names.insert(family.ops.back().name).second) {
      Fail(node, "op '", family.ops.back().name, "' is defined twice");
    }
  }
  return family;
}

}  // namespace

absl::StatusOr<Family> ParseFamily(const std::string& path, const std::string& text) {
  try {
    return ReadFamily(path, YAML::Load(text));
  } catch (const YAML::BadConversion& error) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ":", error.mark.line + 1, ": this value has the wrong type"));
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ":", std::max(error.mark.line, 0) + 1, ": ", error.msg));
  }
}

std::string CamelCase(const std::string& name) {
  std::string camel;
  for (const std::string_view word : absl::StrSplit(name, '_', absl::SkipEmpty())) {
    camel += absl::ascii_toupper(word[0]);
    camel += word.substr(1);
  }
  return camel;
}

}  // namespace proa::opgen
