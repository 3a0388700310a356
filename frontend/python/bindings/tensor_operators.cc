#include "proa/frontend/python/bindings/tensor_operators.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "proa/frontend/api/indexing.h"
#include "proa/frontend/api/operators.h"
#include "proa/frontend/api/promotion.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/python/bindings/elements.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/tensor_object.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/elementwise_math.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;
using ::proa::api::Operator;
using Indices = absl::InlinedVector<api::Index, 4>;

// Python's functions for the indices that are not basic.
nb::handle advanced_get;
nb::handle advanced_set;

nb::object NotImplemented() { return nb::borrow(Py_NotImplemented); }

// One of them is a Tensor. Nothing if the other cannot become one.
std::optional<std::pair<math::Number, math::Number>> AsPair(nb::handle x, nb::handle y) {
  const bool tensor_first = IsTensor(x);
  math::Number tensor = OperandOf(tensor_first ? x : y);
  std::optional<math::Number> other = AsNumber(tensor_first ? y : x, tensor.tensor.dtype());
  if (!other) return std::nullopt;
  if (tensor_first) return std::pair(std::move(tensor), *std::move(other));
  return std::pair(*std::move(other), std::move(tensor));
}

PyObject* Operate(Operator op, PyObject* x, PyObject* y) {
  return Guarded([&] {
    if (IsTensor(x) && IsTensor(y)) return Wrap(api::Apply(op, OperandOf(x), OperandOf(y)));
    const auto pair = AsPair(x, y);
    return pair ? Wrap(api::Apply(op, pair->first, pair->second)) : NotImplemented();
  });
}

template <Operator kOp>
PyObject* Binary(PyObject* x, PyObject* y) {
  return Operate(kOp, x, y);
}

PyObject* Power(PyObject* x, PyObject* y, PyObject* modulus) {
  return modulus == Py_None ? Operate(Operator::kPower, x, y) : NotImplemented().release().ptr();
}

PyObject* Compare(PyObject* x, PyObject* y, int kind) {
  // In the order of Py_LT to Py_GE.
  constexpr std::array kOperators = {Operator::kLess,    Operator::kLessEqual,
                                     Operator::kEqual,   Operator::kNotEqual,
                                     Operator::kGreater, Operator::kGreaterEqual};
  return Operate(kOperators[kind], x, y);
}

PyObject* Negative(PyObject* x) {
  return Guarded([&] { return Wrap(math::Scale(OperandOf(x), -1)); });
}

PyObject* Positive(PyObject* x) { return Py_NewRef(x); }

PyObject* Absolute(PyObject* x) {
  return Guarded([&] { return Wrap(math::Abs(OperandOf(x))); });
}

