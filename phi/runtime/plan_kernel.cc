#include "proa/phi/runtime/plan_kernel.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/runtime/binding_cache.h"
#include "proa/phi/runtime/interpreter.h"
#include "proa/phi/runtime/schedule.h"

namespace proa::phi {
namespace {

// About what a value costs in a plan, with its step and its part of the binding.
constexpr size_t kBytesPerValue = 1024;

class PlanKernel final : public BoundKernel {
 public:
  PlanKernel(std::shared_ptr<const Plan> plan, std::vector<OutputPlace> places, bool resizes)
      : plan_(std::move(plan)),
        schedule_(MakeSchedule(*plan_)),
        places_(std::move(places)),
        resizes_(resizes) {}

  absl::Status Run(const KernelArgs& args) const override {
    std::vector<Tensor> values;
    for (const TensorView& x : args.inputs.flat()) {
      values.emplace_back(x.dtype, Shape(x.shape.begin(), x.shape.end()),
                          Storage::Borrow(x.data, x.bytes(), nullptr), x.layout);
    }
    // Not an Executor, so that the plan has the threads and the limits of the run it is in.
    const std::shared_ptr<Allocator> allocator = HostAllocator::Default();
    Workspace workspace{.arena_source = allocator,
                        .tensors = std::vector<Tensor>(plan_->values.size())};
    PROA_RETURN_IF_ERROR(Interpreter(*plan_, bindings_, allocator, workspace, args.team, nullptr)
                             .Run(schedule_, values));
    for (size_t i = 0; i < values.size(); ++i) {
      TensorView output = args.outputs.list(places_[i].output)[places_[i].member];
      if (resizes_) {
        PROA_ASSIGN_OR_RETURN(output, args.Resize(places_[i].output, values[i].shape()));
      }
      if (output.data == nullptr) continue;
      ABSL_CHECK(output.bytes() == values[i].bytes());
      std::copy_n(values[i].raw(), output.bytes(), static_cast<std::byte*>(output.data));
    }
    return absl::OkStatus();
  }

  size_t retained_bytes() const override { return plan_->values.size() * kBytesPerValue; }

 private:
  static constexpr size_t kBindingBytes = size_t{32} << 20;

  const std::shared_ptr<const Plan> plan_;
  const Schedule schedule_;
  const std::vector<OutputPlace> places_;
  const bool resizes_;
  mutable BindingCache bindings_{kBindingBytes};
};

}  // namespace

std::shared_ptr<const BoundKernel> AsKernel(std::shared_ptr<const Plan> plan,
                                            std::vector<OutputPlace> places, bool resizes) {
  return std::make_shared<PlanKernel>(std::move(plan), std::move(places), resizes);
}

}  // namespace proa::phi
