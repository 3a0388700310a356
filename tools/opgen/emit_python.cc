#include "proa/tools/opgen/emit_python.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "proa/tools/opgen/python_schema.h"

namespace proa::opgen {
namespace {

using ::absl::StrAppend;
using ::absl::StrCat;
using ::absl::SubstituteAndAppend;

// The body's first statement, filled to the width of a terminal.
std::string Docstring(const std::string& text) {
  constexpr size_t kWidth = 80;
  const std::string escaped = absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}});
  std::vector<std::string> lines;
  for (const std::string_view paragraph : absl::StrSplit(escaped, '\n')) {
    lines.emplace_back();
    for (const std::string_view word : absl::StrSplit(paragraph, ' ', absl::SkipEmpty())) {
      if (!lines.back().empty() && lines.back().size() + word.size() >= kWidth)
        lines.emplace_back();
      StrAppend(&lines.back(), lines.back().empty() ? "" : " ", word);
    }
  }
  return StrCat("    \"\"\"", absl::StrJoin(lines, "\n    "), "\"\"\"\n");
}

std::string Documentation(const PythonFunction& function) {
  if (function.promote == "float") return function.doc + "\n\nIntegers and bools become float32.";
  if (function.promote.empty() && function.binary_operator.empty()) return function.doc;
  return function.doc + "\n\nThe two operands are promoted to one dtype.";
}

std::string ResultType(const Operand& output) {
  return output.kind == "tensors" ? "list[Tensor]" : "Tensor";
}

std::string ResultType(const Op& op, const PythonFunction& function) {
  std::vector<std::string> types;
  for (const int output : function.returns) types.push_back(ResultType(op.outputs[output]));
  return types.size() == 1 ? types[0] : StrCat("tuple[", absl::StrJoin(types, ", "), "]");
}

std::string Header(const Op& op, const PythonFunction& function) {
  const auto declare = [](std::string* out, const PythonParameter& parameter) {
    StrAppend(out, parameter.name, parameter.type.empty() ? "" : ": ", parameter.type,
              parameter.default_value.empty() ? "" : " = ", parameter.default_value);
  };
  return StrCat("\n\n", function.spread ? StrCat("@spread(", *function.spread, ")\n") : "",
                function.torch_keywords ? "@aliased\n" : "", "def ", function.name, "(",
                absl::StrJoin(function.parameters, ", ", declare), ") -> ",
                ResultType(op, function), ":\n");
}

// What stands between the parentheses of a call of the op.
std::string Arguments(const Op& op, const PythonFunction& function) {
  std::vector<std::string> arguments;
  for (const Operand& input : op.inputs) {
    const auto given = function.arguments.find(input.name);
    arguments.push_back(given == function.arguments.end() ? "None" : given->second);
  }
  for (const Attribute& attribute : op.attributes) {
    const auto given = function.arguments.find(attribute.name);
    if (given == function.arguments.end()) continue;
    arguments.push_back(IsPythonKeyword(attribute.name)
                            ? StrCat("**{\"", attribute.name, "\": ", given->second, "}")
                            : StrCat(attribute.name, "=", given->second));
  }
  return absl::StrJoin(arguments, ", ");
}

std::string Promotion(const PythonFunction& function) {
  std::string out;
  if (function.promote == "float") {
    for (const std::string& name : function.promoted) {
      SubstituteAndAppend(&out, "    $0 = floating($0)\n", name);
    }
  } else if (!function.promote.empty()) {
    const std::map<std::string, std::string> helpers = {
        {"common", "_C.promote"}, {"widest", "widened"}, {"bool", "truths"}};
    SubstituteAndAppend(&out, "    $0 = $1($0)\n", absl::StrJoin(function.promoted, ", "),
                        helpers.at(function.promote));
  }
  return out;
}

// Appends what must come first to `body`. The call names its right operand twice.
std::string OperatorCall(const Op& op, const PythonFunction& function, std::string& body) {
  const std::string& right = op.inputs[1].name;
  if (const std::string& given = function.arguments.at(right); given != right) {
    SubstituteAndAppend(&body, "    $0 = $1\n", right, given);
  }
  const std::string& sign = function.binary_operator;
  const bool compares = sign.find_first_of("=<>") != std::string::npos;
  return absl::Substitute(compares ? "compared($0) $2 $1" : "left_operand($0, $1) $2 $1",
                          function.arguments.at(op.inputs[0].name), right, sign);
}

