#include "proa/frontend/python/bindings/graph.h"

#include "nanobind/stl/filesystem.h"
#include "nanobind/stl/map.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/unique_ptr.h"
#include "nanobind/stl/vector.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/jit/function.h"
#include "proa/frontend/jit/graph.h"
#include "proa/frontend/jit/region.h"
#include "proa/frontend/python/bindings/dtype_object.h"
#include "proa/frontend/python/bindings/graph_editor.h"
#include "proa/frontend/python/bindings/tensor_object.h"
#include "proa/ir/text/printer.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;
using ::proa::jit::Function;
using ::proa::jit::Graph;
using ::proa::jit::Model;
using ::proa::jit::Operands;
using ::proa::jit::Region;
using Path = std::filesystem::path;
using Names = std::vector<std::string>;

std::optional<GraphHandle> HandleOn(std::shared_ptr<Graph> graph) {
  return graph == nullptr ? std::nullopt : std::optional(GraphHandle{std::move(graph)});
}

Graph* Current() { return dynamic_cast<Graph*>(eager::CurrentTracer()); }

phi::Operand Constant(nb::handle tensor) {
  phi::Operand x = OperandOf(tensor);
  if (Current() == nullptr || eager::AsVariable(x) == nullptr) return x;
  phi::Operand value = Current()->ConstantOn(
      eager::DeviceOf(x), OrThrow(phi::Tensor::CopyOf(eager::ToTensor(x).view())));
  if (!eager::StopGradient(x)) eager::SetStopGradient(value, false);
  return value;
}

phi::Operand Input(const GraphHandle& self, const std::string& name,
                   const std::vector<int64_t>& shape, phi::DType dtype, bool stop_gradient,
                   const phi::Operand& like) {
  phi::Dims dims;
  for (const int64_t size : shape) dims.push_back(size < 0 ? phi::Dim::Unknown() : size);
  return self.graph->AddInput(name, {dtype, dims, like ? like.meta().layout : phi::Layout::kNchw},
                              stop_gradient, like ? eager::DeviceOf(like) : eager::CurrentDevice());
}

void BindGraphClass(nb::module_& module) {
  using Self = const GraphHandle&;
  nb::class_<GraphHandle>(module, "Graph")
      .def(
          "__init__",
          [](GraphHandle* self, bool like_eager) {
            new (self) GraphHandle{std::make_shared<Graph>(like_eager)};
          },
          "like_eager"_a = false)
      .def("input", Input, "name"_a, "shape"_a, "dtype"_a, "stop_gradient"_a = true,
           "like"_a = nb::none())
      .def_prop_ro("inputs", [](Self self) { return self.graph->inputs(); })
      .def_prop_ro("captures", [](Self self) { return self.graph->captures(); })
      .def_prop_ro("observed", [](Self self) { return self.graph->observed(); })
      .def("is_written", [](Self self, const phi::Operand& x) { return self.graph->IsWritten(x); })
      .def("check", [](Self self, const phi::Operand& condition) { self.graph->Assert(condition); })
      .def_prop_ro("revision", [](Self self) { return self.graph->revision(); })
      .def_prop_ro("has_gradients", [](Self self) { return self.graph->has_gradients(); })
      .def("branch", [](Self self) { return Region::Branch(self.graph); })
      .def("loop",
           [](Self self, const Operands& initial) { return Region::Loop(self.graph, initial); })
      .def_static("add_if", Region::AddIf)
      .def_static("add_while", Region::AddWhile)
      .def(
          "gradients",
          [](Self self, const Operands& outputs, const Operands& inputs, const Operands& seeds,
             const Operands& no_grad) {
            return self.graph->Gradients(outputs, inputs, seeds, no_grad);
          },
          "outputs"_a, "inputs"_a, "seeds"_a = nb::tuple(), "no_grad"_a = nb::tuple())
      .def(
          "decompose",
          [](Self self, const Names& allow, const Names& deny) {
            self.graph->Decompose(allow, deny);
          },
          "allow"_a = nb::tuple(), "deny"_a = nb::tuple())
      .def(
          "clone",
          [](Self self, std::optional<bool> training) {
            return GraphHandle{self.graph->Clone(training)};
          },
          "training"_a = nb::none())
      .def(
          "compile",
          [](Self self, const Operands& inputs, const Operands& outputs, bool write_back) {
            return std::make_unique<Function>(*self.graph, inputs, outputs, write_back);
          },
          "inputs"_a, "outputs"_a, "write_back"_a = true)
      .def("__str__", [](Self self) { return ir::Print(self.graph->program()); })
      .def(
          "__eq__", [](Self self, Self other) { return self.graph == other.graph; },
          nb::is_operator())
      .def("__hash__", [](Self self) { return reinterpret_cast<intptr_t>(self.graph.get()); });
}

