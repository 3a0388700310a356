#include "proa/tools/proa/drawing.h"

#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/text/printer.h"
#include "proa/tools/proa/report.h"

namespace proa::cli {
namespace {

using ::absl::StrAppend;
using ::absl::StrCat;

constexpr std::string_view kEndColor = "#d5e8d4";
constexpr std::string_view kFusedColor = "#ffe6b3";
constexpr std::string_view kPlainColor = "#dae8fc";
// Graphviz refuses a string of 16 KiB, and a box so large would be of no use.
constexpr size_t kMaxLineBytes = 80;
constexpr size_t kMaxTooltipBytes = 1000;
constexpr size_t kMaxLines = 12;

// Graphviz gives a meaning to backslashes, and to HTML's entities even in a plain label.
std::string Escaped(std::string_view text, size_t max_bytes = kMaxLineBytes) {
  size_t size = std::min(text.size(), max_bytes);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;  // Mid-character.
  const std::string shown =
      StrCat(Printable(text.substr(0, size)), size < text.size() ? "..." : "");
  return absl::StrReplaceAll(shown, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

std::string Label(const std::vector<std::string>& lines) {
  std::string label;
  for (size_t i = 0; i < lines.size() && i < kMaxLines; ++i) {
    StrAppend(&label, i > 0 ? "\\n" : "", Escaped(lines[i]));
  }
  return lines.size() > kMaxLines ? label + "\\n..." : label;
}

// Weights and literals have no box, but a line in that of each user.
bool IsWeight(const ir::Operation* operation) {
  return operation != nullptr &&
         (operation->is<ir::ConstantAttrs>() || operation->is<ir::ParameterAttrs>() ||
          operation->name() == "full_int_array" ||
          (operation->name() == "full" && operation->operands().empty()));
}

std::vector<std::string> Lines(const ir::Operation& operation) {
  std::vector<std::string> lines = {std::string(operation.name())};
  if (operation.is<ir::DataAttrs>() || operation.is<ir::FetchAttrs>()) {
    lines.push_back(std::get<std::string>(operation.op().Get(operation.def().attributes[0])));
  }
  for (const ir::Value operand : operation.operands()) {
    if (IsWeight(operand.defining_op())) lines.push_back("with " + ToString(operand.type()));
  }
  for (const ir::Value result : operation.results()) {
    if (result.used()) lines.push_back("→ " + ToString(result.type()));
  }
  return lines;
}

}  // namespace

void Drawing::Add(std::string_view title, const ir::Program& program) {
  size_t ops = 0;
  program.body().Walk([&](const ir::Operation* operation) { ops += IsWeight(operation) ? 0 : 1; });
  AddBlock(StrCat(title, ": ", ops, " ops"), program.body());
  node_of_.clear();
}

std::string Drawing::Dot() const {
  return StrCat(R"(digraph proa {
graph [fontname="sans-serif", color="#999999", style=rounded, ranksep=0.3, newrank=true]
node [fontname="sans-serif", fontsize=10, shape=box, style="rounded,filled", color="#666666"]
edge [arrowsize=0.6, color="#666666"]
)",
                nodes_, edges_, "}\n");
}

size_t Drawing::AddBlock(const std::string& title, const ir::Block& block) {
  size_t last = count_++;
  StrAppend(&nodes_, "subgraph cluster", last, " {\nlabel=\"", Escaped(title), "\"\n");
  for (int i = 0; i < block.argument_count(); ++i) {
    const ir::Value argument = block.argument(i);
    node_of_[argument] =
        AddNode(Label({StrCat("argument ", i), "→ " + ToString(argument.type())}), kEndColor);
  }
  for (const ir::Operation* operation : block) {
    if (!IsWeight(operation)) last = AddOperation(*operation);
  }
  nodes_ += "}\n";
  return last;
}

size_t Drawing::AddOperation(const ir::Operation& operation) {
  std::string_view color = operation.def().dialect == "proa" ? kFusedColor : kPlainColor;
  if (operation.is<ir::DataAttrs>() || operation.is<ir::FetchAttrs>()) color = kEndColor;
  const size_t node = AddNode(Label(Lines(operation)), color, operation.location());
  for (const ir::Value operand : operation.operands()) {
    if (const auto from = node_of_.find(operand); from != node_of_.end()) {
      StrAppend(&edges_, from->second, " -> ", node, "\n");
    }
  }
  for (int i = 0; i < operation.region_count(); ++i) {
    const size_t yield = AddBlock(StrCat(operation.name(), ", region ", i), operation.region(i));
    StrAppend(&edges_, yield, " -> ", node, " [style=dashed]\n");
  }
  for (const ir::Value result : operation.results()) node_of_[result] = node;
  return node;
}

size_t Drawing::AddNode(const std::string& label, std::string_view color,
                        std::string_view tooltip) {
  StrAppend(&nodes_, count_, " [label=\"", label, "\", fillcolor=\"", color, "\", tooltip=\"",
            Escaped(tooltip, kMaxTooltipBytes), "\"]\n");
  return count_++;
}

}  // namespace proa::cli
