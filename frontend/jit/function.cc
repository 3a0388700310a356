#include "proa/frontend/jit/function.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/in_place.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/formats/export.h"
#include "proa/frontend/jit/run_program.h"
#include "proa/ir/rewrite/copier.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/autodiff/detach.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/array_ops.h"
#include "proa/phi/ops/manipulation_math.h"
#include "proa/phi/ops/norm_ops.h"

namespace proa::jit {
namespace {

using ValueSet = absl::flat_hash_set<ir::Value>;

bool Prints(const ir::Operation& operation) {
  bool found = operation.is<phi::PrintAttrs>();
  for (int i = 0; i < operation.region_count(); ++i) {
    operation.region(i).Walk(
        [&](const ir::Operation* inner) { found |= inner->is<phi::PrintAttrs>(); });
  }
  return found;
}

// The operations of `body` that compute `needed` from `given`, in order. Adds what they read.
// `with_effects` keeps those too that only draw random numbers, and `with_prints` those that print.
std::vector<const ir::Operation*> Slice(const ir::Block& body, const ValueSet& given,
                                        ValueSet& needed, bool with_effects, bool with_prints) {
  const auto add_operands = [&](const ir::Operation* operation) {
    for (const ir::Value operand : operation->operands()) needed.insert(operand);
  };
  std::vector<const ir::Operation*> kept;
  for (const ir::Operation* operation = body.back(); operation != nullptr;
       operation = operation->previous()) {
    const auto is_wanted = [&](ir::Value x) { return needed.contains(x) && !given.contains(x); };
    if (std::ranges::none_of(operation->results(), is_wanted) &&
        !(with_prints && Prints(*operation)) &&
        !(with_effects && ir::HasEffect(*operation) && !operation->is<ir::DataAttrs>())) {
      continue;
    }
    if (operation->is<ir::DataAttrs>()) {
      throw Error(Invalid("the program needs its input '", operation->op().as<ir::DataAttrs>().name,
                          "', which is not fed"));
    }
    if (operation->is<ir::ParameterAttrs>()) continue;
    kept.push_back(operation);
    add_operands(operation);
    for (int i = 0; i < operation->region_count(); ++i) operation->region(i).Walk(add_operands);
  }
  std::ranges::reverse(kept);
  return kept;
}

bool IsStatistic(ir::Value parameter) {
  return !parameter.all_users([&](const ir::Operation* user) {
    return !user->is<phi::BatchNormAttrs>() ||
           (user->operand(1) != parameter && user->operand(2) != parameter);
  });
}

phi::Tensor Zeros(const phi::TensorMeta& meta) {
  phi::Shape shape;
  for (const phi::Dim dim : meta.dims) {
    if (!dim.is_number()) throw Error(Invalid("a parameter has the shape ", meta.ShapeString()));
    shape.push_back(dim.number());
  }
  phi::Tensor zeros = OrThrow(phi::Tensor::Allocate(meta.dtype, shape));
  std::fill_n(static_cast<std::byte*>(zeros.view().data), zeros.bytes(), std::byte{0});
  return zeros;
}

}  // namespace

Function::Function(Graph& graph, const Operands& inputs, const Operands& outputs, bool write_back)
    : like_eager_(graph.like_eager_),
      current_device_(graph.current_device_),
      device_(graph.device_),
      outputs_(outputs.size()),
      observations_(graph.observations_) {
  graph.CheckTopLevel("a function");
  graph.CheckEdits();
  std::vector<CellPtr> output_cells;
  std::vector<ir::Value> results;
  for (const phi::Operand& output : outputs) {
    results.push_back(graph.Lookup(output_cells.emplace_back(graph.CellOf(output))));
  }
  if (write_back && graph.asserts_hold_ != nullptr) {
    asserts_hold_ = results.size();
    results.push_back(graph.Lookup(graph.asserts_hold_));
  }

  std::vector<Graph::Source> sources;
  for (const phi::Operand& input : inputs) {
    const CellPtr cell = graph.CellOf(input);
    const auto declared = std::ranges::find(graph.inputs_, cell, &Graph::Source::cell);
    sources.push_back(
        {cell, declared != graph.inputs_.end() ? declared->initial : graph.Lookup(cell)});
  }
  const auto is_written = [&](const Graph::Source& source) {
    if (!write_back || graph.Lookup(source.cell) == source.initial) return false;
    return like_eager_ ? source.cell->memory.is_written() : static_cast<bool>(source.tensor);
  };
  ValueSet given;
  ValueSet needed(results.begin(), results.end());
  for (const Graph::Source& source : sources) given.insert(source.initial);
  const bool restores_views = like_eager_ && write_back;
  for (const CellPtr& cell : output_cells) {
    if (!restores_views || cell->view == nullptr) continue;
    needed.insert(graph.Lookup(cell->view->base));
    for (const ViewStep* step = cell->view.get(); step != nullptr; step = step->previous.get()) {
      for (const std::vector<ir::Value>& list : step->operands)
        needed.insert(list.begin(), list.end());
    }
  }
  for (const auto* list : {&sources, &graph.captures_}) {
    for (const Graph::Source& source : *list) {
      if (is_written(source)) needed.insert({source.initial, graph.Lookup(source.cell)});
    }
  }
  const std::vector<const ir::Operation*> operations =
      Slice(graph.program_.body(), given, needed, like_eager_ && write_back, write_back);
  for (const Graph::Source& capture : graph.captures_) {
    if (!needed.contains(capture.initial) || given.contains(capture.initial)) continue;
    sources.push_back(capture);
    captures_.push_back(capture.tensor);
    traced_with_.push_back({eager::StopGradient(capture.tensor), eager::DeviceOf(capture.tensor)});
  }
  if (restores_views) {
    std::vector<CellPtr> cells;
    for (const Graph::Source& source : sources) cells.push_back(source.cell);
    shared_ = SharedOutputs(
        cells, output_cells, [&](const CellPtr& cell) { return graph.Lookup(cell); }, results);
  }

  if (like_eager_) {
    // The host reads the others, which are the asserts' flag and the bounds of views.
    output_devices_.resize(results.size(), phi::Device::kCpu);
    for (size_t i = 0; i < outputs_; ++i) {
      output_devices_[i] = eager::DeviceOf(outputs[i]);
      if (!restores_views || output_cells[i]->view == nullptr) continue;
      const ir::Value base = graph.Lookup(output_cells[i]->view->base);
      for (size_t j = outputs_; j < results.size(); ++j) {
        if (results[j] == base) output_devices_[j] = output_devices_[i];
      }
    }
  }

  auto program = std::make_unique<ir::Program>();
  ir::Builder builder(program->body());
  ir::Copier copier;
  for (const Graph::Source& source : sources) {
    const std::string name =
        source.cell->name.empty() ? absl::StrCat("input_", data_.size()) : source.cell->name;
    data_.push_back(OrThrow(ir::DataOp::Build(builder, name, source.initial.meta())));
    copier.Map(source.initial, data_.back().out());
  }
  for (const ir::Operation* operation : operations) OrThrow(copier.Copy(*operation, builder));
  for (ir::Value& result : results) result = copier.Find(result);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!is_written(sources[i])) continue;
    const ir::Value value = copier.Find(graph.Lookup(sources[i].cell));
    if (like_eager_ && !Compatible(value.meta(), sources[i].initial.meta())) {
      throw eager::TracedValueError("a program cannot change the shape of an argument");
    }
    const bool is_recorded = like_eager_ && sources[i].cell->has_recorded_write;
    writes_.push_back({i, results.size(), is_recorded, sources[i].cell->may_leave_memory});
    if (like_eager_) output_devices_.push_back(sources[i].cell->device.value_or(phi::Device::kCpu));
    results.push_back(is_recorded ? value : OrThrow(builder.Apply(passes::DetachAttrs{}, {value})));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    OrThrow(ir::FetchOp::Build(builder, results[i], absl::StrCat("output_", i)));
  }
  compiled_ = std::make_shared<CompiledProgram>(std::move(program));
}

