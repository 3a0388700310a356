#include "proa/tools/opgen/python_schema.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proa/tools/opgen/yaml_nodes.h"

namespace proa::opgen {
namespace {

std::string Trimmed(std::string_view text) { return std::string(absl::StripAsciiWhitespace(text)); }

std::string PythonLiteral(std::string_view type, const YAML::Node& node) {
  if (absl::ConsumeSuffix(&type, "[]")) {
    std::string members;
    for (const YAML::Node& member : node)
      absl::StrAppend(&members, PythonLiteral(type, member), ",");
    return absl::StrCat("(", members, ")");
  }
  if (type == "bool") return node.as<bool>() ? "True" : "False";
  auto text = node.as<std::string>();
  if (type.starts_with('f') && text.find_first_of(".eE") == std::string::npos) return text + ".0";
  if (type == "dtype" && text == "undefined") return "None";
  return type == "str" || type == "dtype" ? absl::StrCat("\"", text, "\"") : text;
}

// The inputs, the attributes and `name`.
std::vector<PythonParameter> DefaultParameters(const Op& op) {
  std::vector<PythonParameter> parameters;
  for (const Operand& input : op.inputs) {
    parameters.push_back({.name = input.name, .default_value = input.optional ? "None" : ""});
  }
  for (const Attribute& attribute : op.attributes) {
    parameters.push_back({.name = attribute.name});
    if (!attribute.default_text) continue;
    parameters.back().default_value =
        PythonLiteral(attribute.type, YAML::Load(*attribute.default_text));
  }
  parameters.push_back({.name = "name", .default_value = "None"});
  return parameters;
}

// "x, axis: tuple[int, int] = (0, 1)" has two.
std::vector<PythonParameter> ParseParameters(const std::string& signature) {
  std::vector<std::string> pieces(1);
  int depth = 0;
  for (const char c : signature) {
    if (absl::StrContains("([", c)) ++depth;
    if (absl::StrContains(")]", c)) --depth;
    if (c == ',' && depth == 0) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  using Halves = std::pair<std::string_view, std::string_view>;
  std::vector<PythonParameter> parameters;
  for (const std::string& piece : pieces) {
    const Halves assignment = absl::StrSplit(piece, absl::MaxSplits('=', 1));
    const Halves annotation = absl::StrSplit(assignment.first, absl::MaxSplits(':', 1));
    parameters.push_back(
        {Trimmed(annotation.first), Trimmed(annotation.second), Trimmed(assignment.second)});
  }
  return parameters;
}

// Python itself would refuse these only when the package is imported.
void CheckParameters(const YAML::Node& at, const std::vector<PythonParameter>& parameters) {
  std::set<std::string> names;
  bool after_default = false;
  for (const auto& [name, type, default_value] : parameters) {
    if (!names.insert(name).second) Fail(at, "the parameter '", name, "' is used twice");
    if (name == "*") continue;
    const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, fits) || IsPythonKeyword(name)) {
      Fail(at, "a Python parameter cannot be called '", name, "'");
    }
    if (after_default && default_value.empty() && !names.contains("*")) {
      Fail(at, "the parameter '", name, "' needs a default, since an earlier one has one");
    }
    after_default |= !default_value.empty();
  }
}

PythonParameter* FindParameter(PythonFunction& function, const std::string& name) {
  const auto found = std::ranges::find(function.parameters, name, &PythonParameter::name);
  return found == function.parameters.end() ? nullptr : &*found;
}

void SetTypeUnlessGiven(PythonParameter& parameter, const std::string& type) {
  if (!parameter.type.empty()) return;
  parameter.type = parameter.default_value == "None" ? type + " | None" : type;
}

// Settles the expression for an input or an attribute. Returns the parameter, if it is just one.
PythonParameter* Connect(const YAML::Node& node, const std::string& name, bool required,
                         PythonFunction& function) {
  if (FindParameter(function, name) != nullptr) function.arguments.try_emplace(name, name);
  if (function.arguments.contains(name)) return FindParameter(function, function.arguments[name]);
  if (required) Fail(node, "nothing gives '", name, "'; add it to the signature, or to `call`");
  return nullptr;
}

void ConnectInputs(const YAML::Node& node, const Op& op, PythonFunction& function) {
  const bool pair = !function.binary_operator.empty() ||
                    (!function.promote.empty() && function.promote != "float");
  if (pair &&
      (op.inputs.size() < 2 || op.inputs[0].kind != "tensor" || op.inputs[1].kind != "tensor")) {
    Fail(node, "this needs an op whose first two inputs are tensors");
  }
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    const Operand& input = op.inputs[i];
    PythonParameter* parameter = Connect(node, input.name, !input.optional, function);
    if (parameter != nullptr) {
      SetTypeUnlessGiven(*parameter, pair && i == 1 ? "Operand" : PythonType(input));
    }
    const bool promoted = pair ? i < 2 : input.kind == "tensor" && !input.optional;
    if (function.promote.empty() || !promoted) continue;
    if (parameter == nullptr)
      Fail(node, "'", input.name, "' is promoted, so it must be a parameter");
    function.promoted.push_back(parameter->name);
  }
}

