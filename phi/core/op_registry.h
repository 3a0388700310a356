#ifndef PROA_PHI_CORE_OP_REGISTRY_H_
#define PROA_PHI_CORE_OP_REGISTRY_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proa/phi/core/op.h"

namespace proa::phi {

// The ops that a reader of programs knows. Fill it first; then any thread may read it.
class OpRegistry {
 public:
  // Adding a definition again does nothing. Two ops of one name in one dialect are a bug.
  void Add(const OpDef& def);

  // Takes "dialect.name", or a bare name, which means the op first added under it. Null if unknown.
  const OpDef* Find(std::string_view name) const;
  const OpDef* FindLegacy(std::string_view legacy_name) const;

  absl::Span<const OpDef* const> ops() const { return ops_; }

 private:
  std::vector<const OpDef*> ops_;
  absl::flat_hash_map<std::string, const OpDef*> by_name_;
  absl::flat_hash_map<std::string_view, const OpDef*> by_legacy_name_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_OP_REGISTRY_H_
