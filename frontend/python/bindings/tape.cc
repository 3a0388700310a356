#include "proa/frontend/python/bindings/tape.h"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "proa/frontend/eager/backward.h"
#include "proa/frontend/eager/launch.h"
#include "proa/frontend/eager/tracer.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/python/bindings/errors.h"
#include "proa/frontend/python/bindings/tape_cycles.h"
#include "proa/frontend/python/bindings/tensor_object.h"
#include "proa/phi/core/status.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;
using Operands = std::vector<phi::Operand>;

class PythonNode final : public CallbackNode {
 public:
  PythonNode(std::string name, Callback backward, bool materialize_grads)
      : name_(std::move(name)),
        backward_(std::move(backward)),
        materialize_grads_(materialize_grads) {}

  std::string_view name() const override { return name_; }

  eager::Gradients Backward(const Request& request) override {
    const Callback backward = backward_;  // It may run the tape through this node again.
    if (backward == nullptr) {
      throw Error(absl::FailedPreconditionError(
          absl::StrCat(name_,
                       ": what its gradient needs was freed by an earlier backward pass; give that "
                       "pass retain_graph to go through a graph twice")));
    }
    nb::list grads;
    for (int i = 0; i < std::ssize(request.grads); ++i) {
      grads.append(Wrap(request.grads[i] || !materialize_grads_ ? request.grads[i] : Zeros(i)));
    }
    const nb::object returned = nb::handle(backward.get())(grads);
    eager::Gradients results;
    for (const nb::handle result : returned) results.push_back(AsGradient(name_, result));
    return results;
  }

  void Release() override { backward_ = nullptr; }
  const Callback& callback() const override { return backward_; }

 private:
  std::string name_;
  Callback backward_;
  bool materialize_grads_;
};

Operands Record(std::string name, const Operands& inputs, const Operands& outputs,
                nb::callable backward, bool materialize_grads) {
  // A trace that went on past here would lose the node, and so have another gradient.
  if (eager::CurrentTracer() != nullptr) {
    throw eager::TracedValueError(name + ": a backward that is written in Python cannot be traced");
  }
  for (const phi::Operand& input : inputs) {
    if (input) eager::Concrete(input);
  }
  Operands results;
  results.reserve(outputs.size());
  const bool recorded = eager::ShouldRecord(inputs);
  for (const phi::Operand& output : outputs) {
    const eager::Array& array = eager::Concrete(output).array();
    // No history could follow a write to one of two tensors that this node stands between.
    const auto shares = [&](const phi::Operand& other) {
      return other && eager::Overlap(array, eager::Concrete(other).array());
    };
    const bool copied =
        recorded && (std::ranges::any_of(inputs, shares) || std::ranges::any_of(results, shares));
    results.push_back(eager::FromArray(copied ? eager::DenseCopy(array) : array));
  }
  if (recorded) {
    const auto node =
        std::make_shared<PythonNode>(std::move(name), Hold(std::move(backward)), materialize_grads);
    eager::Record(node, inputs, results);
    // Integers too, since the user's backward may define their gradient.
    for (int i = 0; i < std::ssize(results); ++i)
      eager::Concrete(results[i]).set_history({node, i});
  }
  return results;
}

struct Saved {
  Saved(const phi::Operand& tensor, bool is_output) : elements(tensor) {
    const eager::Edge edge = eager::Concrete(tensor).edge();
    if (is_output) {
      maker = edge.node;
      output = edge.output;
      return;
    }
    const phi::Operand empty = eager::FromArray(eager::Array::Allocate(phi::DType::kFloat32, {0}));
    eager::Concrete(empty).set_history(edge);
    history = Wrap(empty);
  }

  phi::Operand Unpack(const std::string& user) const {
    return elements.Unpack(user, history.is_valid() ? eager::Concrete(OperandOf(history)).edge()
                                                    : eager::Edge{maker.lock(), output});
  }

  eager::SavedTensor elements;
  nb::object history;  // A Tensor with nothing else, since the collector looks behind Tensors.
  // Instead of `history`, for a node that keeps its own output, and must not own itself.
  std::weak_ptr<eager::Node> maker;
  int output = 0;
};

int TraverseSaved(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self)) return 0;
  const Saved& saved = *nb::inst_ptr<Saved>(self);
  Py_VISIT(saved.history.ptr());
  const auto* unpacker = saved.elements.unpacker().target<PythonUnpacker>();
  if (unpacker != nullptr && unpacker->function.use_count() == 1)
    Py_VISIT(unpacker->function.get());
  return 0;
}

// The hook would see the gradient of this call alone, and not those of the program's runs.
void RefuseHookInTrace() {
  if (eager::CurrentTracer() != nullptr) {
    throw eager::TracedValueError("a hook cannot be registered while a program is being traced");
  }
}

eager::HookHandle RegisterHook(nb::handle self, nb::callable hook) {
  RefuseHookInTrace();
  return eager::RegisterHook(OperandOf(self), PythonHook{Hold(std::move(hook))});
}

void RegisterBackwardHook(nb::handle self, nb::callable hook) {
  RefuseHookInTrace();
  eager::RegisterHookAfterAccumulation(
      OperandOf(self), PythonHook{.function = Hold(std::move(hook)), .takes_gradient = false});
}

