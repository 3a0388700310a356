#include "proa/frontend/python/bindings/tensor_class.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nanobind/stl/vector.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/in_place.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/eager/views.h"
#include "proa/frontend/python/bindings/dtype_object.h"
#include "proa/frontend/python/bindings/elements.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/tape_cycles.h"
#include "proa/frontend/python/bindings/tensor_object.h"
#include "proa/frontend/python/bindings/tensor_operators.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;

const eager::Array& ArrayOf(nb::handle self) { return eager::Concrete(OperandOf(self)).array(); }

phi::Operand InitialValue(nb::handle value) {
  if (IsTensor(value)) {
    const eager::Variable* variable = eager::AsVariable(OperandOf(value));
    return variable != nullptr ? eager::FromArray(variable->array()) : OperandOf(value);
  }
  const phi::Device device = eager::CurrentDevice();
  if (IsNumpyArray(value)) return FromNumpy(value, device);
  const eager::TracerScope untraced(nullptr);
  const std::optional<math::Number> number = AsNumber(value, phi::DType::kFloat32);
  if (!number || !number->tensor) RaiseWrongType("the value", "a Tensor or an array", value);
  const bool is_sequence = PyList_Check(value.ptr()) || PyTuple_Check(value.ptr());
  return eager::ToDevice(
      is_sequence ? math::Cast(number->tensor, {.dtype = phi::DType::kFloat32}) : number->tensor,
      device);
}

// As in Paddle, Tensor(2, 3) is float32 of that shape.
std::optional<phi::Shape> AsSizes(PyObject* args) {
  phi::Shape shape;
  for (const nb::handle size : nb::borrow<nb::tuple>(args)) {
    if (!PyLong_CheckExact(size.ptr())) return std::nullopt;
    shape.push_back(nb::cast<int64_t>(size));
  }
  return shape.empty() ? std::nullopt : std::optional(shape);
}

int Initialize(PyObject* self, PyObject* args, PyObject* keywords) {
  return Guarded([&] {
    if (const std::optional<phi::Shape> shape =
            keywords == nullptr ? AsSizes(args) : std::nullopt) {
      OperandOf(self) =
          eager::FromArray(eager::Array::Share(math::Filled(0, phi::DType::kFloat32, *shape))
                               .On(eager::CurrentDevice()));
      return 0;
    }
    if (PyTuple_GET_SIZE(args) > 1 || (keywords != nullptr && PyDict_Size(keywords) > 0)) {
      // Python reads the other forms.
      const nb::object initialize = nb::getattr(self, "_initialize");
      Owned(PyObject_Call(initialize.ptr(), args, keywords));
      return 0;
    }
    PyObject* value = PyTuple_GET_SIZE(args) == 0 ? Py_None : PyTuple_GET_ITEM(args, 0);
    if (value != Py_None) OperandOf(self) = InitialValue(value);
    return 0;
  });
}

// It takes a copy, since making an object can run a finalizer, which may change the tensor.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
nb::object ToList(phi::Shape numbers) {
  nb::object list = Owned(PyList_New(std::ssize(numbers)));
  for (Py_ssize_t i = 0; i < std::ssize(numbers); ++i) {
    PyList_SET_ITEM(list.ptr(), i, Owned(PyLong_FromLongLong(numbers[i])).release().ptr());
  }
  return list;
}

phi::Shape ShapeOf(const phi::Operand& x) {
  if (const eager::Variable* variable = eager::AsVariable(x)) return variable->array().shape;
  const phi::TensorMeta meta = x.meta();
  if (!meta.ranked) throw eager::TracedValueError("this value's rank is not known until it runs");
  phi::Shape shape;
  for (const phi::Dim dim : meta.dims) shape.push_back(dim.is_number() ? dim.number() : -1);
  return shape;
}

nb::object Shape(nb::handle self) { return ToList(ShapeOf(OperandOf(self))); }
nb::object Rank(nb::handle self) { return nb::int_(ShapeOf(OperandOf(self)).size()); }
nb::object DType(nb::handle self) { return WrapDType(OperandOf(self).dtype()); }

// Those of an empty tensor lead nowhere, and Paddle gives its shape for them.
nb::object Strides(nb::handle self) {
  const eager::Array& array = ArrayOf(self);
  return ToList(array.numel() == 0 ? array.shape : array.AllStrides());
}

