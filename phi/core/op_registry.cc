#include "proa/phi/core/op_registry.h"

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"

namespace proa::phi {

void OpRegistry::Add(const OpDef& def) {
  const auto [entry, added] = by_name_.try_emplace(absl::StrCat(def.dialect, ".", def.name), &def);
  ABSL_CHECK(entry->second == &def) << "two ops are named " << entry->first;
  if (!added) return;
  ops_.push_back(&def);
  by_name_.try_emplace(def.name, &def);
  if (!def.legacy_name.empty()) by_legacy_name_.try_emplace(def.legacy_name, &def);
}

const OpDef* OpRegistry::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const OpDef* OpRegistry::FindLegacy(std::string_view legacy_name) const {
  const auto found = by_legacy_name_.find(legacy_name);
  return found == by_legacy_name_.end() ? nullptr : found->second;
}

}  // namespace proa::phi
