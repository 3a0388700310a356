#include "proa/frontend/formats/pir/ops.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proa/frontend/formats/pir/arrays.h"
#include "proa/ir/ops/builtin.h"

namespace proa::formats {
namespace {

constexpr auto kRoles = std::to_array<std::pair<std::string_view, PirRole>>({
    {"p", PirRole::kParameter},
    {"1.data", PirRole::kInput},
    {"1.feed", PirRole::kInput},
    {"1.fetch", PirRole::kFetch},
    {"0.shadow_output", PirRole::kShadowOutput},
    {"1.shadow_feed", PirRole::kIdentity},
    {"1.share_data_", PirRole::kIdentity},
    {"1.assign_out_", PirRole::kIdentity},
    {"1.assign_array", PirRole::kIdentity},
    {"1.assign_array_", PirRole::kIdentity},
    // Lowering decides where each value is.
    {"1.memcpy", PirRole::kIdentity},
    {"1.memcpy_d2h", PirRole::kIdentity},
    {"1.memcpy_h2d", PirRole::kIdentity},
    {"1.if", PirRole::kIf},
    {"1.while", PirRole::kWhile},
    {"2.yield", PirRole::kYield},
});

// By their numbers.
constexpr auto kDialects =
    std::to_array<std::string_view>({"builtin.", "", "cf.", "custom_op.", "pd_dist."});

const phi::OpDef* FindDef(std::string_view name, const phi::OpRegistry& ops) {
  if (name == "0.combine") return &ir::CombineAttrs::Def();
  if (name == "0.split") return &ir::UnpackAttrs::Def();
  if (name == "0.slice") return &ir::MemberAttrs::Def();
  const phi::OpDef* def = nullptr;
  if (absl::ConsumePrefix(&name, "1.")) {
    def = ops.Find(absl::StrCat("pd_op.", name));
  } else if (absl::ConsumePrefix(&name, "3.")) {
    def = ops.Find(absl::StrCat("custom_op.", name));
    if (def == nullptr) def = ops.Find(name);
  }
  return def == nullptr || def->has(phi::Trait::kStructural) ? nullptr : def;
}

// An op that has the operands and attributes of one with another name.
const phi::OpDef* FindRenamed(const PirOp& op, const phi::OpRegistry& ops) {
  if (op.name == "1.assert") return ops.Find("check_true");
  // On one device there are no statistics to synchronize.
  if (op.name == "1.sync_batch_norm_") return ops.Find("pd_op.batch_norm");
  // Paddle 3.3 gave this name to another op, which has two operands.
  if (op.name == "1.rms_norm" && op.operands.size() > 2) {
    return ops.Find("pd_op.fused_rms_norm_quant");
  }
  return nullptr;
}

// Unless its definition says otherwise, an in-place op writes its first result over its first
// operand.
std::vector<PirMeaning::Overwrite> Overwrites(const PirOp& op, const phi::OpDef* def) {
  // Paddle saves batch_norm in its in-place form even where it leaves the statistics alone.
  if (op.name.ends_with("batch_norm_") && KeepsStatistics(op)) return {};
  std::vector<PirMeaning::Overwrite> all;
  for (size_t i = 0; def != nullptr && i < def->outputs.size(); ++i) {
    const int input = def->outputs[i].overwrites;
    if (input >= 0) all.push_back({static_cast<size_t>(input), i});
  }
  if (all.empty()) all.push_back({op.name == "1.assign_out_" ? 1U : 0U, 0});
  std::erase_if(all, [&](const auto& each) {
    return each.operand >= op.operands.size() || each.result >= op.results.size() ||
           op.operands[each.operand] == 0 || op.results[each.result] == 0;
  });
  return all;
}

void CountOps(const PirBlock& block,
              std::map<std::string_view, std::pair<const PirOp*, int64_t>>& counts) {
  for (const PirOp& op : block.ops) {
    ++counts.try_emplace(op.name, &op, 0).first->second.second;
    for (const PirBlock& region : op.regions) CountOps(region, counts);
  }
}

}  // namespace

bool IsInPlace(const PirOp& op) { return op.name.ends_with('_') || op.name == "1.array_pop"; }

PirMeaning MeaningOf(const PirOp& op, const phi::OpRegistry& ops) {
  PirMeaning meaning;
  const bool in_place = IsInPlace(op);
  const auto* role =
      std::ranges::find(kRoles, op.name, &std::pair<std::string_view, PirRole>::first);
  if (role != kRoles.end()) {
    meaning.role = role->second;
  } else if (IsPirArrayOp(op.name)) {
    meaning.role = PirRole::kArray;
  } else {
    meaning.def = FindRenamed(op, ops);
    if (meaning.def == nullptr && in_place)
      meaning.def = FindDef(absl::StripSuffix(op.name, "_"), ops);
    if (meaning.def == nullptr) meaning.def = FindDef(op.name, ops);
    if (meaning.def != nullptr) meaning.role = PirRole::kTable;
  }
  if (in_place) meaning.overwrites = Overwrites(op, meaning.def);
  return meaning;
}

std::string DisplayName(const PirOp& op) {
  if (op.name == "p") return "builtin.parameter";
  if (op.name.size() < 2 || op.name[1] != '.') return std::string(op.name);
  const auto dialect = static_cast<size_t>(op.name[0] - '0');
  if (dialect >= kDialects.size()) return std::string(op.name);
  return absl::StrCat(kDialects[dialect], op.name.substr(2));
}

ModelSummary Summarize(const PirFile& file, const phi::OpRegistry& ops) {
  ModelSummary summary{.format = absl::StrCat("PIR JSON version ", file.version)};
  std::multimap<int64_t, ModelSummary::Tensor> fetches;
  for (const PirOp& op : file.body.ops) {
    const auto tensor = [&](std::string_view key) {
      return ModelSummary::Tensor{op.Get<std::string>(key).value_or(""), op.meta};
    };
    if (op.name == "p" && op.Flag("persistable")) summary.parameters.push_back(tensor("name"));
    if (op.name == "1.data" || op.name == "1.feed") summary.inputs.push_back(tensor("name"));
    if (op.name == "1.fetch") fetches.emplace(op.Get<int64_t>("col").value_or(0), tensor("name"));
    if (op.name == "0.shadow_output") summary.outputs.push_back(tensor("output_name"));
  }
  if (!fetches.empty()) summary.outputs.clear();
  for (auto& [column, tensor] : fetches) summary.outputs.push_back(std::move(tensor));

  std::map<std::string_view, std::pair<const PirOp*, int64_t>> counts;
  CountOps(file.body, counts);
  for (const auto& [name, entry] : counts) {
    const auto& [op, count] = entry;
    summary.op_counts[DisplayName(*op)] += count;
    if (MeaningOf(*op, ops).role == PirRole::kUnsupported) {
      summary.unsupported_ops.push_back(DisplayName(*op));
    }
  }
  std::ranges::sort(summary.unsupported_ops);
  return summary;
}

}  // namespace proa::formats