// The writes to its memory, and those that gave it another shape or other memory.
nb::object Version(nb::handle self) {
  const nb::int_ writes(ArrayOf(self).buffer->version());
  PyObject* dict = reinterpret_cast<TensorObject*>(self.ptr())->dict;
  PyObject* others = dict == nullptr ? nullptr : PyDict_GetItemString(dict, "_version_offset");
  return others == nullptr ? nb::object(writes) : writes + nb::borrow(others);
}

nb::object IsTraced(nb::handle self) {
  return nb::bool_(eager::AsVariable(OperandOf(self)) == nullptr);
}

// See devices.h.
nb::object Gpu(nb::handle self) {
  const phi::Device device = eager::DeviceOf(OperandOf(self));
  return device.is_gpu() ? nb::object(nb::int_(device.index)) : nb::none();
}

nb::object IsLeaf(nb::handle self) {
  const eager::Variable* variable = eager::AsVariable(OperandOf(self));
  return nb::bool_(variable != nullptr ? variable->is_leaf()
                                       : eager::StopGradient(OperandOf(self)));
}

nb::object StopGradient(nb::handle self) { return nb::bool_(eager::StopGradient(OperandOf(self))); }
void SetStopGradient(nb::handle self, nb::handle value) {
  const std::optional<phi::Scalar> stop = AsScalar(value);
  if (!stop) RaiseWrongType("stop_gradient", "a bool", value);
  eager::SetStopGradient(OperandOf(self), stop->as<bool>());
}

nb::object Grad(nb::handle self) {
  eager::RefuseIfLikeEager("read a tensor's grad");
  return Wrap(eager::Concrete(OperandOf(self)).grad());
}

void SetGrad(nb::handle self, nb::handle value) {
  eager::RefuseIfLikeEager("set a tensor's grad");
  const phi::Operand x = OperandOf(self);
  eager::Concrete(x).set_grad(value.is_none() ? phi::Operand() : OperandOf(value));
}

PyObject*& NameOf(nb::handle self) { return reinterpret_cast<TensorObject*>(self.ptr())->name; }

nb::object Name(nb::handle self) {
  if (NameOf(self) != nullptr) return nb::borrow(NameOf(self));
  if (const auto* value = dynamic_cast<eager::TracedValue*>(OperandOf(self).state().get())) {
    if (const std::string name = value->name(); !name.empty()) {
      return nb::str(name.data(), name.size());
    }
  }
  static int64_t count = 0;  // The GIL guards it.
  NameOf(self) = nb::str(absl::StrCat("generated_tensor_", count++).c_str()).release().ptr();
  return nb::borrow(NameOf(self));
}

void SetName(nb::handle self, nb::handle value) {
  if (!PyUnicode_Check(value.ptr())) RaiseWrongType("name", "a string", value);
  Py_XDECREF(std::exchange(NameOf(self), Owned(PyUnicode_FromObject(value.ptr())).release().ptr()));
}

template <nb::object (*kGet)(nb::handle)>
PyObject* Getter(PyObject* self, void* /*closure*/) {
  return Guarded([&] { return kGet(self); });
}

template <void (*kSet)(nb::handle, nb::handle)>
int Setter(PyObject* self, PyObject* value, void* /*closure*/) {
  return Guarded([&] {
    kSet(self, value == nullptr ? Py_None : value);
    return 0;
  });
}

PyGetSetDef* Properties() {
  static auto properties = std::to_array<PyGetSetDef>({
      {"shape", Getter<Shape>},
      {"ndim", Getter<Rank>},
      {"dtype", Getter<DType>},
      {"strides", Getter<Strides>},
      {"inplace_version", Getter<Version>},
      {"is_leaf", Getter<IsLeaf>},
      {"_gpu", Getter<Gpu>},
      {"_is_traced", Getter<IsTraced>},
      {"stop_gradient", Getter<StopGradient>, Setter<SetStopGradient>},
      {"grad", Getter<Grad>, Setter<SetGrad>},
      {"name", Getter<Name>, Setter<SetName>},
      {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict},
      {},
  });
  return properties.data();
}

