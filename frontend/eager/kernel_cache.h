// What eager dispatch works out once for a kind of call, and keeps for the next.

#ifndef PROA_FRONTEND_EAGER_KERNEL_CACHE_H_
#define PROA_FRONTEND_EAGER_KERNEL_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "proa/frontend/eager/array.h"
#include "proa/frontend/eager/node.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/operands.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

// An op on concrete inputs. It owns nothing.
struct Call {
  struct Input {
    const Array* array;
    // Its elements are part of what the call is, so it is dense, and a constant to the kernel.
    bool by_value = false;
  };

  const phi::Op& op;
  phi::Arity arity;
  absl::InlinedVector<Input, 8> inputs;
  phi::OutputSet wanted = 0;  // Of the optional outputs alone.
  bool needs_kernel = true;
};

// The shapes of a kind of call, and its kernel. Immutable.
struct Step {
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
  std::shared_ptr<const phi::BoundKernel> bound;
  int threads = 1;
  bool is_long = false;
  bool is_on_gpu = false;
};

// `status` with the op's name before it, and the dtypes and shapes of its inputs after.
absl::Status Explain(const absl::Status& status, const Call& call);

// The steps used last, for one thread.
class KernelCache {
 public:
  explicit KernelCache(size_t max_steps = 2048, size_t max_bytes = size_t{64} << 20)
      : max_steps_(max_steps), max_bytes_(max_bytes) {}

  static KernelCache& OfThisThread();

  // Throws if the shape rule refuses the call, or nothing can run it.
  std::shared_ptr<const Step> Get(const Call& call);

  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    size_t hash;
    std::vector<int64_t> key;
    std::shared_ptr<const Step> step;
    size_t bytes;
  };

  void Erase(std::list<Entry>::iterator entry);

  size_t max_steps_;
  size_t max_bytes_;
  size_t bytes_ = 0;
  std::list<Entry> entries_;  // The latest first.
  // Two calls with one hash displace each other.
  absl::flat_hash_map<size_t, std::list<Entry>::iterator> by_hash_;
};

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_KERNEL_CACHE_H_