bool Function::IsStale(const Operands* stand_ins) const {
  const Operands& captures = stand_ins != nullptr ? *stand_ins : captures_;
  if (captures.size() != captures_.size() || eager::CurrentDevice() != current_device_) return true;
  const size_t first = data_.size() - captures_.size();
  for (size_t i = 0; i < captures.size(); ++i) {
    const eager::Variable* variable = eager::AsVariable(captures[i]);
    if (variable == nullptr || variable->meta() != data_[first + i].out().meta() ||
        variable->stop_gradient() != traced_with_[i].stop_gradient ||
        variable->array().device() != traced_with_[i].device) {
      return true;
    }
  }
  return std::ranges::any_of(observations_, [](const Graph::Observation& seen) {
    const std::shared_ptr<eager::Buffer>& buffer = eager::Concrete(seen.tensor).array().buffer;
    return seen.version != buffer->version() || seen.buffer.lock() != buffer;
  });
}

Operands Function::Checked(const Operands& arguments, const Operands& captures) const {
  if (arguments.size() != data_.size() - captures_.size() || captures.size() != captures_.size()) {
    throw Error(Invalid("the program takes ", data_.size() - captures_.size(), " inputs and ",
                        captures_.size(), " parameters, but has ", arguments.size(), " and ",
                        captures.size()));
  }
  Operands inputs = arguments;
  inputs.insert(inputs.end(), captures.begin(), captures.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const phi::TensorMeta& wanted = data_[i].out().meta();
    phi::TensorMeta given = inputs[i].meta();
    given.layout = wanted.layout;
    if (!Compatible(given, wanted)) {
      throw Error(Invalid("input '", data_[i].attrs().name, "' must be ", wanted.dtype,
                          wanted.ShapeString(), ", but is ", given.dtype, given.ShapeString()));
    }
  }
  return inputs;
}

