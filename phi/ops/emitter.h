// Math that is written once, and either runs or builds a program. Gradient rules, decompositions
// and the tensor API all call the functions of math.h on Operands, and an Operand's Emitter decides
// what a call does.
//
// So that `a * b + c` reads as it should, errors are thrown, as Error. Code that returns a Status
// calls such math through Catch.

#ifndef PROA_PHI_OPS_EMITTER_H_
#define PROA_PHI_OPS_EMITTER_H_

#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa {

class Error : public std::exception {
 public:
  explicit Error(absl::Status status) : status_(std::move(status)), message_(status_.message()) {}

  const absl::Status& status() const { return status_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  absl::Status status_;
  std::string message_;
};

inline void OrThrow(absl::Status status) {
  if (!status.ok()) throw Error(std::move(status));
}

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw Error(std::move(result).status());
  return *std::move(result);
}

template <typename Function>
absl::Status Catch(Function&& function) {
  try {
    std::forward<Function>(function)();
    return absl::OkStatus();
  } catch (const Error& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

namespace phi {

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

// One input or output of an op: empty if absent, one tensor, or a list.
using OperandList = absl::InlinedVector<Operand, 1>;
// One entry for each of an op's inputs or outputs.
using OperandLists = absl::InlinedVector<OperandList, 3>;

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
};

}  // namespace phi
}  // namespace proa

#endif  // PROA_PHI_OPS_EMITTER_H_
