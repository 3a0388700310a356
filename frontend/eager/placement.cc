#include "proa/frontend/eager/placement.h"

#include <optional>

#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/phi/core/accelerator.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_math.h"

namespace proa::eager {
namespace {

// None for a literal, which serves on any device.
std::optional<phi::Device> OwnDevice(const phi::Operand& x) {
  const Variable* variable = AsVariable(x);
  if (variable == nullptr) return AsTraced(x).device();
  return variable->literal() ? std::nullopt : std::optional(variable->array().device());
}

}  // namespace

phi::Device DeviceOf(const phi::Operand& x) { return OwnDevice(x).value_or(phi::Device::kCpu); }

phi::Device DeviceOfCall(const phi::Op& op, absl::Span<const phi::OperandList> inputs) {
  if (op.is<phi::CopyToAttrs>()) {
    const int gpu = op.as<phi::CopyToAttrs>().gpu;
    return gpu < 0 ? phi::Device::kCpu : phi::Device::Gpu(gpu);
  }
  const phi::OpDef& def = op.def();
  // Such an op gives sizes, which are known and needed on the host.
  if (def.has(phi::Trait::kShapeOnly)) return phi::Device::kCpu;
  std::optional<phi::Device> chosen;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (IsReadOnHost(def.inputs[i])) continue;
    for (const phi::Operand& input : inputs[i]) {
      const std::optional<phi::Device> device = OwnDevice(input);
      if (!device) continue;
      if (!chosen || !chosen->is_gpu()) {
        chosen = device;
      } else if (device->is_gpu() && device != chosen) {
        throw Error(Invalid(def.name, ": its inputs are on both ", *chosen, " and ", *device,
                            "; move them to one GPU first"));
      }
    }
  }
  return chosen ? *chosen : CurrentDevice();
}

phi::Operand ToDevice(const phi::Operand& x, phi::Device device) {
  if (DeviceOf(x) == device) return x;
  if (device.is_gpu()) StreamOf(device);  // A trace would not notice that there is no such GPU.
  return math::CopyTo(x, {.gpu = device.is_gpu() ? device.index : -1});
}

}  // namespace proa::eager