std::string Definition(const Op& op, const PythonFunction& function) {
  std::string out =
      StrCat(Header(op, function), Docstring(Documentation(function)), Promotion(function));
  std::string result = StrCat("ops.", op.name, "(", Arguments(op, function), ")");
  if (!function.binary_operator.empty()) {
    result = OperatorCall(op, function, out);
  } else if (function.returns != std::vector{0}) {
    SubstituteAndAppend(&out, "    outputs = ops.$0.all($1)\n    result: $2 = $3\n", op.name,
                        Arguments(op, function), ResultType(op, function),
                        absl::StrJoin(function.returns, ", ", [](std::string* text, int output) {
                          StrAppend(text, "outputs[", output, "]");
                        }));
    result = "result";
  }
  return StrCat(out, "    return ", function.delivers ? "deliver(" + result + ", out)" : result,
                "\n");
}

// The first operand is not promoted, since it is what is written. The second takes its dtype.
std::string InPlaceDefinition(const Op& op, PythonFunction function) {
  const std::string plain = std::exchange(function.name, function.name + "_");
  const std::string x = function.parameters.front().name;
  if (function.delivers) {
    std::erase_if(function.parameters, [](const auto& each) { return each.name == "out"; });
  }
  std::string out =
      StrCat(Header(op, function),
             Docstring(StrCat("`", plain, "`, written into ", x, ". Returns ", x, ".")));
  if (function.in_place == "retype") {
    std::vector<std::string> arguments;
    for (const PythonParameter& each : function.parameters) {
      if (each.name != "*") arguments.push_back(StrCat(each.name, "=", each.name));
    }
    return StrCat(out, "    return retyped(", x, ", ", plain, "(", absl::StrJoin(arguments, ", "),
                  "))\n");
  }
  if (!function.binary_operator.empty() ||
      (!function.promote.empty() && function.promote != "float")) {
    std::string& second = function.arguments.at(op.inputs[1].name);
    second = StrCat("assignable(", x, ", ", second, ")");
  }
  return StrCat(out, "    return ops.", op.name, ".inplace(", Arguments(op, function), ")\n");
}

// Every name that the entry defines.
std::vector<std::string> Names(const PythonFunction& function) {
  std::vector<std::string> names = {function.name};
  names.insert(names.end(), function.synonyms.begin(), function.synonyms.end());
  const size_t count = function.in_place.empty() ? 0 : names.size();
  for (size_t i = 0; i < count; ++i) names.push_back(names[i] + "_");
  return names;
}

std::string Definitions(const Op& op, const PythonFunction& function) {
  std::string out = Definition(op, function);
  if (!function.in_place.empty()) out += InPlaceDefinition(op, function);
  for (const std::string& synonym : function.synonyms) {
    SubstituteAndAppend(&out,
                        function.in_place.empty() ? "\n\n$0 = $1\n" : "\n\n$0 = $1\n$0_ = $1_\n",
                        synonym, function.name);
  }
  return out;
}

// A function is defined in one package, and any other that has it imports it from there.
std::string_view Home(const PythonFunction& function) {
  if (function.places.contains("proa") || function.places.contains("Tensor")) return "tensor";
  return function.places.contains("linalg") ? "linalg" : "nn.functional";
}

class ModuleWriter {
 public:
  explicit ModuleWriter(std::string_view package) : package_(package) {}

