#include "proa/frontend/formats/legacy/flow.h"

namespace proa::formats {
namespace {

std::vector<std::string_view> ReadBy(const LegacyOp& op) {
  std::vector<std::string_view> names;
  for (const LegacySlot& slot : op.inputs) {
    if (op.sub_block != -1 && slot.name != "Cond" && slot.name != "Condition") continue;
    names.insert(names.end(), slot.variables.begin(), slot.variables.end());
  }
  for (const SavedAttribute& attribute : op.attributes) {
    names.insert(names.end(), attribute.variables.begin(), attribute.variables.end());
  }
  // It keeps the other elements.
  if (op.name == "write_to_array") names.push_back(op.Output("Out"));
  return names;
}

void NoteRead(std::string_view name, bool first, BlockFlow& flow) {
  if (!flow.always_written.contains(name)) flow.exposed.insert(name);
  if (first && !flow.written.contains(name)) flow.read_first.insert(name);
}

}  // namespace

LegacyFlow::LegacyFlow(const LegacyFile& file) : blocks_(file.blocks.size()) {
  if (file.blocks.size() > 1) Trace(file, 0);
}

bool LegacyFlow::ReadAfter(std::string_view variable, int64_t position) const {
  const auto found = last_read_.find(variable);
  return found != last_read_.end() && found->second > position;
}

void LegacyFlow::Trace(const LegacyFile& file, int64_t index) {
  BlockFlow& flow = blocks_[index];
  for (const LegacyOp& op : file.blocks[index].ops) {
    if (op.sub_block != -1) Trace(file, op.sub_block);
    for (const std::string_view name : ReadBy(op)) {
      last_read_[name] = op.position;
      NoteRead(name, true, flow);
    }
    if (op.sub_block != -1) {
      const BlockFlow& inner = blocks_[op.sub_block];
      for (const std::string_view name : inner.exposed) {
        NoteRead(name, inner.read_first.contains(name), flow);
      }
      flow.written.insert(inner.written.begin(), inner.written.end());
      continue;
    }
    for (const LegacySlot& slot : op.outputs) {
      flow.written.insert(slot.variables.begin(), slot.variables.end());
      flow.always_written.insert(slot.variables.begin(), slot.variables.end());
    }
  }
  for (const LegacyVariable& local : file.blocks[index].variables) {
    if (local.parameter) continue;
    flow.written.erase(local.name);
    flow.always_written.erase(local.name);
    flow.exposed.erase(local.name);
    flow.read_first.erase(local.name);
  }
}

}  // namespace proa::formats
