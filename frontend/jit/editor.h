// Reads and changes the operations of a Graph, for a caller that may hold on to anything for any
// time. A handle on what has been erased throws, and so does the first attempt to run,
// differentiate or copy a program that edits have left invalid.
//
// The `detach` ops that stand for stop_gradient are hidden: a value and its detached copies are one
// value here. One thread at a time may use a Graph. Errors are thrown, as Error.

#ifndef PROA_FRONTEND_JIT_EDITOR_H_
#define PROA_FRONTEND_JIT_EDITOR_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "proa/frontend/jit/cell.h"
#include "proa/frontend/jit/edits.h"
#include "proa/frontend/jit/graph.h"
#include "proa/ir/core/program.h"
#include "proa/passes/manager/pass.h"
#include "proa/passes/manager/pass_manager.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::jit {

struct OperationRef {
  // Throws if it has been erased.
  ir::Operation& get() const;

  std::shared_ptr<Graph> graph;
  std::shared_ptr<HeldOperation> held;
};

// A value is a tensor of the graph or one of its captures. Changes need a graph that is not like
// eager mode, with no region open.
class Editor {
 public:
  explicit Editor(std::shared_ptr<Graph> graph) : graph_(std::move(graph)) {}

  // Those that RunPasses knows.
  static std::vector<passes::Pass> Passes();

  std::vector<OperationRef> TopLevel() const;
  std::vector<OperationRef> Region(const OperationRef& owner, int region) const;
  Operands Arguments(const OperationRef& owner, int region) const;
  std::optional<OperationRef> Parent(const OperationRef& operation) const;
  // An absent operand stays absent.
  Operands Inputs(const OperationRef& operation) const;
  Operands Results(const OperationRef& operation) const;

  // None for a loop's argument.
  std::optional<OperationRef> Definer(const phi::Operand& x) const;
  // Each user, with the index of the operand.
  std::vector<std::pair<OperationRef, int>> Uses(const phi::Operand& x) const;
  // Throws if it has been erased, or is in a region that is still being built.
  ir::Value ValueOf(const phi::Operand& x) const;
  // This graph's handle on a value of the one that it was cloned from.
  phi::Operand Own(const phi::Operand& x) const;

  // `x` must have the old operand's dtype, and be in scope.
  void SetOperand(const OperationRef& user, int index, const phi::Operand& x) const;
  void ReplaceAllUses(const phi::Operand& old, const phi::Operand& x) const;
  // The same op with other attributes. The dtypes of its results must stay.
  void SetAttributes(const OperationRef& operation, const phi::Op& op) const;
  // Its results must have no uses.
  void Remove(const OperationRef& operation) const;
  // Within its block; to the end for none.
  void MoveBefore(const OperationRef& operation, const std::optional<OperationRef>& next) const;
  // New ops go before this one of the top level; at the end for none.
  void SetInsertionPoint(const std::optional<OperationRef>& next) const;
  std::optional<OperationRef> InsertionPoint() const;
  // Adds a fetch op.
  void AddOutput(const phi::Operand& x, const std::string& name) const;

  // Runs the passes of these names. Outputs and writes to captures are kept, and so are the values
  // that nothing uses, except by "dce". "freeze-parameters" gives each capture that is not written
  // the elements of its tensor in `parameters`.
  std::vector<passes::PassReport> RunPasses(const std::vector<std::string>& names,
                                            const Operands& parameters) const;

 private:
  OperationRef Hold(ir::Operation* operation) const;
  ir::Operation& Get(const OperationRef& operation) const;
  ir::Block& BlockOf(const OperationRef& owner, int region) const;
  std::vector<OperationRef> Visible(const ir::Block& block) const;
  // With any detach ops that it comes through.
  ir::Value Detached(const phi::Operand& x) const;
  phi::Operand TensorOf(ir::Value value) const;
  void Index() const;
  void CheckEditable() const;
  void NoteEdit(bool changes_types) const;
  passes::Pass Freeze(const Operands& parameters) const;

  std::shared_ptr<Graph> graph_;
};

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_EDITOR_H_