// The functions that wait for the end of this thread's next backward pass.
std::vector<Callback>& FinalHooks() {
  thread_local std::vector<Callback> hooks;
  return hooks;
}

void Backward(const Operands& outputs, const Operands& seeds, bool retain_graph) {
  thread_local int depth = 0;  // A PyLayer may run a pass inside a pass.
  {
    ++depth;
    const absl::Cleanup leave = [] { --depth; };
    eager::Backward(outputs, seeds, retain_graph);
  }
  if (depth > 0) return;
  for (const Callback& hook : std::exchange(FinalHooks(), {})) nb::handle(hook.get())();
}

// A node of the tape, for Python to look at.
struct GradNode {
  std::shared_ptr<eager::Node> node;
};

nb::object ViewOf(const eager::Edge& edge) {
  return edge.node == nullptr ? nb::none() : nb::cast(GradNode{edge.node});
}

nb::list NextFunctions(const GradNode& self) {
  nb::list nodes;
  for (const eager::Edge& input : self.node->inputs()) {
    if (input.node != nullptr) nodes.append(ViewOf(input));
  }
  return nodes;
}

nb::object GradFn(nb::handle self) {
  eager::RefuseIfLikeEager("read a tensor's grad_fn");
  return ViewOf(eager::Concrete(OperandOf(self)).edge());
}

// `pack` takes a tensor, and returns a function that gives it back.
void SetPackHook(std::optional<nb::callable> pack) {
  const auto packer = [](const Callback& pack, const phi::Operand& tensor) {
    return PythonUnpacker{Hold(nb::cast<nb::callable>(nb::handle(pack.get())(Wrap(tensor))))};
  };
  eager::SetPacker(pack ? std::make_shared<eager::Packer>(std::bind_front(packer, Hold(*pack)))
                        : nullptr);
}

void ClearGrad(nb::handle self, bool set_to_zero) {
  eager::RefuseIfLikeEager("clear a tensor's grad");
  const phi::Operand x = OperandOf(self);
  set_to_zero ? eager::Concrete(x).ZeroGrad() : eager::Concrete(x).set_grad({});
}

void BindMethods(nb::handle tensor) {
  AddMethod(
      tensor, "backward",
      [](nb::handle self, const phi::Operand& seed, bool retain_graph) {
        Backward({OperandOf(self)}, {seed}, retain_graph);
      },
      "grad_tensor"_a = nb::none(), "retain_graph"_a = false);
  AddMethod(tensor, "register_hook", RegisterHook, "hook"_a);
  AddMethod(tensor, "_register_backward_hook", RegisterBackwardHook, "hook"_a);
  tensor.attr("grad_fn") =
      nb::handle(reinterpret_cast<PyObject*>(&PyProperty_Type))(nb::cpp_function(GradFn));
  AddMethod(tensor, "retain_grads", [](nb::handle self) {
    eager::RefuseIfLikeEager("retain a tensor's grad");
    eager::Concrete(OperandOf(self)).RetainGrad();
  });
  for (const char* name : {"clear_grad", "clear_gradient"}) {
    AddMethod(tensor, name, ClearGrad, "set_to_zero"_a = true);
  }
}

}  // namespace

void BindTape(nb::module_& module, nb::handle tensor) {
  nb::class_<eager::HookHandle>(module, "HookHandle").def("remove", &eager::HookHandle::Remove);
  static const std::array<PyType_Slot, 2> kSlots = {Slot(Py_tp_traverse, TraverseSaved)};
  nb::class_<Saved>(module, "SavedTensor", nb::type_slots(kSlots.data()))
      .def(nb::init<const phi::Operand&, bool>(), "tensor"_a, "is_output"_a = false)
      .def("unpack", &Saved::Unpack, "user"_a);
  nb::class_<GradNode>(module, "GradNode")
      .def("name", [](const GradNode& self) { return std::string(self.node->name()); })
      .def_prop_ro("next_functions", NextFunctions);
  BindMethods(tensor);
  WatchCollections(module);

  module.def("set_pack_hook", SetPackHook, "pack"_a.none());
  module.def("is_grad_enabled", eager::GradEnabled,
             "Whether this thread records ops for backward.");
  module.def("set_grad_enabled", eager::SetGradEnabled, "enabled"_a);
  module.def("backward", Backward, "outputs"_a, "seeds"_a = nb::tuple(), "retain_graph"_a = false);
  module.def(
      "add_backward_final_hook",
      [](nb::callable hook) { FinalHooks().push_back(Hold(std::move(hook))); }, "hook"_a);
  module.def(
      "grad",
      [](const Operands& outputs, const Operands& inputs, Operands seeds,
         std::optional<bool> retain_graph, bool create_graph, bool allow_unused,
         Operands no_grad_vars) {
        return eager::Grad(
            outputs, inputs,
            {std::move(seeds), retain_graph, create_graph, allow_unused, std::move(no_grad_vars)});
      },
      "outputs"_a, "inputs"_a, "seeds"_a = nb::tuple(), "retain_graph"_a = nb::none(),
      "create_graph"_a = false, "allow_unused"_a = false, "no_grad_vars"_a = nb::tuple());
  module.def("record", Record, "name"_a, "inputs"_a, "outputs"_a, "backward"_a,
             "materialize_grads"_a = true);
}

}  // namespace proa::python
