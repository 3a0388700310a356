#include "proa/phi/runtime/observer.h"

#include <cstddef>
#include <utility>
#include <vector>

namespace proa::phi {
namespace {

thread_local const Observer* current = nullptr;

}  // namespace

Observer::Observer(Callback callback)
    : callback_(std::move(callback)), previous_(std::exchange(current, this)) {}

Observer::~Observer() { current = previous_; }

Observer::Claim::Claim() : observer_(std::exchange(current, nullptr)) {}

Observer::Claim::~Claim() { current = observer_; }

void Observer::Show(Side side, const Plan& plan, const Step& step,
                    absl::Span<const TensorView> operands) const {
  const std::vector<ValueId>& ids = side == Side::kInput ? step.inputs : step.outputs;
  if (side == Side::kOutput) operands.remove_prefix(step.inputs.size());
  // Such an op's input may have been overwritten, or never have been given memory.
  const bool skips_first = side == Side::kInput && step.op.def().has(Trait::kShapeOnly);
  for (size_t i = skips_first ? 1 : 0; i < ids.size(); ++i) {
    const PlanValue& value = plan.values[ids[i]];
    const bool has_elements = operands[i].data != nullptr || operands[i].bytes() == 0;
    if (value.used && value.device == DeviceKind::kCpu && has_elements) {
      callback_(side, plan, step, ids[i], operands[i]);
    }
  }
}

}  // namespace proa::phi
