#include "proa/frontend/python/bindings/devices.h"

#include <optional>

#include "nanobind/stl/optional.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/tensor_object.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/open.h"
#include "proa/phi/kernels/cuda/usage.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;
using Gpu = std::optional<int>;

phi::Device ToDevice(Gpu gpu) { return gpu ? phi::Device::Gpu(*gpu) : phi::Device::kCpu; }
Gpu ToGpu(phi::Device device) { return device.is_gpu() ? Gpu(device.index) : std::nullopt; }

nb::object Moved(nb::handle self, phi::Device device) {
  const phi::Operand x = OperandOf(self);
  return eager::DeviceOf(x) == device ? nb::borrow(self) : Wrap(eager::ToDevice(x, device));
}

// A call, and not a context manager, so that scopes can only end in the order they began.
nb::object CallOn(Gpu gpu, const nb::callable& function, const nb::args& args,
                  const nb::kwargs& kwargs) {
  const eager::DeviceScope scope(ToDevice(gpu));
  return function(*args, **kwargs);
}

phi::cuda::CountedMemory& PoolOf(int gpu) {
  auto* pool =
      dynamic_cast<phi::cuda::CountedMemory*>(eager::StreamOf(ToDevice(gpu))->allocator().get());
  if (pool == nullptr) throw Error(Unsupported("GPU ", gpu, " does not count its memory"));
  return *pool;
}

}  // namespace

void BindDevices(nb::module_& module, nb::handle tensor) {
  module.def("gpu_count", phi::cuda::GpuCount);
  module.def("is_compiled_with_cuda", phi::cuda::IsCompiled);
  module.def("current_gpu", [] { return ToGpu(eager::CurrentDevice()); });
  module.def(
      "set_current_gpu", [](Gpu gpu) { gpu ? eager::UseGpu(*gpu) : eager::UseCpu(); },
      "gpu"_a.none());
  module.def("call_on", CallOn, nb::arg().none(), nb::arg(), "args"_a, "kwargs"_a);
  module.def("synchronize", [](Gpu gpu) { eager::Synchronize(ToDevice(gpu)); }, "gpu"_a.none());
  module.def("gpu_memory", [](int gpu) {
    const phi::cuda::Usage usage = PoolOf(gpu).usage();
    return nb::make_tuple(usage.allocated, usage.reserved, usage.most_allocated,
                          usage.most_reserved);
  });
  module.def("reset_gpu_memory_peak", [](int gpu, bool allocated, bool reserved) {
    PoolOf(gpu).ResetMost(allocated, reserved);
  });
  module.def("release_gpu_memory", [](int gpu) { PoolOf(gpu).Release(); });

  AddMethod(
      tensor, "_on", [](nb::handle self, Gpu gpu) { return Moved(self, ToDevice(gpu)); },
      "gpu"_a.none());
  AddMethod(tensor, "_beside", [](nb::handle self, nb::handle other) {
    return Moved(self, eager::DeviceOf(OperandOf(other)));
  });
}

}  // namespace proa::python
