// The tape. Each recorded call is a Node, owned by the tensors that it made and by the nodes that
// used them. Derive from Node to give any computation a gradient, such as a whole Program.

#ifndef PROA_FRONTEND_EAGER_NODE_H_
#define PROA_FRONTEND_EAGER_NODE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "proa/frontend/eager/array.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

// Whether this thread records. True at first.
bool GradEnabled();
void SetGradEnabled(bool enabled);

// `GradMode no_grad(false)` stops recording while it lives.
class GradMode {
 public:
  explicit GradMode(bool enabled) { SetGradEnabled(enabled); }
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode() { SetGradEnabled(previous_); }

 private:
  bool previous_ = GradEnabled();
};

class Node;
class SavedTensor;

// One output of a node.
struct Edge {
  std::shared_ptr<Node> node;
  int output = 0;
};

// One for each tensor; an absent one stands for zeros.
using Gradients = absl::InlinedVector<phi::Operand, 3>;

// Sees the whole gradient of a tensor, and returns another to replace it, or an absent one.
using Hook = std::function<phi::Operand(const phi::Operand& grad)>;

class Node : public std::enable_shared_from_this<Node> {
 public:
  // What the gradient of an output is. Backward moves each gradient to its device.
  struct Output : TensorSpec {
    // Throws, naming `source`, unless `grad` has this shape and dtype. Moves it to this device.
    void Fit(std::string_view source, phi::Operand& grad) const;

    phi::Device device;
  };

  struct Request {
    // One for each output, of which at least one is present. They may be moved from, not written.
    absl::Span<phi::Operand> grads;
    // One for each input: whether anybody wants its gradient.
    absl::Span<const bool> needed;
    // Whether backward may come again. If not, saved values may go as soon as they are used.
    bool retain = false;
    // Whether anybody but that node waits for the gradient at an output of any node: a hook, a
    // tensor that retains it, or the caller of Grad.
    std::function<bool(const Edge&)> is_watched;
  };

  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  // Takes a long chain apart without recursion.
  virtual ~Node();

  virtual std::string_view name() const = 0;
  // One gradient for each input, with its shape and dtype, on any device. GradEnabled() says
  // whether the caller wants to differentiate them again; a node that cannot allow that must throw.
  virtual Gradients Backward(const Request& request) = 0;
  // Drops what was saved. Called after Backward, unless the graph is retained.
  virtual void Release() {}
  // Whether those who observe an output that got no gradient see zeros, if another output got one.
  virtual bool shows_zeros() const { return false; }

  // Empty for an input that wants no gradient.
  absl::Span<const Edge> inputs() const { return inputs_; }
  absl::Span<const Output> outputs() const { return outputs_; }
  phi::Operand Zeros(int output) const;

  // Hooks run in the order they were added. The result names the hook to RemoveHook.
  int64_t AddHook(int output, Hook hook);
  bool RemoveHook(int64_t id);
  // With `keep`, the output's keeper gets the gradient too, in its turn among the hooks.
  phi::Operand RunHooks(int output, phi::Operand grad, bool keep = false) const;

  // Has backward add the gradient of an output to `keeper`, for as long as that lives. It sees what
  // the hooks that were added before it have made of the gradient.
  void KeepGrad(int output, std::weak_ptr<Node> keeper);
  // Null if there is none.
  std::shared_ptr<Node> keeper(int output) const;

  // Whether an output has a hook or a keeper.
  bool IsObserved(int output) const;

  // For a garbage collector, which must find the functions that the node holds.
  void VisitHooks(absl::FunctionRef<void(const Hook&)> visit) const;
  virtual void VisitSaved(absl::FunctionRef<void(const SavedTensor&)> visit) const {}

  // For building it, before anybody else has it; most callers want Record.
  void AddInput(const phi::Operand& input);
  void AddEdge(Edge input) { inputs_.push_back(std::move(input)); }
  int AddOutput(const Array& array) {
    return AddOutput({array.shape, array.dtype, array.layout}, array.device());
  }
  int AddOutput(TensorSpec spec, phi::Device device);

 protected:
  void set_device(int output, phi::Device device) { outputs_[output].device = device; }

 private:
  struct Observers;

  absl::InlinedVector<Edge, 2> inputs_;
  absl::InlinedVector<Output, 1> outputs_;
  std::shared_ptr<Observers> observers_;
};

// Whether a call on these inputs is to be recorded.
bool ShouldRecord(absl::Span<const phi::Operand> inputs);

// Puts a new node on the tape. The outputs are new tensors, and those of a floating-point or
// complex dtype get it as their history. An input may be absent.
void Record(const std::shared_ptr<Node>& node, absl::Span<const phi::Operand> inputs,
            absl::Span<const phi::Operand> outputs);

// Is given each tensor that this thread saves for backward, and keeps it in a way of its own. What
// it returns gives the tensor back.
using Packer = std::function<std::function<phi::Operand()>(const phi::Operand&)>;
// Null, as at first, keeps tensors as they are. Returns the one that was set before.
std::shared_ptr<Packer> SetPacker(std::shared_ptr<Packer> packer);

// A tensor's elements, kept for backward without its history, so that a node may keep its outputs.
//
// Those of a view outlast a write to its memory, by being copied then. `x[:, 0] = f(x[:, 0])` needs
// that, and whether a slice is saved as a dense copy anyway depends on sizes such as the batch's.
class SavedTensor {
 public:
  // How many writes to its memory it outlasts.
  enum class Outlasts : uint8_t { kNone, kOne, kAll };

  SavedTensor() = default;
  explicit SavedTensor(Array array, Outlasts outlasts = Outlasts::kNone);
  explicit SavedTensor(const phi::Operand& tensor);

  // A tensor on the same elements, with the given history. Throws, naming `user`, if they have been
  // written since, or were released.
  phi::Operand Unpack(std::string_view user, Edge history = {}) const;
  void Release() {
    array_.buffer = nullptr;
    view_ = nullptr;
    unpack_ = nullptr;
  }
  // What the Packer gave, or null.
  const std::function<phi::Operand()>& unpacker() const { return unpack_; }

 private:
  Array array_;
  uint64_t version_ = 0;
  std::shared_ptr<Array> view_;           // In place of the buffer, if it outlasts a write.
  std::function<phi::Operand()> unpack_;  // In place of the buffer, if it was packed.
  std::weak_ptr<Buffer> packed_;          // The buffer that the Packer was shown.
};

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_NODE_H_