void Function::CheckWritable(const Operands& inputs) const {
  if (writes_.empty()) return;
  const size_t arguments = inputs.size() - captures_.size();
  std::vector<const eager::Array*> arrays;
  std::vector<const eager::Buffer*> buffers;
  for (const phi::Operand& input : inputs) {
    buffers.push_back(arrays.emplace_back(&eager::Concrete(input).array())->buffer.get());
  }
  for (const Write& write : writes_) {
    const eager::Variable& target = eager::Concrete(inputs[write.input]);
    if (write.is_recorded && target.is_leaf() && target.requires_grad()) {
      throw Error(Invalid("a leaf tensor that requires a gradient cannot be written in place, ",
                          "except under no_grad"));
    }
    if (write.must_be_dense && !target.array().dense()) {
      throw eager::TracedValueError("it makes a strided argument contiguous, and writes it");
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      // Two buffers share memory only if it is borrowed, which is worth a look for arguments alone.
      const bool may_overlap =
          buffers[i] == buffers[write.input] || std::min(i, write.input) < arguments;
      if (may_overlap && i != write.input && Overlap(*arrays[i], target.array())) {
        throw eager::TracedValueError(
            "it writes a tensor in place that shares memory with another that it takes");
      }
    }
  }
}

Operands Function::Run(const Operands& inputs, bool need_grad) const {
  if (like_eager_) CheckWritable(inputs);
  // Such a trace has the caller's mode in it already, and may have turned recording on.
  const eager::GradMode mode(like_eager_ || eager::GradEnabled());
  Operands read = inputs;
  // Backward may read what the call is about to overwrite.
  if (!writes_.empty() && eager::ShouldRecord(inputs)) {
    for (const Write& write : writes_) read[write.input] = math::Assign(inputs[write.input]);
  }
  const phi::Device device = like_eager_ ? device_ : DeviceOfProgram(inputs);
  Operands results = RunProgram(compiled_, read, {device, output_devices_}, need_grad);
  if (asserts_hold_ && !eager::ToTensor(results[*asserts_hold_]).view().ScalarAt(0).as<bool>()) {
    throw Error(Invalid("an assert on a tensor failed"));
  }
  return results;
}

Operands Function::operator()(const Operands& arguments, bool need_grad, const Operands* captures) {
  Operands inputs = Checked(arguments, captures != nullptr ? *captures : captures_);
  auto* graph = dynamic_cast<Graph*>(eager::CurrentTracer());
  for (const phi::Operand& input : inputs) {
    if (graph == nullptr) graph = Graph::Of(input).get();
  }
  return Call(graph, std::move(inputs), need_grad);
}

Operands Function::AddTo(Graph& graph, const Operands& arguments) const {
  if (arguments.size() + captures_.size() != data_.size()) {
    throw Error(Invalid("the program takes ", data_.size() - captures_.size(), " inputs, but has ",
                        arguments.size()));
  }
  Operands inputs = arguments;
  inputs.insert(inputs.end(), captures_.begin(), captures_.end());
  return Call(&graph, std::move(inputs), true);
}

