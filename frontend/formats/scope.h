#ifndef PROA_FRONTEND_FORMATS_SCOPE_H_
#define PROA_FRONTEND_FORMATS_SCOPE_H_

#include "absl/container/flat_hash_map.h"
#include "proa/ir/core/program.h"

namespace proa::formats {

// The current value of each of a file's variables, which is how importers rename them to SSA. A
// region's scope sees its parent's values, and never changes them.
template <typename Key>
class Scope {
 public:
  explicit Scope(const Scope* parent = nullptr) : parent_(parent) {}

  // Null if it has none.
  ir::Value Find(Key key) const {
    for (const Scope* scope = this; scope != nullptr; scope = scope->parent_) {
      const auto found = scope->values_.find(key);
      if (found != scope->values_.end()) return found->second;
    }
    return {};
  }

  void Set(Key key, ir::Value value) { values_[key] = value; }

 private:
  const Scope* parent_;
  absl::flat_hash_map<Key, ir::Value> values_;
};

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_SCOPE_H_