void ConnectAttributes(const YAML::Node& node, const Op& op, PythonFunction& function) {
  for (const Attribute& attribute : op.attributes) {
    PythonParameter* parameter = Connect(node, attribute.name, !attribute.default_text, function);
    if (parameter == nullptr) continue;
    SetTypeUnlessGiven(*parameter, PythonType(attribute));
    if (attribute.type != "dtype") continue;
    const std::string& name = parameter->name;
    function.arguments[attribute.name] =
        absl::StrCat(parameter->default_value == "None" ? "None if " + name + " is None else " : "",
                     "to_dtype(", name, ")");
  }
}

void ReadCall(const YAML::Node& node, Op op, PythonFunction& function) {
  for (const auto& entry : Mapping(node["call"])) {
    const auto name = entry.first.as<std::string>();
    if (std::ranges::count(op.inputs, name, &Operand::name) == 0) {
      Named(op.attributes, entry.first, "input or attribute");
    }
    function.arguments[name] = entry.second.as<std::string>();
  }
  ConnectInputs(node, op, function);
  ConnectAttributes(node, op, function);
  for (PythonParameter& parameter : function.parameters) {
    if (parameter.name == "name") SetTypeUnlessGiven(parameter, "str");
    if (parameter.name == "out" && parameter.type.empty()) {
      SetTypeUnlessGiven(parameter, "Tensor");
      function.delivers = true;
    }
    if (parameter.type.empty() && parameter.name != "*") {
      Fail(node, "the parameter '", parameter.name,
           "' needs a type, since it goes straight to no input or attribute");
    }
  }
}

std::vector<int> ReadReturns(const YAML::Node& node, std::vector<Operand> outputs) {
  if (!node) return {0};
  const auto index = [&](const YAML::Node& name) {
    return static_cast<int>(&Named(outputs, name, "output") - outputs.data());
  };
  if (node.IsScalar()) return {index(node)};
  std::vector<int> returns;
  for (const YAML::Node& name : List(node)) returns.push_back(index(name));
  if (returns.empty()) Fail(node, "a function must return an output");
  return returns;
}

void CheckTakesTensorFirst(const YAML::Node& node, const Op& op, const PythonFunction& function) {
  const PythonParameter& first = function.parameters.front();
  if (function.places.contains("Tensor") && !first.type.starts_with("Tensor")) {
    Fail(node, "a method takes a Tensor first; leave Tensor out of `in`");
  }
  if (function.in_place.empty()) return;
  const auto argument = function.arguments.find(op.inputs.empty() ? "" : op.inputs[0].name);
  if (first.type != "Tensor" || argument == function.arguments.end() ||
      argument->second != first.name || function.returns != std::vector{0}) {
    Fail(node["in_place"], "in place, the first parameter must go straight to the first input, ",
         "and the first output be the result");
  }
}

