// Static mode. While a Graph is a thread's Tracer, the tensor API adds to its Program.
//
// A *value* is a tensor of the Graph. A *capture* is an eager tensor, such as a parameter, that a
// traced op used: it is known by identity, and read anew on each run. The Program stays pure, so an
// in-place write only changes which Value the tensor stands for from there on.
//
// It follows the device that each value would have in eager mode, so that a call can leave its
// results there. The Program itself runs on one device, with the host.
//
// One thread at a time may use a Graph. Errors are thrown, as Error.

#ifndef PROA_FRONTEND_JIT_GRAPH_H_
#define PROA_FRONTEND_JIT_GRAPH_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/jit/cell.h"
#include "proa/frontend/jit/edits.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/program.h"
#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::jit {

using Operands = std::vector<phi::Operand>;

// The Value of each tensor that was made or written in one block.
struct Scope {
  ir::Block* block = nullptr;
  bool is_loop = false;
  absl::flat_hash_map<CellPtr, ir::Value> values;
  std::vector<CellPtr> written;  // The tensors from outside the block that it writes, in order.
  // Those that a loop reads, each through a placeholder until it is known whether the loop writes
  // it too, and so must carry it from round to round.
  std::vector<std::pair<CellPtr, ir::Operation*>> borrowed;
};

class Graph final : public eager::Tracer, public std::enable_shared_from_this<Graph> {
 public:
  // An input or a capture.
  struct Source {
    CellPtr cell;
    ir::Value initial;
    phi::Operand tensor;  // Absent for an input.
  };
  // An eager tensor whose elements decided the trace.
  struct Observation {
    phi::Operand tensor;
    std::weak_ptr<const void> buffer;
    uint64_t version;
  };

  // With `like_eager`, it stands in for a call of eager code: a write to an input reaches the
  // caller's argument, an output that is a view stays one, and using a view that missed a write
  // throws TracedValueError. Make it with std::make_shared.
  explicit Graph(bool like_eager = false);

  // The graph that made a value; null for an eager tensor.
  static std::shared_ptr<Graph> Of(const phi::Operand& x);
  // Equal for handles on one tensor or value, for as long as that lives.
  static const void* Identity(const phi::Operand& x);

  phi::Operand AddInput(const std::string& name, phi::TensorMeta meta, bool stop_gradient = true,
                        phi::Device device = eager::CurrentDevice());
  // Unlike a Constant, it counts as a tensor on `device`.
  phi::Operand ConstantOn(phi::Device device, phi::Tensor value);
  Operands inputs();
  Operands captures() const;
  // The eager tensors whose elements decided the trace.
  Operands observed() const;
  // Whether an input or a capture has been written in place, perhaps through a view.
  bool IsWritten(const phi::Operand& x) const;

  // A bool of one element, which each run must find true. Once one is false, loops stop, and the
  // run ends in an error.
  void Assert(const phi::Operand& condition);

  // Appends the gradient for each input. It is absent if the input's stop_gradient is set, or no
  // output depends on it. An absent seed is ones.
  Operands Gradients(const Operands& outputs, const Operands& inputs, const Operands& seeds = {},
                     const Operands& no_grad = {});
  // In place; every value stays valid. See passes::DecomposeOptions.
  void Decompose(std::vector<std::string> allow, std::vector<std::string> deny);
  // A copy that shares the captures and accepts the values that this graph has now. `training`
  // switches dropout and batch norm; if it is false, nothing is written back either.
  std::shared_ptr<Graph> Clone(std::optional<bool> training = std::nullopt) const;
  // Adds a program's operations, with `arguments` for its inputs and parameters in program order.
  // Returns what it fetches.
  Operands Inline(const ir::Program& program, const Operands& arguments);

  // Grows with every change.
  int64_t revision() const { return revision_; }
  const ir::Program& program() const { return program_; }
  // Gradient rules put the sizes that they see into their ops.
  bool has_gradients() const { return has_gradients_; }

  phi::OperandLists Emit(const phi::Op& op, absl::Span<const phi::OperandList> inputs,
                         phi::OutputSet wanted) override;
  phi::Operand Constant(phi::Tensor value) override;
  phi::Operand Write(const phi::Operand& target, const phi::Operand& value) override;
  phi::Operand Detach(const phi::Operand& x) override;
  phi::Operand Copy(const phi::Operand& x) override;
  void MarkView(const phi::Operand& view, const phi::Operand& base, eager::Retake retake) override;
  void WillRead(const phi::Operand& x) override;
  bool is_like_eager() const override { return like_eager_; }

 private:
  friend class Editor;
  friend class Function;
  friend class Region;
  class Handle;

  phi::Operand HandleOn(CellPtr cell);
  phi::Operand NewValue(ir::Value value, bool stop_gradient, std::optional<phi::Device> device);
  // Captures an eager tensor on its first use.
  CellPtr CellOf(const phi::Operand& x);
  ir::Value ValueOf(const phi::Operand& x) { return Lookup(CellOf(x)); }
  // As seen from the innermost scope. It throws if the tensor is out of scope, or stale.
  ir::Value Lookup(const CellPtr& cell);
  ir::Value Find(const CellPtr& cell) const;  // Absent if out of scope.
  void CheckFresh(const Cell& cell) const;
  void Rebind(const CellPtr& cell, ir::Value value);
  // Puts `view` in the memory of `x`. `step` needs neither its base nor the step before.
  void MakeView(const phi::Operand& view, const phi::Operand& x, ViewStep step);
  // What an input of Gradients stands for.
  ir::Value Variable(const CellPtr& cell);
  ir::Value Stopped(ir::Value value, ir::Value heir = {});
  void Enter(Scope& scope);
  void Leave(const Scope& scope);
  void CheckTopLevel(std::string_view what) const;
  // At the end of the innermost scope, or at the insertion point.
  void PlaceBuilder();
  // Throws if edits have left the program invalid.
  void CheckEdits() const;
  // Calls `change`, and then forgets each operation and value that it has erased.
  void Erasing(absl::FunctionRef<void()> change);
  // The same, but the tensors in `kept` are used meanwhile, and follow what replaces their values.
  void Rewrite(const std::vector<CellPtr>& kept, absl::FunctionRef<void()> change);

  bool like_eager_;
  const phi::Device current_device_ = eager::CurrentDevice();  // When the trace began.
  phi::Device device_;  // The first GPU that a value is on, or else the CPU.
  int64_t revision_ = 0;
  bool has_gradients_ = false;
  ir::Program program_;
  Scope top_;
  std::vector<Scope*> scopes_;
  ir::Builder builder_;
  passes::IrEmitter emitter_;
  std::vector<Source> inputs_;
  std::vector<Source> captures_;
  absl::flat_hash_map<const void*, CellPtr> captured_;
  std::vector<Observation> observations_;
  CellPtr asserts_hold_;       // Null if there are none.
  int64_t captures_made_ = 0;  // Those that edits have removed too.
  Edits edits_;
};

}  // namespace proa::jit

#endif  // PROA_FRONTEND_JIT_GRAPH_H_
