// How static mode takes over. While a thread has a Tracer, every op that it emits on any tensor
// goes to the Tracer instead of running: with concrete operands or none, views and constants too.

#ifndef PROA_FRONTEND_EAGER_TRACER_H_
#define PROA_FRONTEND_EAGER_TRACER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

// The elements, or an unknown size, of a value in a program were asked for.
class TracedValueError : public Error {
 public:
  explicit TracedValueError(const std::string& message)
      : Error(absl::FailedPreconditionError(message)) {}
};

// The state of an Operand that is a value in a program. Its emitter is a Tracer, which must accept
// concrete operands beside it, and is used for ops on the value even when no Tracer is set.
class TracedValue : public phi::Operand::State {
 public:
  virtual bool stop_gradient() const = 0;
  virtual void set_stop_gradient(bool stop) = 0;
  // Where eager mode would have it; none for a literal.
  virtual std::optional<phi::Device> device() const = 0;
  // Empty if it has none.
  virtual std::string name() const { return {}; }
};

// Throws unless x is such a value.
TracedValue& AsTraced(const phi::Operand& x);

// Takes a view of an eager tensor.
using Retake = std::function<phi::Operand(const phi::Operand&)>;

// GradEnabled() tells it whether a call is under no_grad. To compute on concrete tensors itself, it
// opens a TracerScope of null.
class Tracer : public phi::Emitter {
 public:
  // An in-place write, to a concrete tensor or a value, of an operand with the same dtype and a
  // compatible shape (or any shape, for an in-place reshape). The caller points its handle at the
  // result: `value`, say, for a value; `target` for a concrete tensor, whose later uses the Tracer
  // then redirects.
  virtual phi::Operand Write(const phi::Operand& target, const phi::Operand& value) = 0;
  // x, cut off from gradients.
  virtual phi::Operand Detach(const phi::Operand& x) = 0;
  // A tensor with x's elements and gradient, which shares no write with x. It costs no op.
  virtual phi::Operand Copy(const phi::Operand& x) = 0;
  // `view` was just computed from `base`, and in eager mode `retake` would make it, on the same
  // elements. The two are one if that changes a tensor itself. The results of the ops that IsViewOp
  // names need no such call.
  virtual void MarkView(const phi::Operand& view, const phi::Operand& base, Retake retake) = 0;
  // The elements of a concrete tensor are about to be read. Throw TracedValueError if the trace
  // would go stale.
  virtual void WillRead(const phi::Operand& x) {}
  // Whether its program stands in for a call of eager code, and must do all that the call does.
  virtual bool is_like_eager() const { return false; }
};

// This thread's, or null.
Tracer* CurrentTracer();
// Returns the one before.
std::shared_ptr<Tracer> SetTracer(std::shared_ptr<Tracer> tracer);

// Sets a Tracer, or none, while it lives.
class TracerScope {
 public:
  explicit TracerScope(std::shared_ptr<Tracer> tracer) : previous_(SetTracer(std::move(tracer))) {}
  TracerScope(const TracerScope&) = delete;
  TracerScope& operator=(const TracerScope&) = delete;
  ~TracerScope() { SetTracer(std::move(previous_)); }

 private:
  std::shared_ptr<Tracer> previous_;
};

// The current one, or else the one that x is a value of, or else null.
Tracer* TracerFor(const phi::Operand& x);

// For what acts on a concrete tensor at once, which a program would not do again. Throws
// TracedValueError, naming `action`, if this thread's Tracer is like eager mode.
void RefuseIfLikeEager(std::string_view action);

// These take either kind of tensor.
bool StopGradient(const phi::Operand& x);
void SetStopGradient(const phi::Operand& x, bool stop);
// The same elements, with no history.
phi::Operand Detach(const phi::Operand& x);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_TRACER_H_
