#include "proa/frontend/python/bindings/files.h"

#include <filesystem>

#include "nanobind/stl/filesystem.h"
#include "nanobind/stl/unique_ptr.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/formats/io/write_file.h"
#include "proa/frontend/python/bindings/arrays.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/gil.h"
#include "proa/frontend/python/bindings/tensor_object.h"

namespace proa::python {

namespace nb = ::nanobind;

void BindFiles(nb::module_& parent) {
  using ::proa::formats::Draft;
  nb::module_ module = parent.def_submodule("files");
  nb::class_<Draft>(module, "Draft")
      .def_static(
          "open",
          [](const std::filesystem::path& path) {
            return Check(WithoutGil([&] { return Draft::Open(path); }));
          },
          nb::arg("path"))
      .def("fileno", &Draft::descriptor)
      .def("finish", [](Draft& self) { Check(WithoutGil([&] { return self.Finish(); })); })
      .def("commit", [](Draft& self) { Check(WithoutGil([&] { return self.Commit(); })); })
      .def("discard", &Draft::Discard);
  module.def(
      "elements", [](const phi::Operand& x) { return ToArray(eager::Read(x)); }, nb::arg("x"));
}

}  // namespace proa::python
