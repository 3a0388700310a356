// Kernels, in three phases: prepare once per model, bind once per shape, run with no allocation.
//
// The runtime owns all memory, and has run the op's shape rule before it binds. So a kernel trusts
// its shapes and checks only elements, such as indices. It is not run when all that it would write
// is empty, but an input may be empty. Data may be aligned to no more than its element type.

#ifndef PROA_PHI_CORE_KERNEL_H_
#define PROA_PHI_CORE_KERNEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/operands.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/core/thread_pool.h"

namespace proa::phi {

// What is known of an operand before any shape is.
struct StaticOperand {
  TensorMeta meta;
  Tensor constant;   // Defined if the elements are the same in every run.
  bool used = true;  // False for an optional output that nothing reads.
};

struct PrepareArgs {
  const Op& op;
  Operands<StaticOperand> inputs;
  Operands<StaticOperand> outputs;
  Team& team;
};

// Data is present for constants and for inputs that decide the shape, and only during the call.
struct BindArgs {
  // The elements of an int-array or integer scalar input, joined.
  Shape ints(int input) const;

  Operands<TensorView> inputs;
  Operands<TensorView> outputs;
  Team& team;
};

// The data of an optional output that nothing reads is null.
struct KernelArgs : BindArgs {
  using Resizer = absl::FunctionRef<absl::StatusOr<TensorView>(int, absl::Span<const int64_t>)>;

  // Gives an output of a data-dependent op its shape and memory. Call it for each one, and
  // for each member of a list in turn.
  absl::StatusOr<TensorView> Resize(int output, absl::Span<const int64_t> shape) const {
    return (*resizer)(output, shape);
  }

  std::byte* scratch = nullptr;  // scratch_bytes() of uninitialized memory, aligned to kAlignment.
  const Resizer* resizer = nullptr;
};

// A kernel for one set of shapes and one team size. Any number of threads may run it at once.
class BoundKernel {
 public:
  virtual ~BoundKernel() = default;

  virtual absl::Status Run(const KernelArgs& args) const = 0;

  virtual size_t scratch_bytes() const { return 0; }
  // About how much memory this keeps alive, such as generated code; caches are bounded by it.
  virtual size_t retained_bytes() const { return 0; }
  // For profiles: what runs, where the registered name does not say it all.
  virtual std::string_view implementation() const { return {}; }
};

// A prepared kernel. It is thread-safe, and outlives whatever it binds.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const = 0;

  // Whether this has its own copy of a constant input, such as packed weights. The runtime then
  // drops the original, and passes null data for it.
  virtual bool Absorbed(int input) const { return false; }
};

// A kernel that has nothing to do for a new shape.
class UnshapedKernel : public Kernel, public BoundKernel {
 public:
  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const final {
    return std::shared_ptr<const BoundKernel>(std::shared_ptr<void>(), this);
  }
};

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_KERNEL_H_
