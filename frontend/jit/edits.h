// What a Graph keeps once a caller holds or changes its operations. See editor.h.

#ifndef PROA_FRONTEND_JIT_EDITS_H_
#define PROA_FRONTEND_JIT_EDITS_H_

#include <cstdint>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "proa/frontend/jit/cell.h"
#include "proa/ir/core/program.h"

namespace proa::jit {

// What all handles on one operation share.
struct HeldOperation {
  ir::Operation* operation = nullptr;  // Null once it is erased.
};

struct Edits {
  absl::flat_hash_map<const ir::Operation*, std::shared_ptr<HeldOperation>> held;
  // Vectors, and the values of regions. They can be operands of an edit, but not of a new op.
  absl::flat_hash_map<CellPtr, ir::Value> inner;
  // Where the top level's next op goes. Null for the end.
  ir::Operation* insert_before = nullptr;
  // An edit may put a use before its definition until a later one mends that.
  bool may_be_invalid = false;

  // These two are as of one revision of the graph.
  int64_t indexed_at = -1;
  absl::flat_hash_map<ir::Value, CellPtr> cells;
  absl::flat_hash_set<ir::Value> need_gradients;
};

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_EDITS_H_
