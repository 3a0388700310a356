#include "proa/frontend/jit/function.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "proa/frontend/eager/context.h"
#include "proa/frontend/eager/in_place.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/formats/export.h"
#include "proa/ir/rewrite/copier.h"
#include "proa/passes/autodiff/detach.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_math.h"
#include "proa/phi/ops/norm_ops.h"

namespace proa::jit {
namespace {

using ValueSet = absl::flat_hash_set<ir::Value>;

// The operations of `body` that compute `needed` from `given`, in order. Adds what they read.
std::vector<const ir::Operation*> Slice(const ir::Block& body, const ValueSet& given,
                                        ValueSet& needed) {
  const auto add_operands = [&](const ir::Operation* operation) {
    for (const ir::Value operand : operation->operands()) needed.insert(operand);
  };
  std::vector<const ir::Operation*> kept;
  for (const ir::Operation* operation = body.back(); operation != nullptr;
       operation = operation->previous()) {
    const auto is_wanted = [&](ir::Value x) { return needed.contains(x) && !given.contains(x); };
    if (std::ranges::none_of(operation->results(), is_wanted)) continue;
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

}  // namespace

Function::Function(Graph& graph, const Operands& inputs, const Operands& outputs, bool write_back)
    : runner_(program_), outputs_(outputs.size()), observations_(graph.observations_) {
  graph.CheckTopLevel("a function");
  std::vector<ir::Value> results;
  for (const phi::Operand& output : outputs) results.push_back(graph.ValueOf(output));

  std::vector<Graph::Source> sources;
  for (const phi::Operand& input : inputs) {
    const CellPtr cell = graph.CellOf(input);
    const auto declared = std::ranges::find(graph.inputs_, cell, &Graph::Source::cell);
    sources.push_back(
        {cell, declared != graph.inputs_.end() ? declared->initial : graph.Lookup(cell)});
  }
  const auto is_written = [&](const Graph::Source& source) {
    if (!write_back || graph.Lookup(source.cell) == source.initial) return false;
    return source.tensor || (graph.like_eager_ && *source.cell->writes > 0);
  };
  ValueSet given;
  ValueSet needed(results.begin(), results.end());
  for (const Graph::Source& source : sources) given.insert(source.initial);
  for (const auto* list : {&sources, &graph.captures_}) {
    for (const Graph::Source& source : *list) {
      if (is_written(source)) needed.insert({source.initial, graph.Lookup(source.cell)});
    }
  }
  const std::vector<const ir::Operation*> operations = Slice(graph.program_.body(), given, needed);
  for (const Graph::Source& capture : graph.captures_) {
    if (!needed.contains(capture.initial) || given.contains(capture.initial)) continue;
    sources.push_back(capture);
    captures_.push_back(capture.tensor);
  }

  ir::Builder builder(program_.body());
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
    // What is written to a capture is state, and has no history.
    results.push_back(sources[i].tensor ? OrThrow(builder.Apply(passes::DetachAttrs{}, {value}))
                                        : value);
    written_.push_back(i);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    OrThrow(ir::FetchOp::Build(builder, results[i], absl::StrCat("output_", i)));
  }
}

bool Function::IsStale() const {
  const size_t first = data_.size() - captures_.size();
  for (size_t i = 0; i < captures_.size(); ++i) {
    if (captures_[i].meta() != data_[first + i].out().meta()) return true;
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

Operands Function::operator()(const Operands& arguments, bool need_grad, const Operands* captures) {
  Operands inputs = Checked(arguments, captures != nullptr ? *captures : captures_);
  auto* graph = dynamic_cast<Graph*>(eager::CurrentTracer());
  for (const phi::Operand& input : inputs) {
    if (graph == nullptr) graph = Graph::Of(input).get();
  }
  Operands results;
  if (graph != nullptr) {
    const eager::GradMode mode(need_grad && eager::GradEnabled());
    results = graph->Inline(program_, inputs);
  } else {
    Operands read = inputs;
    // Backward may read what the call is about to overwrite.
    for (const size_t i : written_) {
      if (need_grad && eager::GradEnabled()) read[i] = math::Assign(inputs[i]);
    }
    results = runner_.Run(read, need_grad);
  }
  for (size_t i = 0; i < written_.size(); ++i) {
    phi::Operand& target = inputs[written_[i]];
    const eager::Variable* variable = eager::AsVariable(target);
    const bool is_state = written_[i] >= arguments.size() ||
                          (variable != nullptr && variable->is_leaf() && variable->requires_grad());
    const eager::GradMode mode(!is_state && eager::GradEnabled());
    eager::Assign(target, results[outputs_ + i]);
  }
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
  for (const ir::Operation* operation : program_.body()) {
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

Model::Model(const formats::ModelFiles& files) {
  const std::unique_ptr<ir::Program> program =
      OrThrow(formats::LoadModel(files, eager::GetRegistries().ops));
  Operands arguments;
  for (ir::Operation* operation : program->body()) {
    if (const ir::DataOp data(operation); data) {
      arguments.push_back(graph->AddInput(data.attrs().name, data.out().meta()));
    } else if (const ir::ParameterOp parameter(operation); parameter) {
      phi::Operand& tensor = parameters[parameter.attrs().name];
      if (!tensor)
        tensor = eager::FromArray(
            eager::Array::CopyOf(program->parameters().at(parameter.attrs().name).view()));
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
