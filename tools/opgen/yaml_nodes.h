// Checked reading of YAML nodes. Mistakes are thrown as yaml-cpp's own are, with a position, and
// caught in ParseFamily.

#ifndef PROA_TOOLS_OPGEN_YAML_NODES_H_
#define PROA_TOOLS_OPGEN_YAML_NODES_H_

#include <algorithm>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "yaml-cpp/yaml.h"

namespace proa::opgen {

using Names = std::initializer_list<std::string_view>;

template <typename... Parts>
[[noreturn]] void Fail(const YAML::Node& at, const Parts&... parts) {
  throw YAML::Exception(at.Mark(), absl::StrCat(parts...));
}

inline std::string OneOf(const YAML::Node& node, std::string_view what, Names allowed) {
  auto text = node.as<std::string>();
  if (std::ranges::find(allowed, text) == allowed.end()) {
    Fail(node, "unknown ", what, " '", text, "'; expected one of: ", absl::StrJoin(allowed, ", "));
  }
  return text;
}

inline void CheckKeys(const YAML::Node& node, Names required, Names allowed) {
  if (!node.IsMap()) Fail(node, "expected a mapping");
  std::set<std::string> seen;
  for (const auto& entry : node) {
    const std::string key = OneOf(entry.first, "key", allowed);
    if (!seen.insert(key).second) Fail(entry.first, "the key '", key, "' is used twice");
  }
  for (const std::string_view key : required) {
    if (!node[std::string(key)]) Fail(node, "'", key, "' is missing");
  }
}

// An absent list is empty.
inline YAML::Node List(const YAML::Node& node) {
  if (node && !node.IsSequence()) Fail(node, "expected a list");
  return node ? node : YAML::Node(YAML::NodeType::Sequence);
}

inline YAML::Node Mapping(const YAML::Node& node) {
  if (node && !node.IsMap()) Fail(node, "expected a mapping");
  return node ? node : YAML::Node(YAML::NodeType::Map);
}

template <typename T>
T Optional(const YAML::Node& node, const T& fallback) {
  return node ? node.as<T>() : fallback;
}

inline std::string Identifier(const YAML::Node& node) {
  auto name = node.as<std::string>();
  const auto fits = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '_';
  };
  if (name.empty() || !absl::ascii_islower(name[0]) || !std::ranges::all_of(name, fits)) {
    Fail(node, "'", name, "' must be a lower_case name");
  }
  return name;
}

template <typename Item>
Item& Named(std::vector<Item>& items, const YAML::Node& name, std::string_view what) {
  const auto found = std::ranges::find(items, name.as<std::string>(), &Item::name);
  if (found == items.end()) Fail(name, "the op has no ", what, " '", name.as<std::string>(), "'");
  return *found;
}

}  // namespace proa::opgen

#endif  // PROA_TOOLS_OPGEN_YAML_NODES_H_
