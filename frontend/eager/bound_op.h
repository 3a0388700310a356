// What eager dispatch works out once for a kind of call: its shapes, and which kernel runs it.

#ifndef PROA_FRONTEND_EAGER_BOUND_OP_H_
#define PROA_FRONTEND_EAGER_BOUND_OP_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "proa/frontend/eager/array.h"
#include "proa/phi/core/device.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/operands.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

// An op on concrete inputs. It owns nothing.
struct Call {
  struct Input {
    const Array* array;
    // The kernel is specialized for its elements, such as an axis. It is dense and on the host.
    bool by_value = false;
  };

  const phi::Op& op;
  phi::Arity arity;
  absl::InlinedVector<Input, 8> inputs;
  phi::OutputSet wanted = 0;  // Of the optional outputs alone.
  bool needs_kernel = true;
  phi::Device device;  // Where its outputs are to be.
};

// An op for one kind of call: its output shapes, and its kernel bound to them. Immutable.
struct BoundOp {
  struct Output {
    TensorSpec spec;  // With no shape if that depends on data.
    size_t bytes;
    bool used;
  };

  phi::Op op;
  phi::Arity input_arity;
  phi::Arity output_arity;
  std::vector<TensorSpec> inputs;
  std::vector<Output> outputs;
  std::vector<phi::Tensor> constants;
  // Null if none was needed, or if there is none and the op has a decomposition.
  std::unique_ptr<phi::Kernel> kernel;
  // Null too if there is nothing to compute.
  std::shared_ptr<const phi::BoundKernel> bound_kernel;
  int threads = 1;
  bool is_long = false;  // Worth releasing an interpreter's lock for.
  // Where the kernel runs: on the CPU for a call on a GPU too, if that has no kernel.
  phi::DeviceKind runs_on = phi::DeviceKind::kCpu;
};

// Runs the shape rule, and chooses, prepares and binds a kernel. Fails if the rule refuses the
// call, or nothing can run it.
absl::StatusOr<BoundOp> Bind(const Call& call, int threads);

// `status` with the op's name before it, and the dtypes and shapes of its inputs after.
absl::Status Explain(const absl::Status& status, const Call& call);

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_BOUND_OP_H_
