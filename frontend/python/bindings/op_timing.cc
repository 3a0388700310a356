#include "proa/frontend/python/bindings/op_timing.h"

#include "absl/strings/str_cat.h"
#include "proa/frontend/eager/op_timing.h"

namespace proa::python {

namespace nb = ::nanobind;

void BindOpTiming(nb::module_& module) {
  module.def("start_op_timing", eager::StartOpTiming);
  module.def("stop_op_timing", [] {
    nb::list rows;
    for (const eager::TimedOp& op : eager::StopOpTiming()) {
      const nb::str name(absl::StrCat(op.dialect, ".", op.name).c_str());
      rows.append(nb::make_tuple(name, op.thread, op.start, op.end));
    }
    return rows;
  });
}

}  // namespace proa::python
