#include "proa/frontend/formats/legacy/lod_table.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "proa/frontend/formats/lod.h"
#include "proa/ir/ops/builtin.h"
#include "proa/phi/core/status.h"

namespace proa::formats {
namespace {

using ::proa::ir::Value;

// Besides the elementwise ops. A reshape may change the rows, which the op that reads the offsets
// then finds out.
constexpr auto kKeepRows = std::to_array<std::string_view>({
    "assign",      "batch_norm",   "concat",          "dropout",    "layer_norm",
    "log_softmax", "lookup_table", "lookup_table_v2", "matmul",     "matmul_v2",
    "mul",         "one_hot",      "reshape",         "reshape2",   "softmax",
    "squeeze2",    "sum",          "top_k",           "unsqueeze2",
});

}  // namespace

Value LodTable::Find(Value rows) const {
  const auto found = offsets_.find(rows);
  return found == offsets_.end() ? Value() : found->second;
}

void LodTable::Set(Value rows, Value offsets) {
  if (rows && offsets) offsets_[rows] = offsets;
}

Value LodTable::SharedBy(LegacyTranslator& translator, const phi::OpDef* def) const {
  const LegacyOp& op = translator.op();
  const bool is_elementwise = def != nullptr && def->has(phi::Trait::kElementwise);
  if (offsets_.empty() || (!is_elementwise && std::ranges::count(kKeepRows, op.name) == 0) ||
      (op.name == "concat" && translator.Attribute("axis", 0) == 0)) {
    return {};
  }
  const auto first = op.Inputs("X").empty() ? op.Inputs("Ids") : op.Inputs("X");
  return first.empty() ? Value() : Find(translator.scope().Find(first[0]));
}

void LodTable::Share(Value offsets, const LegacyTranslator& translator) {
  for (const std::string_view slot : {"Out", "Y", "Indices"}) {
    for (const std::string_view name : translator.op().Outputs(slot)) {
      Set(translator.scope().Find(name), offsets);
    }
  }
}

absl::Status LodTable::DeclareInputs(const LegacyFile& file, ir::Builder& builder) {
  for (const ir::DataOp data : ir::TopLevel<ir::DataOp>(builder.program())) {
    const auto variable = file.variables.find(data.attrs().name);
    if (variable == file.variables.end() || variable->second->lod_level != 1) continue;
    PROA_ASSIGN_OR_RETURN(const ir::DataOp offsets,
                          ir::DataOp::Build(builder, LodName(data.attrs().name),
                                            {phi::DType::kInt64, {phi::Dim::Unknown()}}));
    Set(data.out(), inputs_.emplace_back(offsets.out()));
  }
  return absl::OkStatus();
}

absl::Status LodTable::Finish(ir::Builder& builder) {
  absl::erase_if(offsets_, [&](const auto& entry) {
    return !entry.second.used() && std::ranges::count(inputs_, entry.second) > 0;
  });
  for (const Value input : inputs_) {
    if (!input.used()) input.defining_op()->Erase();
  }
  for (const ir::FetchOp fetch : ir::TopLevel<ir::FetchOp>(builder.program())) {
    const Value offsets = Find(fetch.x());
    if (!offsets) continue;
    PROA_RETURN_IF_ERROR(
        ir::FetchOp::Build(builder, offsets, LodName(fetch.attrs().name)).status());
  }
  return absl::OkStatus();
}

}  // namespace proa::formats
