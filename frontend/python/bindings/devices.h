// Devices, which proa.framework.place wraps. Python names one by the index of a GPU, or by None for
// the CPU.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_DEVICES_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_DEVICES_H_

#include "nanobind/nanobind.h"

namespace proa::python {

void BindDevices(nanobind::module_& module, nanobind::handle tensor);

}  // namespace proa::python

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_DEVICES_H_