nb::object OnlyElement(nb::handle self) {
  const phi::Tensor elements = eager::Read(phi::Operand(OperandOf(self)));
  if (elements.numel() != 1) {
    throw Error(Invalid("only a Tensor of one element is a number, but this one has shape ",
                        phi::ToString(elements.shape())));
  }
  return ElementAt(elements.view(), 0);
}

nb::object Item(nb::handle self, const nb::args& indices) {
  if (indices.empty()) return OnlyElement(self);
  const phi::Tensor elements = eager::Read(phi::Operand(OperandOf(self)));
  if (indices.size() != 1 && indices.size() != elements.shape().size()) {
    throw Error(Invalid("item: takes one index, or one for each axis of ",
                        phi::ToString(elements.shape()), ", but has ", indices.size()));
  }
  int64_t flat = 0;
  for (size_t i = 0; i < indices.size(); ++i) {
    const int64_t size = indices.size() == 1 ? elements.numel() : elements.shape()[i];
    const int64_t index = PyNumber_AsSsize_t(PyTuple_GET_ITEM(indices.ptr(), i), nullptr);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    if (index < -size || index >= size) {
      throw Error(absl::OutOfRangeError(
          absl::StrCat("item: index ", index, " is out of range for size ", size)));
    }
    flat = (flat * size) + (index < 0 ? index + size : index);
  }
  return ElementAt(elements.view(), flat);
}

int ToBool(PyObject* self) {
  return Guarded([&] { return PyObject_IsTrue(OnlyElement(self).ptr()); });
}
PyObject* ToInt(PyObject* self) {
  return Guarded([&] { return Owned(PyNumber_Long(OnlyElement(self).ptr())); });
}
PyObject* ToFloat(PyObject* self) {
  return Guarded([&] { return Owned(PyNumber_Float(OnlyElement(self).ptr())); });
}

// NumPy tries this on any index, and goes on to treat it as an array only after a TypeError.
PyObject* ToIndex(PyObject* self) {
  return Guarded([&] {
    const phi::TensorMeta meta = OperandOf(self).meta();
    if (!IsInteger(meta.dtype) || Differ(meta.numel(), 1)) {
      throw nb::type_error(absl::StrCat("only a Tensor of one integer is an index, but this is ",
                                        meta.dtype, meta.ShapeString())
                               .c_str());
    }
    return OnlyElement(self);
  });
}

nb::object AsArray(nb::handle self, nb::handle dtype, nb::handle copy) {
  if (copy.is(Py_False)) throw nb::value_error("use np.from_dlpack to share a Tensor's memory");
  const nb::object array = ToNumpy(phi::Operand(OperandOf(self)));
  return dtype.is_none() ? array : array.attr("astype")(dtype, "copy"_a = false);
}

void Assign(nb::handle self, const phi::Operand& value) {
  phi::Operand target = OperandOf(self);
  eager::Assign(target, value);
  OperandOf(self) = std::move(target);
}

void SetValue(nb::handle self, nb::handle value) {
  const eager::GradMode no_grad(false);
  if (IsTensor(value)) return Assign(self, phi::Operand(OperandOf(value)));
  const phi::Operand elements = FromNumpy(value);
  if (eager::Tracer* tracer = eager::CurrentTracer();
      tracer != nullptr && tracer->is_like_eager()) {
    return Assign(self, tracer->Constant(eager::ToTensor(elements)));
  }
  // An array is written now, even while a Program is being built.
  eager::Concrete(OperandOf(self));
  const eager::TracerScope untraced(nullptr);
  Assign(self, elements);
}

phi::Operand Copy(nb::handle self) {
  const phi::Operand x = OperandOf(self);
  eager::Tracer* tracer = eager::TracerFor(x);
  return tracer != nullptr ? tracer->Copy(x) : math::Assign(x);
}

void MarkView(nb::handle self, const phi::Operand& base, nb::callable retake) {
  const phi::Operand view = OperandOf(self);
  eager::Tracer* tracer = eager::TracerFor(view);
  if (tracer == nullptr) return;
  tracer->MarkView(view, base, [function = Hold(std::move(retake))](const phi::Operand& x) {
    return phi::Operand(OperandOf(nb::handle(function.get())(Wrap(x))));
  });
}

