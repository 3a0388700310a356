#include "proa/frontend/python/bindings/ops.h"

#include <structmember.h>

#include <array>
#include <cstddef>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proa/frontend/eager/autocast.h"
#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/in_place.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/op_arguments.h"
#include "proa/frontend/python/bindings/tensor_object.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;

struct OpObject {
  PyObject base;
  vectorcallfunc call;
  const phi::OpDef* def;
  // The op with its default attributes, made on first use. Like the object, it is never freed.
  const phi::Op* plain;
};

// One call, in CPython's vector form: the values of the keywords follow the other arguments.
struct ParsedCall {
  ParsedCall(PyObject* self, PyObject* const* args, size_t count, PyObject* names)
      : def(*reinterpret_cast<OpObject*>(self)->def),
        inputs(ParseInputs(def, {args, count})),
        op(names == nullptr ? Plain(*reinterpret_cast<OpObject*>(self))
                            : ParseAttributes(def, names, args + count)) {}

  static phi::Op Plain(OpObject& self) {
    if (self.plain == nullptr) self.plain = new phi::Op(ParseAttributes(*self.def, {}, {}));
    return *self.plain;
  }

  const phi::OpDef& def;
  phi::OperandLists inputs;
  phi::Op op;
};

nb::object WrapOutput(const phi::OperandDef& def, phi::OperandList& output) {
  if (def.kind != phi::OperandKind::kTensorList) {
    return Wrap(output.empty() ? phi::Operand() : std::move(output[0]));
  }
  nb::list list;
  for (phi::Operand& member : output) list.append(Wrap(std::move(member)));
  return list;
}

PyObject* First(PyObject* self, PyObject* const* args, size_t count, PyObject* names) {
  return Guarded([&] {
    const ParsedCall call(self, args, PyVectorcall_NARGS(count), names);
    phi::OperandLists outputs =
        eager::CastingEmitter(eager::Dispatcher()).Emit(call.op, call.inputs, 1);
    return WrapOutput(call.def.outputs[0], outputs[0]);
  });
}

PyObject* All(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names) {
  return Guarded([&] {
    const ParsedCall call(self, args, count, names);
    phi::OperandLists outputs =
        eager::CastingEmitter(eager::Dispatcher()).Emit(call.op, call.inputs, phi::kAllOutputs);
    nb::list results;
    for (size_t i = 0; i < outputs.size(); ++i) {
      results.append(WrapOutput(call.def.outputs[i], outputs[i]));
    }
    return results;
  });
}

PyObject* InPlace(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names) {
  return Guarded([&] {
    if (count == 0) throw nb::type_error("inplace needs a Tensor to write");
    phi::OperandList target = {OperandOf(args[0])};
    const ParsedCall call(self, args, count, names);
    eager::EmitInto(call.op, call.inputs, {&target, 1});
    std::swap(OperandOf(args[0]), target[0]);
    return nb::borrow(args[0]);
  });
}

nb::tuple AsTuple(nb::handle sequence) {
  if (!PyList_Check(sequence.ptr()) && !PyTuple_Check(sequence.ptr())) {
    RaiseWrongType("the targets", "a list of Tensors", sequence);
  }
  return nb::tuple(sequence);
}

PyObject* Into(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names) {
  return Guarded([&] {
    if (count == 0) throw nb::type_error("into needs its targets");
    const ParsedCall call(self, args + 1, count - 1, names);
    const nb::tuple given = AsTuple(args[0]);
    absl::InlinedVector<nb::object, 8> objects;  // Those of `targets`, in order.
    absl::InlinedVector<phi::OperandList, 6> targets;
    for (const nb::handle entry : given) {
      phi::OperandList& list = targets.emplace_back();
      const auto add = [&](nb::handle tensor) {
        list.push_back(OperandOf(tensor));
        objects.push_back(nb::borrow(tensor));
      };
      if (IsTensor(entry)) {
        add(entry);
      } else if (!entry.is_none()) {
        for (const nb::handle member : AsTuple(entry)) add(member);
      }
    }
    phi::OperandLists outputs = eager::EmitInto(call.op, call.inputs, absl::MakeSpan(targets));

    const nb::object* object = objects.data();
    for (phi::OperandList& list : targets) {
      for (phi::Operand& target : list) std::swap(OperandOf(*object++), target);
    }
    nb::list results;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const bool written = i < targets.size() && !targets[i].empty();
      results.append(written ? nb::borrow(PyTuple_GET_ITEM(given.ptr(), i))
                             : WrapOutput(call.def.outputs[i], outputs[i]));
    }
    return results;
  });
}

PyObject* Describe(PyObject* self) {
  return Guarded([&] {
    return nb::str(absl::StrCat("<op ", reinterpret_cast<OpObject*>(self)->def->name, ">").c_str());
  });
}

template <typename Function>
PyMethodDef Method(const char* name, Function* function) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
          METH_FASTCALL | METH_KEYWORDS};
}

nb::object CreateOpType() {
  static std::array<PyMethodDef, 5> methods = {
      Method("all", All), Method("inplace", InPlace), Method("into", Into),
      PyMethodDef{"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS}};
  static std::array<PyMemberDef, 2> members = {
      PyMemberDef{"__vectorcalloffset__", T_PYSSIZET, offsetof(OpObject, call), READONLY}};
  std::array<PyType_Slot, 5> slots = {
      Slot(Py_tp_call, PyVectorcall_Call), Slot(Py_tp_repr, Describe),
      Slot(Py_tp_methods, methods.data()), Slot(Py_tp_members, members.data())};
  PyType_Spec spec = {.name = "proa._C.ops.Op",
                      .basicsize = sizeof(OpObject),
                      .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL |
                               Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                      .slots = slots.data()};
  return Owned(PyType_FromSpec(&spec));
}

}  // namespace

void BindOps(nb::module_& module) {
  const nb::object type = CreateOpType();
  module.attr("Op") = type;
  const phi::OpRegistry& registry = eager::GetRegistries().ops;
  for (const phi::OpDef* def : registry.ops()) {
    if (registry.Find(def->name) != def) continue;  // Another dialect has the name.
    const nb::object op =
        Owned(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
    reinterpret_cast<OpObject*>(op.ptr())->call = First;
    reinterpret_cast<OpObject*>(op.ptr())->def = def;
    module.attr(std::string(def->name).c_str()) = op;
  }
}

}  // namespace proa::python
