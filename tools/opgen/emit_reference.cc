#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "proa/tools/opgen/emit.h"

namespace proa::opgen {
namespace {

std::string Describe(const std::vector<Operand>& operands) {
  return absl::StrJoin(operands, ", ", [](std::string* out, const Operand& operand) {
    absl::StrAppend(out, operand.name, operand.optional ? "?" : "");
    if (operand.kind != "tensor") absl::StrAppend(out, ": ", operand.kind);
  });
}

std::string Describe(const std::vector<Attribute>& attributes) {
  return absl::StrJoin(attributes, ", ", [](std::string* out, const Attribute& attribute) {
    absl::StrAppend(out, "`", attribute.name, ": ", attribute.type,
                    attribute.default_text ? " = " + *attribute.default_text : "", "`");
  });
}

}  // namespace

std::string Reference(absl::Span<const Family> families) {
  std::string out = R"(# Ops

Written from `phi/ops/*/ops.yaml` by `tools/bazel run //docs:update_ops`.

`?` marks an input that may be absent, or an output that is computed only when used. `tensors` is a
list. An `int_array` or `scalar` input is a mutable attribute: a builder takes a literal or a value.
"Legacy" is the op's name in a `.pdmodel`. An op of the dialect `proa` is ours: Paddle lacks it, or
gives it other operands.
)";
  for (const Family& family : families) {
    absl::SubstituteAndAppend(&out, R"(
## $0 (`$1`)

$2

| Op | Attributes | Meaning | Legacy |
|---|---|---|---|
)",
                              family.name, family.dialect, family.doc);
    for (const Op& op : family.ops) {
      absl::SubstituteAndAppend(
          &out, "| `$0($1) -> $2` | $3 | $4 | $5 |\n",
          op.dialect.empty() ? op.name : absl::StrCat(op.dialect, ".", op.name),
          Describe(op.inputs), Describe(op.outputs), Describe(op.attributes),
          absl::StrReplaceAll(op.doc, {{"\n", " "}, {"|", "\\|"}, {"*", "\\*"}}), op.legacy_name);
    }
  }
  return out;
}

}  // namespace proa::opgen
