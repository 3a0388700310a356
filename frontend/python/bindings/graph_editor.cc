#include "proa/frontend/python/bindings/graph_editor.h"

#include <chrono>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/pair.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/jit/editor.h"
#include "proa/frontend/python/bindings/dtype_object.h"
#include "proa/frontend/python/bindings/op_arguments.h"
#include "proa/frontend/python/bindings/tensor_object.h"
#include "proa/ir/text/printer.h"
#include "proa/phi/core/status.h"

namespace proa::python {
namespace {

namespace nb = ::nanobind;
using ::nanobind::literals::operator""_a;
using ::proa::jit::Editor;
using ::proa::jit::OperationRef;

// An attribute as a Python object.
struct ToPython {
  nb::object operator()(const phi::Scalar& number) const {
    return std::visit([](auto value) { return nb::cast(value); }, number.value());
  }
  nb::object operator()(const std::string& text) const { return nb::cast(text); }
  nb::object operator()(phi::DType dtype) const {
    return dtype == phi::DType::kUndefined ? nb::none() : nb::cast(dtype);
  }
  nb::object operator()(const phi::Tensor& tensor) const {
    return Wrap(eager::FromTensor(OrThrow(phi::Tensor::CopyOf(tensor.view()))));
  }
  nb::object operator()(const phi::CustomValue& value) const { return nb::cast(value.ToString()); }
  nb::object operator()(const phi::Record& record) const {
    nb::dict fields;
    for (const auto& [name, value] : record.fields())
      fields[name.c_str()] = std::visit(*this, value);
    return fields;
  }
  template <typename T>
  nb::object operator()(const std::vector<T>& items) const {
    nb::list list;
    for (const T& item : items) list.append((*this)(item));
    return list;
  }
};

nb::dict Attributes(const OperationRef& self) {
  const phi::Op op = self.get().op();
  const nb::dict found;
  for (const phi::AttributeDef& def : op.def().attributes)
    found[std::string(def.name).c_str()] = std::visit(ToPython{}, op.Get(def));
  return found;
}

void SetAttributes(const OperationRef& self, const nb::tuple& names, const nb::tuple& values) {
  if (names.size() != values.size()) throw nb::value_error("each attribute needs one value");
  std::vector<PyObject*> items;
  for (const nb::handle value : values) items.push_back(value.ptr());
  const phi::Op op = ParseAttributes(self.get().def(), names.ptr(), items.data());
  Editor(self.graph).SetAttributes(self, op);
}

std::vector<std::string> Names(absl::Span<const phi::OperandDef> operands) {
  std::vector<std::string> names;
  for (const phi::OperandDef& operand : operands) names.emplace_back(operand.name);
  return names;
}

bool HasGradient(const OperationRef& self) {
  const ir::Operation& operation = self.get();
  const phi::RuleRegistry& rules = eager::GetRegistries().rules;
  if (const phi::GradientRule* rule = rules.GradientOf(operation.def()))
    return rule->run != nullptr;
  return operation.region_count() > 0 || rules.DecompositionOf(operation.def()) != nullptr;
}

void BindOp(nb::module_& module) {
  using Self = const OperationRef&;
  nb::class_<OperationRef>(module, "Op")
      .def_prop_ro("id", [](Self self) { return reinterpret_cast<uintptr_t>(self.held.get()); })
      .def_prop_ro("is_removed", [](Self self) { return self.held->operation == nullptr; })
      .def_prop_ro("graph", [](Self self) { return GraphHandle{self.graph}; })
      .def_prop_ro(
          "name",
          [](Self self) { return absl::StrCat(self.get().def().dialect, ".", self.get().name()); })
      .def_prop_ro("input_names", [](Self self) { return Names(self.get().def().inputs); })
      .def_prop_ro("output_names", [](Self self) { return Names(self.get().def().outputs); })
      .def_prop_ro("region_count", [](Self self) { return self.get().region_count(); })
      .def_prop_ro("has_gradient", HasGradient)
      .def_prop_ro("attributes", Attributes)
      .def("set_attributes", SetAttributes);
}

nb::list RunPasses(const Editor& self, const std::vector<std::string>& names,
                   const jit::Operands& parameters) {
  nb::list reports;
  for (const passes::PassReport& report : self.RunPasses(names, parameters)) {
    reports.append(
        nb::make_tuple(report.changed, std::chrono::duration<double>(report.duration).count()));
  }
  return reports;
}

}  // namespace

void BindGraphEditor(nb::module_& module) {
  BindOp(module);
  using Self = const Editor&;
  using Tensor = const phi::Operand&;
  nb::class_<Editor>(module, "Editor")
      .def("__init__", [](Editor* self, const GraphHandle& of) { new (self) Editor(of.graph); })
      .def("top_level", &Editor::TopLevel)
      .def("region", &Editor::Region)
      .def("arguments", &Editor::Arguments)
      .def("parent", &Editor::Parent)
      .def("inputs", &Editor::Inputs)
      .def("results", &Editor::Results)
      .def("definer", &Editor::Definer)
      .def("uses", &Editor::Uses)
      .def("own", &Editor::Own)
      .def("id_of", [](Self self, Tensor x) { return absl::HashOf(self.ValueOf(x)); })
      .def("index_of", [](Self self, Tensor x) { return self.ValueOf(x).index(); })
      .def("is_vector", [](Self self, Tensor x) { return self.ValueOf(x).type().is_vector(); })
      .def("type_of", [](Self self, Tensor x) { return ir::ToString(self.ValueOf(x).type()); })
      .def("set_operand", &Editor::SetOperand)
      .def("replace_all_uses", &Editor::ReplaceAllUses)
      .def("remove", &Editor::Remove)
      .def("move_before", &Editor::MoveBefore, "op"_a, "next"_a.none())
      .def("set_insertion_point", &Editor::SetInsertionPoint, "next"_a.none())
      .def("insertion_point", &Editor::InsertionPoint)
      .def("add_output", &Editor::AddOutput)
      .def("run_passes", RunPasses);
  module.def("passes", [] {
    const nb::dict summaries;
    for (const passes::Pass& pass : Editor::Passes()) summaries[pass.name.c_str()] = pass.summary;
    return summaries;
  });
}

}  // namespace proa::python