PythonFunction ReadFunction(const YAML::Node& node, const Op& op, const std::string& promote) {
  CheckKeys(node, {},
            {"name", "synonyms", "in", "doc", "signature", "call", "imports", "returns",
             "torch_keywords", "spread", "in_place", "operator"});
  PythonFunction function{.name = node["name"] ? Identifier(node["name"]) : op.name,
                          .doc = Trimmed(Optional(node["doc"], op.doc)),
                          .promote = promote,
                          .returns = ReadReturns(node["returns"], op.outputs),
                          .torch_keywords = Optional(node["torch_keywords"], false)};
  for (const YAML::Node& name : List(node["synonyms"])) {
    function.synonyms.push_back(Identifier(name));
  }
  for (const YAML::Node& place : List(node["in"])) {
    function.places.insert(OneOf(place, "place", {"proa", "Tensor", "linalg", "nn.functional"}));
  }
  if (function.places.empty()) function.places = {"proa", "Tensor"};
  for (const YAML::Node& name : List(node["imports"])) {
    function.imports.push_back(name.as<std::string>());
    if (!absl::StrContains(function.imports.back(), '.')) Fail(name, "expected MODULE.NAME");
  }
  if (node["in_place"]) function.in_place = OneOf(node["in_place"], "form", {"true", "retype"});
  if (node["operator"]) {
    function.binary_operator =
        OneOf(node["operator"], "operator",
              {"+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", "<=", ">", ">="});
  }
  function.parameters = node["signature"] ? ParseParameters(node["signature"].as<std::string>())
                                          : DefaultParameters(op);
  CheckParameters(node, function.parameters);
  if (node["spread"]) {
    function.spread = static_cast<int>(&Named(function.parameters, node["spread"], "parameter") -
                                       function.parameters.data());
  }
  ReadCall(node, op, function);
  CheckTakesTensorFirst(node, op, function);
  return function;
}

}  // namespace

std::vector<PythonFunction> ReadPythonFunctions(const YAML::Node& node, const Op& op) {
  const std::string promote =
      node["promote"] ? OneOf(node["promote"], "promotion", {"float", "common", "widest", "bool"})
                      : "";
  const YAML::Node python = node["python"];
  if (!python) return {};
  if (python.IsMap()) return {ReadFunction(python, op, promote)};
  if (python.IsScalar()) {
    OneOf(python, "value", {"true"});
    // An empty mapping on the same line, which is where a mistake will be reported.
    return {ReadFunction(YAML::Load(std::string(python.Mark().line, '\n') + "{}"), op, promote)};
  }
  std::vector<PythonFunction> functions;
  for (const YAML::Node& each : List(python)) functions.push_back(ReadFunction(each, op, promote));
  return functions;
}

std::string PythonType(const Operand& input) {
  if (input.kind == "int_array") return "Size | Shape";
  if (input.kind == "scalar") return "Operand";
  return input.kind == "tensors" ? "Sequence[Tensor]" : "Tensor";
}

std::string PythonType(const Attribute& attribute) {
  const std::string& type = attribute.type;
  if (absl::ascii_isupper(type[0])) return "Any";  // A C++ type, of a fused op.
  if (type == "bool" || type == "str") return type;
  if (type == "dtype") return "DTypeLike";
  const std::string number = type.starts_with('i') ? "int" : "float";
  return type.ends_with("[]") || type == "int_array" ? "Sequence[" + number + "]" : number;
}

bool IsPythonKeyword(const std::string& name) {
  constexpr auto kKeywords = std::to_array<std::string_view>(
      {"and",    "as",   "assert", "async",  "await",  "break",   "class",    "continue",
       "def",    "del",  "elif",   "else",   "except", "finally", "for",      "from",
       "global", "if",   "import", "in",     "is",     "lambda",  "nonlocal", "not",
       "or",     "pass", "raise",  "return", "try",    "while",   "with",     "yield"});
  return std::ranges::count(kKeywords, name) > 0;
}

}  // namespace proa::opgen