void BindFunction(nb::module_& module) {
  nb::class_<Function>(module, "Function")
      .def_prop_ro("captures", &Function::captures)
      .def("is_stale",
           [](const Function& self, const Operands& captures) { return self.IsStale(&captures); })
      .def(
          "__call__",
          [](Function& self, const Operands& arguments, bool need_grad,
             const std::optional<Operands>& captures) {
            return self(arguments, need_grad, captures ? &*captures : nullptr);
          },
          "arguments"_a, "need_grad"_a = true, "captures"_a = nb::none())
      .def("add_to", [](const Function& self, const GraphHandle& graph,
                        const Operands& arguments) { return self.AddTo(*graph.graph, arguments); })
      .def(
          "save",
          [](const Function& self, const Path& program, const Path& parameters,
             const std::map<uintptr_t, std::string>& names, const Names& inputs,
             const Names& outputs, const std::optional<Operands>& captures) {
            Names in_order;
            for (const phi::Operand& capture : self.captures()) {
              const auto name = names.find(reinterpret_cast<uintptr_t>(Graph::Identity(capture)));
              in_order.push_back(name == names.end() ? "" : name->second);
            }
            self.Save({program, parameters}, inputs, outputs, in_order,
                      captures.value_or(self.captures()));
          },
          "program_path"_a, "parameters_path"_a, "names"_a, "input_names"_a, "output_names"_a,
          "captures"_a = nb::none())
      .def("__str__", [](const Function& self) { return ir::Print(self.program()); });

  nb::class_<Model>(module, "Model")
      .def(
          "__init__",
          [](Model* self, const Path& program, const std::optional<Path>& parameters) {
            new (self) Model({program, parameters.value_or(Path())}, parameters.has_value());
          },
          "program_path"_a, "parameters_path"_a.none())
      .def_prop_ro("graph", [](const Model& self) { return GraphHandle{self.graph}; })
      .def_ro("outputs", &Model::outputs)
      .def_ro("output_names", &Model::output_names)
      .def_ro("parameters", &Model::parameters);
}

}  // namespace

void BindGraph(nb::module_& module) {
  nb::class_<Region>(module, "Region")
      .def_prop_ro("arguments", &Region::arguments)
      .def("widened", &Region::Widened)
      .def("__enter__", &Region::Enter)
      .def("__exit__", [](Region& self, const nb::args& /*error*/) { self.Leave(); });
  BindGraphClass(module);
  BindFunction(module);
  BindGraphEditor(module);
  module.def(
      "set_graph",
      [](const std::optional<GraphHandle>& handle) {
        return HandleOn(
            std::dynamic_pointer_cast<Graph>(eager::SetTracer(handle ? handle->graph : nullptr)));
      },
      "graph"_a.none());
  module.def("current_graph", [] {
    return HandleOn(Current() == nullptr ? nullptr : Current()->shared_from_this());
  });
  module.def("graph_of", [](nb::handle x) { return HandleOn(Graph::Of(OperandOf(x))); });
  module.def("identity", [](nb::handle x) {
    return reinterpret_cast<uintptr_t>(Graph::Identity(OperandOf(x)));
  });
  module.def("layout_of",
             [](nb::handle x) { return static_cast<int>(OperandOf(x).meta().layout); });
  module.def("constant", Constant);
}

}  // namespace proa::python
