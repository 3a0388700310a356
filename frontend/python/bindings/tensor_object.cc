#include "proa/frontend/python/bindings/tensor_object.h"

#include <structmember.h>

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "proa/frontend/eager/variable.h"
#include "proa/frontend/python/bindings/errors.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;

PyTypeObject* tensor_type = nullptr;  // Set once, at import.

TensorObject& Fields(PyObject* self) { return *reinterpret_cast<TensorObject*>(self); }

nb::object Create(PyTypeObject* type, phi::Operand operand) {
  nb::object self = Owned(type->tp_alloc(type, 0));
  std::construct_at(&Fields(self.ptr()).operand, std::move(operand));
  return self;
}

// An empty tensor, so that one whose __init__ never runs is still whole.
PyObject* New(PyTypeObject* type, PyObject* /*args*/, PyObject* /*keywords*/) {
  return Guarded([&] {
    return Create(type, eager::FromArray(eager::Array::Allocate(phi::DType::kFloat32, {0})));
  });
}

int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(Fields(self).dict);
  Py_VISIT(Fields(self).shadow);
  return 0;
}

int Clear(PyObject* self) {
  Py_CLEAR(Fields(self).dict);
  Py_CLEAR(Fields(self).shadow);
  return 0;
}

void Deallocate(PyObject* self) {
  PyObject_GC_UnTrack(self);
  TensorObject& fields = Fields(self);
  if (fields.weak_references != nullptr) PyObject_ClearWeakRefs(self);
  Py_CLEAR(fields.dict);
  Py_CLEAR(fields.name);
  Py_CLEAR(fields.shadow);
  std::destroy_at(&fields.operand);
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

}  // namespace

nb::handle CreateTensorType(absl::Span<const PyType_Slot> slots) {
  static std::array<PyMemberDef, 3> offsets = {{
      {"__dictoffset__", T_PYSSIZET, offsetof(TensorObject, dict), READONLY},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(TensorObject, weak_references), READONLY},
  }};
  std::vector<PyType_Slot> all(slots.begin(), slots.end());
  all.insert(
      all.end(),
      {Slot(Py_tp_new, New), Slot(Py_tp_traverse, Traverse), Slot(Py_tp_clear, Clear),
       Slot(Py_tp_dealloc, Deallocate), Slot(Py_tp_members, offsets.data()),
       PyType_Slot{Py_tp_doc, const_cast<char*>("An eager tensor, or a value in a Program.")},
       PyType_Slot{}});
  PyType_Spec spec = {.name = "proa._C.eager.Tensor",
                      .basicsize = sizeof(TensorObject),
                      .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
                      .slots = all.data()};
  const nb::handle type = Owned(PyType_FromSpec(&spec)).release();
  tensor_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  return type;
}

bool IsTensor(nb::handle object) { return PyObject_TypeCheck(object.ptr(), tensor_type) != 0; }

phi::Operand& OperandOf(nb::handle tensor) {
  if (!IsTensor(tensor)) RaiseWrongType("the argument", "a Tensor", tensor);
  return Fields(tensor.ptr()).operand;
}

void SetShadow(nb::handle tensor, nb::object shadow) {
  Py_XDECREF(std::exchange(Fields(tensor.ptr()).shadow, shadow.release().ptr()));
}

nb::object Wrap(phi::Operand operand) {
  if (!operand) return nb::none();
  return Create(tensor_type, std::move(operand));
}

}  // namespace proa::python
