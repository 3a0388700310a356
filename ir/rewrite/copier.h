#ifndef PROA_IR_REWRITE_COPIER_H_
#define PROA_IR_REWRITE_COPIER_H_

#include <functional>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/program.h"

namespace proa::ir {

// Copies operations, with their regions and locations, to another place or program. Their types are
// inferred anew.
class Copier {
 public:
  // `change`, if set, gives the op to build in place of each one.
  explicit Copier(std::function<phi::Op(const phi::Op&)> change = nullptr)
      : change_(std::move(change)) {}

  // Has copies use `copy` in place of `original`, even if its defining operation is copied later.
  void Map(Value original, Value copy) { copies_.try_emplace(original, copy); }
  // Absent if it has no copy.
  Value Find(Value original) const;

  // Every value that it takes from outside must have a copy.
  absl::StatusOr<Operation*> Copy(const Operation& operation, Builder& builder);

 private:
  absl::StatusOr<std::unique_ptr<Block>> CopyRegion(const Block& region, Program& program);

  std::function<phi::Op(const phi::Op&)> change_;
  absl::flat_hash_map<Value, Value> copies_;
};

}  // namespace proa::ir

#endif  // PROA_IR_REWRITE_COPIER_H_
