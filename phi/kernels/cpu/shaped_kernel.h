#ifndef PROA_PHI_KERNELS_CPU_SHAPED_KERNEL_H_
#define PROA_PHI_KERNELS_CPU_SHAPED_KERNEL_H_

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "proa/phi/core/kernel.h"

namespace proa::phi::cpu {

// A kernel that does all of its planning for a shape, as Bound(plan, bind_args). `Plan` is what it
// has read from the op, and outlives the Bound.
template <typename Bound, typename Plan>
class ShapedKernel final : public Kernel {
 public:
  explicit ShapedKernel(Plan plan) : plan_(std::move(plan)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    return std::make_shared<Bound>(plan_, args);
  }

 private:
  Plan plan_;
};

// For a kernel whose plan is the op's attributes.
template <typename Bound, OpAttrs Attrs>
absl::StatusOr<std::unique_ptr<Kernel>> PrepareShaped(const PrepareArgs& args) {
  return std::make_unique<ShapedKernel<Bound, Attrs>>(args.op.as<Attrs>());
}

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_SHAPED_KERNEL_H_
