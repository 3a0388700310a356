// What a program is compiled for. A pass asks the target what it can run, and so knows no dtype
// and no kernel's limit itself.

#ifndef PROA_PASSES_TARGET_TARGET_H_
#define PROA_PASSES_TARGET_TARGET_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/device.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op.h"

// Its header needs exceptions, which a host may have switched off.
namespace proa::phi {
class RuleRegistry;
}  // namespace proa::phi

namespace proa::passes {

// One input of an op that a pass has not built yet: absent, a tensor, or a list of tensors.
class CandidateInput {
 public:
  CandidateInput() = default;
  // NOLINTBEGIN(google-explicit-constructor): it exists to be converted to.
  // What the program has already: a tensor, a vector or an absent value; or a list's members.
  CandidateInput(ir::Value value) { Append(value); }
  CandidateInput(const std::vector<ir::Value>& members);
  // What the pass would build: the result of another op, or a constant.
  CandidateInput(phi::TensorMeta meta) : tensors_{{{std::move(meta)}}} {}
  CandidateInput(const phi::Tensor& constant) : tensors_{{constant.view().info(), constant}} {}
  // NOLINTEND(google-explicit-constructor)

  // Adds the tensors of `more` to the list.
  void Extend(const CandidateInput& more);

 private:
  friend struct Target;

  struct Known {
    phi::TensorInfo info;
    phi::Tensor constant;
  };

  void Append(ir::Value value);

  absl::InlinedVector<Known, 1> tensors_;
};

// Cheap to copy. The registries must outlive it, and the passes that hold it.
struct Target {
  // The reference kernels alone, as at level 0.
  static Target Reference(const phi::KernelRegistry& kernels);
  static Target Cpu(const phi::KernelRegistry& kernels);
  // The CPU's kernels serve the ops that have no other, between copies.
  static Target Gpu(const phi::KernelRegistry& kernels);

  phi::DeviceKind device() const { return DeviceOf(backends.front()); }
  // The same, with only the back ends that run on the CPU.
  Target Host() const;

  // The kernel that would run an operation on device(), whole; null if there is none.
  const phi::KernelDef* KernelFor(const ir::Operation& operation) const;
  // The same for an op that is not built yet; null too if its shape rule refuses the inputs. Inputs
  // left off the end are absent. `used` has a bit for each optional output that will be read, by
  // its index among all outputs. It costs one run of the shape rule, and changes nothing.
  const phi::KernelDef* KernelFor(const phi::Op& op, absl::Span<const CandidateInput> inputs,
                                  uint32_t used = 0) const;

  bool Accepts(const ir::Operation& operation) const { return KernelFor(operation) != nullptr; }
  bool Accepts(const phi::Op& op, absl::Span<const CandidateInput> inputs,
               uint32_t used = 0) const {
    return KernelFor(op, inputs, used) != nullptr;
  }

  const phi::KernelRegistry* kernels = nullptr;
  absl::InlinedVector<phi::Backend, 3> backends;  // By preference.
  // A narrower type that the user lets kernels compute in. Undefined keeps the model's own.
  phi::DType precision = phi::DType::kUndefined;
  // The decompositions of ops that are not composite, for where they have no kernel. May be null.
  const phi::RuleRegistry* rules = nullptr;
};

}  // namespace proa::passes

#endif  // PROA_PASSES_TARGET_TARGET_H_