Operands Function::Call(Graph* graph, Operands inputs, bool need_grad) const {
  Operands results = graph != nullptr ? graph->Inline(program(), inputs) : Run(inputs, need_grad);
  for (const Write& write : writes_) {
    const eager::GradMode mode(write.is_recorded);
    phi::Operand& target = inputs[write.input];
    const phi::Operand& value = results[write.output];
    graph != nullptr ? eager::Assign(target, value) : eager::AssignNew(target, value);
  }
  if (graph == nullptr) shared_.Restore(inputs, results);
  results.resize(outputs_);
  return results;
}

void Function::Save(const formats::ModelFiles& files, const std::vector<std::string>& input_names,
                    const std::vector<std::string>& output_names,
                    const std::vector<std::string>& names, const Operands& values) const {
  if (input_names.size() + captures_.size() != data_.size() || output_names.size() != outputs_ ||
      names.size() != captures_.size() || values.size() != captures_.size()) {
    throw Error(Invalid("saving takes a name for each input, output and parameter"));
  }
  ir::Program saved;
  ir::Builder builder(saved.body());
  ir::Copier copier;
  absl::flat_hash_set<std::string> trainable;
  absl::flat_hash_set<std::string> taken(input_names.begin(), input_names.end());
  for (size_t i = 0; i < input_names.size(); ++i) {
    copier.Map(data_[i].out(),
               OrThrow(ir::DataOp::Build(builder, input_names[i], data_[i].out().meta())).out());
  }
  for (size_t i = 0; i < captures_.size(); ++i) {
    std::string name = names[i];
    for (size_t n = i; name.empty() || !taken.insert(name).second; ++n)
      name = absl::StrCat("constant_", n);
    if (!eager::StopGradient(captures_[i])) trainable.insert(name);
    const phi::Tensor& value = saved.parameters()[name] = eager::ToTensor(values[i]);
    copier.Map(data_[input_names.size() + i].out(),
               OrThrow(ir::ParameterOp::Build(builder, name, value.meta())).out());
  }
  size_t fetched = 0;
  for (const ir::Operation* operation : program().body()) {
    if (!operation->is<ir::DataAttrs>() && !operation->is<ir::FetchAttrs>()) {
      OrThrow(copier.Copy(*operation, builder));
    } else if (operation->is<ir::FetchAttrs>() && fetched < outputs_) {
      OrThrow(
          ir::FetchOp::Build(builder, copier.Find(operation->operand(0)), output_names[fetched++]));
    }
  }
  passes::EraseDetaches(saved.body());
  passes::EraseDeadCode(saved.body());
  // The file may be a pipe that another of an interpreter's threads reads.
  absl::Status status;
  eager::RunLong(
      [&] { status = formats::SaveModel(saved, files, eager::GetRegistries().rules, trainable); });
  OrThrow(status);
}

Model::Model(const formats::ModelFiles& files, bool with_parameters) {
  const std::unique_ptr<ir::Program> program = OrThrow(
      formats::LoadModel(files, eager::GetRegistries().ops, {.check_only = !with_parameters}));
  Operands arguments;
  for (ir::Operation* operation : program->body()) {
    if (const ir::DataOp data(operation); data) {
      arguments.push_back(graph->AddInput(data.attrs().name, data.out().meta()));
    } else if (const ir::ParameterOp parameter(operation); parameter) {
      phi::Operand& tensor = parameters[parameter.attrs().name];
      if (!with_parameters)
        program->parameters()[parameter.attrs().name] = Zeros(parameter.out().meta());
      if (!tensor)
        tensor = eager::FromArray(eager::Array::CopyOf(
            program->parameters().at(parameter.attrs().name).view(), eager::CurrentDevice()));
      eager::SetStopGradient(
          tensor, !eager::IsDifferentiable(tensor.dtype()) || IsStatistic(parameter.out()));
      arguments.push_back(tensor);
    } else if (const ir::FetchOp fetch(operation); fetch) {
      output_names.push_back(fetch.attrs().name);
    }
  }
  const eager::GradMode recording(true);
  outputs = graph->Inline(*program, arguments);
}

}  // namespace proa::jit
