// The Python class `Tensor`, a handle on a phi::Operand of either mode. With this header, nanobind
// converts between the two, and between None and an absent Operand. All of it needs the GIL.

#ifndef PROA_FRONTEND_PYTHON_BINDINGS_TENSOR_OBJECT_H_
#define PROA_FRONTEND_PYTHON_BINDINGS_TENSOR_OBJECT_H_

#include <cstdint>
#include <utility>

#include "nanobind/nanobind.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::python {

// It is a plain CPython type, since nanobind's bookkeeping for an instance costs as much as a small
// op does.
struct TensorObject {
  PyObject base;
  PyObject* dict;
  PyObject* weak_references;
  PyObject* name;        // Null until it is asked for.
  PyObject* shadow;      // Null, or what the collector sees of its tape; see tape_cycles.h.
  phi::Operand operand;  // Never absent.
};

template <typename Target>
PyType_Slot Slot(int id, Target* target) {
  return {id, reinterpret_cast<void*>(target)};
}

// Makes the class, with these slots besides those that manage its memory. Call it once.
nanobind::handle CreateTensorType(absl::Span<const PyType_Slot> slots);

// The function takes `self` first, as a handle.
template <typename Function, typename... Arguments>
void AddMethod(nanobind::handle type, const char* name, Function function,
               const Arguments&... arguments) {
  nanobind::cpp_function_def(std::move(function), nanobind::scope(type), nanobind::name(name),
                             nanobind::is_method(), arguments...);
}

bool IsTensor(nanobind::handle object);
// The handle inside a Tensor, which may be pointed elsewhere. Raises TypeError for anything else.
phi::Operand& OperandOf(nanobind::handle tensor);
void SetShadow(nanobind::handle tensor, nanobind::object shadow);
// A new Tensor, or None.
nanobind::object Wrap(phi::Operand operand);

}  // namespace proa::python

// NOLINTBEGIN(readability-identifier-naming): nanobind's names.
template <>
struct nanobind::detail::type_caster<proa::phi::Operand> {
  NB_TYPE_CASTER(proa::phi::Operand, const_name("Tensor"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const bool is_tensor = proa::python::IsTensor(source);
    value = is_tensor ? reinterpret_cast<proa::python::TensorObject*>(source.ptr())->operand
                      : proa::phi::Operand();
    return is_tensor || source.is_none();
  }

  static handle from_cpp(proa::phi::Operand operand, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    try {
      return proa::python::Wrap(std::move(operand)).release();
    } catch (python_error& error) {
      error.restore();
      return {};
    }
  }
};
// NOLINTEND(readability-identifier-naming)

#endif  // PROA_FRONTEND_PYTHON_BINDINGS_TENSOR_OBJECT_H_