void Rebind(nb::handle self, phi::Operand value) {
  const eager::Variable* variable = eager::AsVariable(OperandOf(self));
  if (variable != nullptr && variable->array().numel() > 0) {
    eager::RefuseIfLikeEager("make a tensor from outside it another tensor");
  }
  std::swap(OperandOf(self), value);
}

void BindMethods(nb::handle type) {
  AddMethod(type, "_copy", Copy);
  AddMethod(type, "_diagonal", [](nb::handle self, int64_t offset) {
    return eager::Diagonal(phi::Operand(OperandOf(self)), offset);
  });
  AddMethod(type, "_windows", [](nb::handle self, int64_t axis, int64_t size, int64_t step) {
    return eager::Windows(phi::Operand(OperandOf(self)), axis, size, step);
  });
  AddMethod(type, "_strided",
            [](nb::handle self, const std::vector<int64_t>& shape,
               const std::vector<int64_t>& strides, int64_t offset, phi::DType dtype) {
              return eager::Strided(phi::Operand(OperandOf(self)), shape, strides, offset, dtype);
            });
  AddMethod(type, "_offset", [](nb::handle self) { return ArrayOf(self).offset; });
  AddMethod(type, "_holder_size", [](nb::handle self) { return ArrayOf(self).buffer->bytes(); });
  AddMethod(type, "_is_shared_buffer_with", [](nb::handle self, nb::handle other) {
    return ArrayOf(self).buffer == ArrayOf(other).buffer;
  });
  AddMethod(type, "_bump_inplace_version",
            [](nb::handle self) { ArrayOf(self).buffer->MarkWritten(); });
  AddMethod(type, "_mark_view", MarkView);
  AddMethod(type, "is_contiguous", [](nb::handle self) {
    const eager::Variable* variable = eager::AsVariable(OperandOf(self));
    return variable == nullptr || variable->array().dense();
  });
  AddMethod(type, "data_ptr", [](nb::handle self) {
    const eager::Array& array = ArrayOf(self);
    return array.numel() == 0 ? 0 : reinterpret_cast<uintptr_t>(array.data());
  });
  AddMethod(type, "numpy", [](nb::handle self) { return ToNumpy(phi::Operand(OperandOf(self))); });
  // Older programs pass a flag that once made a vector of a 0-D tensor. Paddle ignores it too.
  AddMethod(type, "numpy",
            [](nb::handle self, bool /*flag*/) { return ToNumpy(phi::Operand(OperandOf(self))); });
  AddMethod(type, "__array__", AsArray, "dtype"_a = nb::none(), "copy"_a = nb::none());
  AddMethod(type, "item", Item);
  AddMethod(type, "__complex__", [](nb::handle self) {
    return nb::handle(reinterpret_cast<PyObject*>(&PyComplex_Type))(OnlyElement(self));
  });
  AddMethod(type, "detach", [](nb::handle self) { return eager::Detach(OperandOf(self)); });
  AddMethod(type, "set_value", SetValue, "value"_a);
  AddMethod(type, "_assign", Assign);
  AddMethod(type, "_share", [](nb::handle self, nb::handle value) {
    eager::RefuseIfLikeEager("give a tensor other memory");
    const phi::Operand x = OperandOf(self);
    eager::Concrete(x).set_array(ArrayOf(value));
  });
  AddMethod(type, "_rebind", Rebind);
  AddMethod(type, "_is_same", [](nb::handle self, nb::handle other) {
    return OperandOf(self).state() == OperandOf(other).state();
  });
}

}  // namespace

nb::handle BindTensor(nb::module_& module) {
  std::vector<PyType_Slot> slots = OperatorSlots();
  slots.insert(slots.end(), {Slot(Py_tp_init, Initialize), Slot(Py_tp_getset, Properties()),
                             Slot(Py_nb_bool, ToBool), Slot(Py_nb_int, ToInt),
                             Slot(Py_nb_float, ToFloat), Slot(Py_nb_index, ToIndex)});
  const nb::handle type = CreateTensorType(slots);
  // So that NumPy leaves `array + tensor` to the tensor.
  type.attr("__array_priority__") = 100;
  BindMethods(type);
  module.attr("Tensor") = type;
  return type;
}

}  // namespace proa::python
