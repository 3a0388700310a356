#include "proa/frontend/python/bindings/eager.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <memory>
#include <utility>
#include <vector>

#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/python/bindings/devices.h"
#include "proa/frontend/python/bindings/dlpack.h"
#include "proa/frontend/python/bindings/dtype_object.h"
#include "proa/frontend/python/bindings/elements.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/fork_gate.h"
#include "proa/frontend/python/bindings/gil.h"
#include "proa/frontend/python/bindings/tape.h"
#include "proa/frontend/python/bindings/tensor_class.h"
#include "proa/frontend/python/bindings/tensor_object.h"
#include "proa/frontend/python/bindings/tensor_operators.h"
#include "proa/phi/runtime/interrupts.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;

class Untraced {
 public:
  void Enter() { suspended_.push_back(eager::SetTracer(nullptr)); }
  void Exit(const nb::args& /*error*/) {
    if (suspended_.empty()) throw Error(absl::FailedPreconditionError("Untraced was not entered"));
    std::shared_ptr<eager::Tracer> tracer = std::move(suspended_.back());
    suspended_.pop_back();
    eager::SetTracer(std::move(tracer));
  }

 private:
  std::vector<std::shared_ptr<eager::Tracer>> suspended_;
};

void RunWithoutGil(absl::FunctionRef<void()> kernel) {
  PyGILState_Check() != 0 ? WithoutGil(kernel) : kernel();
}

// Python runs signal handlers on its main thread alone, so no other has cause to take the GIL.
void RunSignalHandlers() {
  if (syscall(SYS_gettid) != getpid()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace

void BindEager(nb::module_& module) {
  eager::SetLongRunner(RunWithoutGil);
  ForkGate::Install();
  phi::SetInterruptCheck(RunSignalHandlers);
  BindExceptions(module);
  BindDType(module);
  const nb::handle tensor = BindTensor(module);
  BindOperators(module);
  BindTape(module, tensor);
  BindDevices(module, tensor);
  BindDlpack(module, tensor);

  module.def(
      "to_tensor", [](nb::handle array) { return FromNumpy(array, eager::CurrentDevice()); },
      "array"_a);
  module.def("is_tracing", [] { return eager::CurrentTracer() != nullptr; });
  nb::class_<Untraced>(module, "Untraced")
      .def(nb::init<>())
      .def("__enter__", &Untraced::Enter)
      .def("__exit__", &Untraced::Exit);
  module.def("live_bytes", eager::LiveBytes);
  module.def("trim_memory", eager::TrimMemory);
  module.def("get_num_threads", eager::ThreadCount, "The number of threads that an op may use.");
  module.def("set_num_threads", eager::SetThreadCount, "count"_a,
             "Sets the number of threads that an op may use. A Predictor has its own setting.");
}

}  // namespace proa::python
