// Math that is written once, and either runs or builds a program. Gradient rules, decompositions
// and the tensor API all call the functions of math.h on Operands, and an Operand's Emitter decides
// what a call does. Errors are thrown, as Error.

#ifndef PROA_PHI_OPS_SUPPORT_EMITTER_H_
#define PROA_PHI_OPS_SUPPORT_EMITTER_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/types/span.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/tensor_meta.h"
#include "proa/phi/ops/support/error.h"  // IWYU pragma: export

namespace proa::phi {

class Emitter;

// A shared handle on a tensor that is concrete, or a value in a program. A null one is absent.
class Operand {
 public:
  // Each Emitter has its own kind.
  class State {
   public:
    virtual ~State() = default;
    virtual Emitter& emitter() const = 0;
    virtual TensorMeta meta() const = 0;
    virtual DType dtype() const = 0;
  };

  Operand() = default;
  explicit Operand(std::shared_ptr<State> state) : state_(std::move(state)) {}
  explicit operator bool() const { return state_ != nullptr; }

  // These throw if it is absent.
  Emitter& emitter() const { return Present().emitter(); }
  TensorMeta meta() const { return Present().meta(); }
  DType dtype() const { return Present().dtype(); }
  // Throws if the rank is unknown, too.
  int rank() const;

  const std::shared_ptr<State>& state() const { return state_; }

 private:
  const State& Present() const;

  std::shared_ptr<State> state_;
};

// A bit for each optional output, by its index among all outputs, that the caller will read.
using OutputSet = uint32_t;
inline constexpr OutputSet kAllOutputs = ~OutputSet{0};

class Emitter {
 public:
  virtual ~Emitter() = default;

  // Runs the op, or adds it to a program. An optional output that is not wanted may come back
  // empty.
  virtual OperandLists Emit(const Op& op, absl::Span<const OperandList> inputs,
                            OutputSet wanted) = 0;
  // A literal, such as an axis or a factor.
  virtual Operand Constant(Tensor value) = 0;
  // Told of each shape that a decomposition requires, and that symbols may have left undecided. An
  // emitter whose ops replace the composite adds a `check_shape`, whose numbers `dims` uses.
  virtual void CheckLater(const Operand& x, std::string_view name, const Dims& dims) {}
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_EMITTER_H_
