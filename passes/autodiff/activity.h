// Which tensors of a program need a gradient.

#ifndef PROA_PASSES_AUTODIFF_ACTIVITY_H_
#define PROA_PASSES_AUTODIFF_ACTIVITY_H_

#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "proa/ir/core/program.h"
#include "proa/passes/autodiff/gradients.h"
#include "proa/phi/ops/support/rules.h"

namespace proa::passes {

// A tensor, or one member of a vector.
struct Slot {
  const phi::TensorMeta& meta() const { return value.type().tensors()[member].meta; }

  friend bool operator==(Slot, Slot) = default;
  template <typename H>
  friend H AbslHashValue(H hash, Slot slot) {
    return H::combine(std::move(hash), slot.value, slot.member);
  }

  ir::Value value;
  int member = 0;
};

// How many tensors a value holds; 0 if it is absent.
inline int SlotCount(ir::Value value) {
  return value ? static_cast<int>(value.type().tensors().size()) : 0;
}

inline bool IsDifferentiable(phi::DType dtype) { return IsFloat(dtype) || IsComplex(dtype); }

// A slot is active if a gradient can flow from one of the request's outputs, through it, to one of
// its inputs.
class Activity {
 public:
  Activity(absl::Span<const ir::Block* const> blocks, const phi::RuleRegistry& rules,
           const GradientRequest& request);

  bool contains(Slot slot) const { return active_.contains(slot); }
  // Whether an op that is not structural passes a gradient to any operand.
  bool flows_through(const ir::Operation& operation) const;

  // For new operations without regions, in order: what depends on an active slot becomes active.
  void Add(absl::Span<ir::Operation* const> operations);
  // Undoes that, so that they may be erased.
  void Remove(absl::Span<ir::Operation* const> operations);

 private:
  const phi::RuleRegistry& rules_;
  bool of_integers_;
  absl::flat_hash_set<Slot> active_;
};

// Where the gradient of one output goes next, by index in a request.
struct Upstream {
  std::vector<int> outputs;  // Those that it is computed from with no other output between.
  std::vector<int> inputs;   // Those that it reaches without passing another output.
};

// One for each of the request's outputs; empty if no gradient flows from it to an input. An input
// may be absent. An output that repeats an earlier one is taken to be computed from it.
std::vector<Upstream> FindUpstream(const ir::Block& block, const phi::RuleRegistry& rules,
                                   const GradientRequest& request);

}  // namespace proa::passes

#endif  // PROA_PASSES_AUTODIFF_ACTIVITY_H_