  absl::Status Add(const Op& op, const PythonFunction& function) {
    const bool defines = Home(function) == package_;
    const bool exports = function.places.contains(package_ == "tensor" ? "proa" : package_);
    if (!defines && !exports) return absl::OkStatus();
    for (const std::string& name : Names(function)) {
      if (const auto [first, added] = owners_.emplace(name, op.name); !added) {
        return absl::InvalidArgumentError(StrCat("the ops ", first->second, " and ", op.name,
                                                 " both define proa.", package_, ".", name));
      }
      if (exports) StrAppend(&exports_, "    \"", name, "\",\n");
      if (!defines) Import(StrCat("proa.", Home(function), "._generated.", name));
      if (defines && function.places.contains("Tensor")) {
        SubstituteAndAppend(&methods_, "    $0 = $0\n", name);
      }
    }
    if (!defines) return absl::OkStatus();
    for (const std::string& path : function.imports) Import(path);
    definitions_ += Definitions(op, function);
    return absl::OkStatus();
  }

  std::string Text() const {
    return StrCat(R"("""Written by opgen from the `python` keys of phi/ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype
from proa.tensor._arguments import *
)",
                  absl::StrJoin(imports_, ""), "\n__all__: list[str] = [\n", exports_, "]\n",
                  definitions_,
                  package_ == "tensor"
                      ? "\n\nclass Methods:\n    \"\"\"Those that Tensor has.\"\"\"\n\n" + methods_
                      : "");
  }

 private:
  void Import(const std::string& path) {
    const size_t dot = path.rfind('.');
    imports_.insert(StrCat("from ", path.substr(0, dot), " import ", path.substr(dot + 1), "\n"));
  }

  std::string package_;
  std::map<std::string, std::string> owners_;  // The op that each name is from.
  std::set<std::string> imports_;
  std::string exports_;
  std::string definitions_;
  std::string methods_;
};

// An eager tensor of one element stands for a number.
std::string StubType(const Attribute& attribute) {
  if (attribute.type == "dtype") return "_C.dtype | str | None";
  return absl::StrReplaceAll(PythonType(attribute), {{"int", "Size"}, {"float", "Operand"}});
}

// Inputs are positional, and attributes are keywords.
std::string StubParameters(const Op& op) {
  const auto may_be_none = [](const Operand& input) {
    return input.optional || input.kind == "int_array";
  };
  std::string out = "self";
  for (auto input = op.inputs.begin(); input != op.inputs.end(); ++input) {
    StrAppend(&out, ", ", input->name, IsPythonKeyword(input->name) ? "_: " : ": ",
              PythonType(*input), may_be_none(*input) ? " | None" : "",
              std::all_of(input, op.inputs.end(), may_be_none) ? " = None" : "");
  }
  std::string keywords;
  std::string reserved;
  for (const Attribute& attribute : op.attributes) {
    if (IsPythonKeyword(attribute.name)) {
      reserved = ", **reserved_words: Any";
    } else {
      StrAppend(&keywords, ", ", attribute.name, ": ", StubType(attribute),
                attribute.default_text ? " = ..." : "");
    }
  }
  return StrCat(out, ", /", keywords.empty() ? "" : ", *", keywords, reserved);
}

}  // namespace

absl::StatusOr<std::string> PythonModule(absl::Span<const Family> families,
                                         std::string_view package) {
  ModuleWriter writer(package);
  for (const Family& family : families) {
    for (const Op& op : family.ops) {
      for (const PythonFunction& function : op.python) {
        if (absl::Status status = writer.Add(op, function); !status.ok()) return status;
      }
    }
  }
  return writer.Text();
}

std::string PythonOpStubs(absl::Span<const Family> families) {
  std::string out =
      R"("""Every op of phi/ops, under its name in the YAML. Written by opgen; _op.pyi says more."""

from collections.abc import Sequence
from typing import Any

from proa import _C
from proa._C._op import Op as Op
from proa._C.eager import Tensor
from proa.tensor._arguments import Operand, Shape, Size
)";
  for (const Family& family : families) {
    for (const Op& op : family.ops) {
      const std::string parameters = StubParameters(op);
      SubstituteAndAppend(&out, R"(
class _$0Op(Op):
$1    def __call__($2) -> $3: ...
    def all($2) -> list[Any]: ...
    def inplace($2) -> Tensor: ...

$4: _$0Op
)",
                          CamelCase(op.name), Docstring(op.doc), parameters,
                          ResultType(op.outputs[0]), op.name);
    }
  }
  return out;
}

}  // namespace proa::opgen
