#include "proa/frontend/python/bindings/dtype_object.h"

#include <array>
#include <string>

#include "absl/strings/str_cat.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::proa::phi::DType;

std::array<nb::handle, static_cast<size_t>(DType::kUndefined)> members;  // Set once, at import.

}  // namespace

void BindDType(nb::module_& module) {
  nb::enum_<DType> type(module, "dtype", "The type of a tensor's elements.");
  for (size_t i = 0; i < members.size(); ++i) {
    const std::string name(Name(static_cast<DType>(i)));
    type.value(name.c_str(), static_cast<DType>(i));
    members[i] = nb::object(type.attr(name.c_str())).release();
  }
  for (const char* method : {"__str__", "__repr__"}) {
    type.attr(method) = nb::cpp_function(
        [](DType dtype) { return nb::str(absl::StrCat("paddle.", dtype).c_str()); },
        nb::is_method());
  }
  // Enum's own is written in Python, and every look-up of a dtype in a set would call it.
  type.attr("__hash__") =
      nb::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type)).attr("__hash__");
}

nb::object WrapDType(DType dtype) {
  if (dtype == DType::kUndefined) return nb::none();
  return nb::borrow(members[static_cast<size_t>(dtype)]);
}

std::optional<DType> AsDType(nb::handle object) {
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i].is(object)) return static_cast<DType>(i);
  }
  if (!PyUnicode_Check(object.ptr())) return std::nullopt;
  const char* name = PyUnicode_AsUTF8(object.ptr());
  if (name == nullptr) throw nb::python_error();
  return phi::ParseDType(name);
}

}  // namespace proa::python