// Held to the range of int64, which is past every axis.
int64_t ClampedIndex(nb::handle index) {
  const Py_ssize_t value = PyNumber_AsSsize_t(index.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return std::max(value, -PY_SSIZE_T_MAX);
}

std::optional<math::Number> AsBound(nb::handle bound) {
  if (bound.is_none()) return std::nullopt;
  return IsTensor(bound) ? math::Number(OperandOf(bound)) : math::Number(ClampedIndex(bound));
}

// Returns whether it is a basic index.
bool AppendIndex(nb::handle index, Indices& indices) {
  PyObject* object = index.ptr();
  if (PySlice_Check(object)) {
    const auto* slice = reinterpret_cast<PySliceObject*>(object);
    indices.emplace_back(
        api::Slice{AsBound(slice->start), AsBound(slice->stop), AsBound(slice->step)});
  } else if (index.is_none()) {
    indices.emplace_back(api::NewAxis{});
  } else if (object == Py_Ellipsis) {
    indices.emplace_back(api::Ellipsis{});
  } else if (IsTensor(index)) {
    const phi::TensorMeta meta = OperandOf(index).meta();
    if (!meta.has_rank(0) || !IsInteger(meta.dtype)) return false;
    indices.emplace_back(math::Number(OperandOf(index)));
  } else {
    if (!PyLong_CheckExact(object)) {
      const std::optional<phi::Scalar> scalar = AsScalar(index);
      if (!scalar || !std::holds_alternative<int64_t>(scalar->value())) return false;
    }
    indices.emplace_back(math::Number(ClampedIndex(index)));
  }
  return true;
}

bool AppendIndices(nb::handle key, Indices& indices) {
  if (!PyTuple_Check(key.ptr())) return AppendIndex(key, indices);
  for (const nb::handle index : nb::borrow<nb::tuple>(key)) {
    if (!AppendIndex(index, indices)) return false;
  }
  return true;
}

template <typename... Rest>
nb::object CallAdvanced(nb::handle function, nb::handle self, nb::handle key, Rest... rest) {
  if (!function.is_valid()) throw Error(Unsupported("no handler is set for advanced indices"));
  const nb::object tuple =
      PyTuple_Check(key.ptr()) ? nb::borrow(key) : nb::object(nb::make_tuple(key));
  return nb::borrow(function)(self, tuple, rest...);
}

PyObject* GetItem(PyObject* self, PyObject* key) {
  return Guarded([&] {
    Indices indices;
    if (!AppendIndices(key, indices)) return CallAdvanced(advanced_get, self, key);
    return Wrap(api::GetItem(phi::Operand(OperandOf(self)), indices));
  });
}

int SetItem(PyObject* self, PyObject* key, PyObject* value) {
  return Guarded([&] {
    if (value == nullptr) throw nb::type_error("the elements of a Tensor cannot be deleted");
    Indices indices;
    if (!AppendIndices(key, indices)) {
      CallAdvanced(advanced_set, self, key, nb::handle(value));
      return 0;
    }
    // The value is cast to the tensor's dtype, and should be rounded only then.
    const std::optional<math::Number> number = AsNumber(value, phi::DType::kFloat64);
    if (!number) RaiseWrongType("the value", "a Tensor, a number or an array", value);
    phi::Operand target = OperandOf(self);
    api::SetItem(target, indices, *number);
    OperandOf(self) = std::move(target);
    return 0;
  });
}

Py_ssize_t Length(PyObject* self) {
  return Guarded([&]() -> Py_ssize_t {
    const phi::TensorMeta meta = OperandOf(self).meta();
    if (meta.has_rank(0)) throw nb::type_error("a 0-D Tensor has no length");
    if (!meta.dim(0).is_number()) {
      throw eager::TracedValueError(absl::StrCat(
          "the length of this ", meta.dtype, meta.ShapeString(), " is not known until it runs"));
    }
    return meta.dim(0).number();
  });
}

PyObject* Row(PyObject* self, Py_ssize_t index) {
  return Guarded([&] { return Wrap(api::GetItem(OperandOf(self), {math::Number(index)})); });
}

// It ends at the first IndexError, which only a known length can give.
PyObject* Iterate(PyObject* self) { return Length(self) < 0 ? nullptr : PySeqIter_New(self); }

}  // namespace

std::vector<PyType_Slot> OperatorSlots() {
  return {Slot(Py_nb_add, &Binary<Operator::kAdd>),
          Slot(Py_nb_subtract, &Binary<Operator::kSubtract>),
          Slot(Py_nb_multiply, &Binary<Operator::kMultiply>),
          Slot(Py_nb_true_divide, &Binary<Operator::kDivide>),
          Slot(Py_nb_floor_divide, &Binary<Operator::kFloorDivide>),
          Slot(Py_nb_remainder, &Binary<Operator::kRemainder>),
          Slot(Py_nb_matrix_multiply, &Binary<Operator::kMatmul>),
          Slot(Py_nb_power, Power),
          Slot(Py_nb_negative, Negative),
          Slot(Py_nb_positive, Positive),
          Slot(Py_nb_absolute, Absolute),
          Slot(Py_tp_richcompare, Compare),
          Slot(Py_tp_hash, PyBaseObject_Type.tp_hash),
          Slot(Py_mp_subscript, GetItem),
          Slot(Py_mp_ass_subscript, SetItem),
          Slot(Py_sq_length, Length),
          Slot(Py_sq_item, Row),
          Slot(Py_tp_iter, Iterate)};
}

void BindOperators(nb::module_& module) {
  module.def(
      "promote",
      [](nb::handle x, nb::handle y) {
        const auto pair = AsPair(x, y);
        if (!pair) RaiseWrongType("an operand", "a Tensor or a number", IsTensor(x) ? y : x);
        const auto [a, b] = api::Promote("promote", pair->first, pair->second);
        const auto result = [](nb::handle given, const phi::Operand& promoted) {
          const bool same = IsTensor(given) && OperandOf(given).state() == promoted.state();
          return same ? nb::borrow(given) : Wrap(promoted);
        };
        return nb::make_tuple(result(x, a), result(y, b));
      },
      "x"_a.none(), "y"_a.none());
  module.def("promote_types", api::PromoteTypes, "x"_a.noconvert(), "y"_a.noconvert());
  module.def(
      "set_advanced_indexing",
      [](nb::callable get, nb::callable set) {
        Py_XDECREF(std::exchange(advanced_get, get.release()).ptr());
        Py_XDECREF(std::exchange(advanced_set, set.release()).ptr());
      },
      "getitem"_a, "setitem"_a);
}

}  // namespace proa::python
