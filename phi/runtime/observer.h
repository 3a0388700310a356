// Lets a caller see the tensors that pass between the kernels of a run.

#ifndef PROA_PHI_RUNTIME_OBSERVER_H_
#define PROA_PHI_RUNTIME_OBSERVER_H_

#include <functional>

#include "proa/phi/core/tensor.h"
#include "proa/phi/runtime/plan.h"

namespace proa::phi {

// Watches the runs of one model that this thread starts while it lives. It is shown nothing that is
// on a GPU, and no weight that a kernel has packed.
class Observer {
 public:
  enum class Side : bool { kInput, kOutput };
  // Called for each input before a kernel runs, and for each output after. The view is good only
  // during the call. It may run other plans, and may throw, as an InterruptCheck may.
  using Callback = std::function<void(Side, const Plan&, const Step&, ValueId, const TensorView&)>;

  explicit Observer(Callback callback);
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  ~Observer();

  // For an interpreter: takes the thread's observer, if it has one, for as long as it lives. So the
  // plans that run within a kernel or a callback go unobserved.
  class Claim {
   public:
    Claim();
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // `operands` has the step's inputs, and then for kOutput its outputs.
    void Show(Side side, const Plan& plan, const Step& step,
              absl::Span<const TensorView> operands) const {
      if (observer_ != nullptr) observer_->Show(side, plan, step, operands);
    }

   private:
    const Observer* observer_;
  };

 private:
  void Show(Side side, const Plan& plan, const Step& step,
            absl::Span<const TensorView> operands) const;

  Callback callback_;
  const Observer* previous_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_OBSERVER_H_
