#ifndef PROA_IR_CORE_BUILDER_H_
#define PROA_IR_CORE_BUILDER_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/op.h"

namespace proa::ir {

// Adds operations at one place in a block, and infers their types. The generated classes' Build
// functions are the typed way in.
class Builder {
 public:
  explicit Builder(Block& block) : block_(&block) {}  // Appends.
  virtual ~Builder() = default;

  Block& block() const { return *block_; }
  Program& program() const { return block_->program(); }

  void InsertBefore(Operation* operation) {
    block_ = operation->block();
    next_ = operation;
  }

  // Given to each operation made from now on.
  void set_location(std::string location) { location_ = std::move(location); }
  const std::string& location() const { return location_; }

  // Operands left off the end are absent. Regions are built first, each with a Builder of its own.
  // On an error, which names the op and its location, nothing is added.
  absl::StatusOr<Operation*> Create(phi::Op op, absl::Span<const Value> operands,
                                    std::vector<std::unique_ptr<Block>> regions = {});
  // The first result of Create.
  absl::StatusOr<Value> Apply(phi::Op op, absl::Span<const Value> operands);
  // An op with no operands whose one result's type is stated rather than inferred, as an input's
  // is.
  absl::StatusOr<Operation*> Declare(phi::Op op, Type type);

 protected:
  virtual void Created(Operation* operation) {}

 private:
  Block* block_;
  Operation* next_ = nullptr;
  std::string location_;
};

}  // namespace proa::ir

#endif  // PROA_IR_CORE_BUILDER_H_
