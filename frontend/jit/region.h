// Branches and loops in a Graph.

#ifndef PROA_FRONTEND_JIT_REGION_H_
#define PROA_FRONTEND_JIT_REGION_H_

#include <memory>
#include <vector>

#include "proa/frontend/jit/graph.h"

namespace proa::jit {

// A branch, or a loop's body. Ops go into it between Enter and Leave, which may come more than
// once, and only where it was made. One that is never added leaves no trace, not even of its
// writes.
class Region {
 public:
  static std::unique_ptr<Region> Branch(std::shared_ptr<Graph> graph);
  static std::unique_ptr<Region> Loop(std::shared_ptr<Graph> graph, const Operands& initial);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { Leave(); }

  void Enter();
  void Leave();

  // A loop's values at the start of a round.
  const Operands& arguments() const { return arguments_; }
  // Null if the body's next values have the dims that its arguments claim. Otherwise a new, empty
  // body in which the dims that change are unknown, to be traced again.
  std::unique_ptr<Region> Widened(const Operands& next) const;

  // Both use up their regions, and give the values after the branch or the last round. A condition
  // is a bool of one element.
  static Operands AddIf(const phi::Operand& condition, Region& then, const Operands& then_values,
                        Region& otherwise, const Operands& else_values);
  static Operands AddWhile(const phi::Operand& condition, Region& body,
                           const phi::Operand& next_condition, const Operands& next_values);

 private:
  explicit Region(std::shared_ptr<Graph> graph);
  static std::unique_ptr<Region> Loop(std::shared_ptr<Graph> graph, const Operands& initial,
                                      const std::vector<phi::TensorMeta>& metas);
  void CheckUsable() const;
  // A tensor for `value`, which is `a` on one path and `b` on another.
  phi::Operand Either(ir::Value value, const phi::Operand& a, const phi::Operand& b) const;
  // Yields `values`, and then what `cells` stand for.
  void Finish(const Operands& values, const std::vector<CellPtr>& cells);

  std::shared_ptr<Graph> graph_;
  std::unique_ptr<ir::Block> block_;  // Null once it is added.
  const ir::Block* parent_;
  Scope scope_;
  Operands initial_;
  Operands arguments_;
};

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_REGION_H_
