#include "proa/frontend/jit/run_program.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proa/frontend/eager/backward.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/op_timing.h"
#include "proa/frontend/eager/placement.h"
#include "proa/frontend/eager/variable.h"
#include "proa/frontend/jit/run_on_tape.h"
#include "proa/phi/core/generator.h"
#include "proa/phi/ops/manipulation_math.h"

namespace proa::jit {
namespace {

using ::proa::eager::Edge;
using ::proa::eager::Gradients;
using ::proa::phi::Operand;
using Flow = CompiledProgram::Flow;
using Halves = CompiledProgram::Halves;
using Operands = std::vector<Operand>;
using Source = passes::SplitProgram::Source;

constexpr std::string_view kName = "run_program";

// What it takes to run a call again.
struct Recording {
  std::vector<eager::SavedTensor> inputs;
  std::vector<phi::RandomStream> draws;
};

[[noreturn]] void ThrowFreed() {
  throw Error(absl::FailedPreconditionError(
      absl::StrCat(kName,
                   ": what its gradient needs was freed by an earlier backward pass; give that "
                   "pass retain_graph to go through a graph twice")));
}

// A whole call. It has the program's inputs and outputs, in order.
class CallNode final : public eager::Node {
 public:
  // `values` are all that the forward half gave, and `results` the program's outputs among them.
  CallNode(std::shared_ptr<CompiledProgram> program, std::shared_ptr<const Halves> halves,
           const Operands& results, std::vector<phi::Tensor> values)
      : program_(std::move(program)), halves_(std::move(halves)) {
    for (const auto [kind, index] : halves_->sources) {
      Saved& saved = saved_.emplace_back();
      if (kind != Source::Kind::kOutput) continue;
      if (index < std::ssize(results)) {
        saved.shared = eager::SavedTensor(results[index]);
      } else {
        saved.own = std::move(values[index]);
      }
    }
  }

  std::string_view name() const override { return kName; }

  // Gives the next Backward the call's inputs and draws. The OutputNodes own those, so that they
  // are freed with the last output.
  void Lend(std::shared_ptr<const Recording> recording) {
    if (recording != nullptr) lent_ = std::move(recording);
  }

  Gradients Backward(const Request& request) override {
    const eager::OpTimer timer("pd_op", "run_program_grad");
    const std::shared_ptr<const Recording> recording = std::exchange(lent_, nullptr);
    Flags seeded;
    for (const Operand& grad : request.grads) seeded.push_back(static_cast<bool>(grad));
    if (!eager::GradEnabled()) {
      const bool is_compiled = seeded == halves_->seeded;
      if (is_compiled && (!has_state() || (recording != nullptr && !is_released_)))
        return RunBackwardHalf(recording.get(), request);
      if (!is_compiled) program_->Expect(seeded);
    }
    return Rerun(recording.get(), request.grads, request.needed, {});
  }

  void Release() override {
    saved_.assign(saved_.size(), {});
    is_released_ = true;
  }

  void VisitSaved(absl::FunctionRef<void(const eager::SavedTensor&)> visit) const override {
    for (const Saved& saved : saved_) visit(saved.shared);
  }

  // Runs the call on the tape, and goes backward from `seeds`, which has a place for each output.
  // Gives a gradient for each input, if it is `needed`, and then one for each of `stops`. Those are
  // outputs, past which no gradient goes.
  Gradients Rerun(const Recording* recording, absl::Span<const Operand> seeds,
                  absl::Span<const bool> needed, absl::Span<const int> stops) const {
    if (recording == nullptr) ThrowFreed();
    eager::GradOptions options{.create_graph = eager::GradEnabled(), .allow_unused = true};
    Flags wanted;
    for (const Operand& seed : seeds) wanted.push_back(static_cast<bool>(seed));
    for (const int output : stops) wanted[output] = true;

    Operands variables(inputs().size());
    const auto input = [&](int i) {
      Operand x = recording->inputs[i].Unpack(kName, options.create_graph ? inputs()[i] : Edge());
      if (inputs()[i].node == nullptr) return x;
      if (options.create_graph) {
        x = math::Assign(x);  // A node of its own tells it from another with the same history.
      } else {
        eager::Concrete(x).set_stop_gradient(false);
      }
      if (needed[i]) variables[i] = x;
      return x;
    };
    Operands results;
    {
      const eager::GradMode recorded(true);
      const phi::DrawScope same_draws = phi::DrawScope::Repeating(recording->draws);
      results = RunOnTape(program_->program(), input, wanted);
    }

    Operands roots;
    for (size_t i = 0; i < seeds.size(); ++i) {
      if (!seeds[i]) continue;
      roots.push_back(results[i]);
      options.seeds.push_back(seeds[i]);
    }
    for (const int output : stops) {
      variables.push_back(options.no_grad_vars.emplace_back(results[output]));
    }
    Operands present = variables;
    std::erase_if(present, [](const Operand& x) { return !x; });
    Operands found = eager::Grad(roots, present, options);
    Gradients gradients;
    for (auto next = found.begin(); const Operand& x : variables) {
      gradients.push_back(x ? std::move(*next++) : Operand());
    }
    return gradients;
  }

 private:
  struct Saved {
    eager::SavedTensor shared;  // The caller has it too, and may write it.
    phi::Tensor own;
  };

  // Whether the backward half reads anything but gradients.
  bool has_state() const {
    return std::ranges::any_of(halves_->sources, [](Source source) {
      return source.kind != Source::Kind::kOutputGradient;
    });
  }

  Gradients RunBackwardHalf(const Recording* recording, const Request& request) {
    const phi::Device device = halves_->device;
    std::vector<phi::Tensor> values;
    for (size_t i = 0; i < saved_.size(); ++i) {
      const auto [kind, index] = halves_->sources[i];
      if (kind == Source::Kind::kOutputGradient) {
        values.push_back(InputOf(device, request.grads[index]));
      } else if (kind == Source::Kind::kInput) {
        values.push_back(InputOf(device, recording->inputs[index].Unpack(kName)));
      } else {
        values.push_back(saved_[i].own.defined() ? saved_[i].own
                                                 : InputOf(device, saved_[i].shared.Unpack(kName)));
      }
    }
    if (!request.retain) Release();
    const std::vector<phi::Tensor> found = Execute(*halves_->backward, std::move(values));
    Gradients gradients;
    for (const int index : halves_->gradients) {
      gradients.push_back(index < 0 ? Operand() : eager::FromTensor(found[index]));
    }
    return gradients;
  }

  std::shared_ptr<CompiledProgram> program_;
  std::shared_ptr<const Halves> halves_;
  std::vector<Saved> saved_;  // One for each of the backward half's sources.
  std::shared_ptr<const Recording> lent_;
  bool is_released_ = false;
};

// One output of a call. Its first input is that output of the CallNode, to which it normally just
// hands its gradient.
//
// If the program computes it from other outputs, its next inputs are those, and then the program's
// inputs that it also reaches past them. The gradient goes that way when somebody is waiting for it
// at an output upstream, such as a hook.
class OutputNode final : public eager::Node {
 public:
  // The outputs that others are computed from.
  using Junctions = std::vector<std::weak_ptr<eager::Node>>;

  OutputNode(int index, std::shared_ptr<const Flow> flow,
             std::shared_ptr<const Recording> recording, std::shared_ptr<const Junctions> junctions)
      : index_(index),
        flow_(std::move(flow)),
        recording_(std::move(recording)),
        junctions_(std::move(junctions)) {}

  std::string_view name() const override { return kName; }

  Gradients Backward(const Request& request) override {
    auto& call = static_cast<CallNode&>(*inputs()[0].node);
    const passes::Upstream& upstream = flow_->upstream[index_];
    const auto is_watched = [&](const std::weak_ptr<eager::Node>& junction) {
      const std::shared_ptr<eager::Node> node = junction.lock();
      return node != nullptr && request.is_watched({node, 0});
    };
    Gradients gradients(inputs().size());
    if (upstream.outputs.empty() || std::ranges::none_of(*junctions_, is_watched)) {
      if (request.needed[0]) call.Lend(recording_);
      gradients[0] = std::move(request.grads[0]);
      return gradients;
    }

    const size_t first_input = 1 + upstream.outputs.size();
    Operands seeds(call.outputs().size());
    seeds[index_] = request.grads[0];
    absl::InlinedVector<bool, 16> needed(call.inputs().size());
    for (size_t i = 0; i < upstream.inputs.size(); ++i) {
      needed[upstream.inputs[i]] = request.needed[first_input + i];
    }
    Gradients found = call.Rerun(recording_.get(), seeds, needed, upstream.outputs);
    std::ranges::move(found.end() - std::ssize(upstream.outputs), found.end(),
                      gradients.begin() + 1);
    for (size_t i = 0; i < upstream.inputs.size(); ++i) {
      gradients[first_input + i] = std::move(found[upstream.inputs[i]]);
    }
    return gradients;
  }

  void Release() override { recording_ = nullptr; }

  void VisitSaved(absl::FunctionRef<void(const eager::SavedTensor&)> visit) const override {
    if (recording_.use_count() == 1) std::ranges::for_each(recording_->inputs, visit);
  }

 private:
  int index_;
  std::shared_ptr<const Flow> flow_;
  std::shared_ptr<const Recording> recording_;
  std::shared_ptr<const Junctions> junctions_;
};

void Record(const std::shared_ptr<CallNode>& call, const std::shared_ptr<const Flow>& flow,
            const std::shared_ptr<const Recording>& recording, const Operands& inputs,
            const Operands& results) {
  // An input that no output depends on must stay without a gradient, and its history unvisited.
  for (size_t i = 0; i < inputs.size(); ++i)
    call->AddInput(flow->reached[i] ? inputs[i] : Operand());

  const auto junctions = std::make_shared<OutputNode::Junctions>();
  std::vector<std::shared_ptr<OutputNode>> nodes(results.size());
  for (int i = 0; i < std::ssize(results); ++i) {
    eager::Variable& result = eager::Concrete(results[i]);
    call->AddOutput(result.array());
    if (!flow->differentiable[i]) continue;
    nodes[i] = std::make_shared<OutputNode>(i, flow, recording, junctions);
    result.set_history({call, i});
    nodes[i]->AddInput(results[i]);
    result.set_history({nodes[i], nodes[i]->AddOutput(result.array())});
  }
  Flags is_junction(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const passes::Upstream& upstream = flow->upstream[i];
    if (upstream.outputs.empty()) continue;
    for (const int output : upstream.outputs) {
      nodes[i]->AddInput(results[output]);
      if (!is_junction[output]) junctions->push_back(nodes[output]);
      is_junction[output] = true;
    }
    for (const int input : upstream.inputs) nodes[i]->AddInput(inputs[input]);
  }
}

}  // namespace

phi::Device DeviceOfProgram(const Operands& inputs) {
  for (const Operand& input : inputs) {
    if (const phi::Device device = eager::DeviceOf(input); device.is_gpu()) return device;
  }
  return inputs.empty() ? eager::CurrentDevice() : phi::Device::kCpu;
}

Operands RunProgram(const std::shared_ptr<CompiledProgram>& program, const Operands& inputs,
                    const Placement& placement, bool need_grad) {
  const eager::OpTimer timer("pd_op", "run_program");
  std::shared_ptr<const Flow> flow;
  if (eager::ShouldRecord(inputs)) {
    Flags wanted;
    for (const Operand& input : inputs) wanted.push_back(eager::Concrete(input).requires_grad());
    flow = program->FlowFor(wanted);
    if (std::ranges::count(flow->differentiable, true) == 0) flow = nullptr;
  }
  const bool is_training = flow != nullptr && need_grad;
  if (is_training && program->has_control_flow()) {
    Operands results = RunOnTape(
        program->program(), [&](int i) { return inputs[i]; }, Flags(program->outputs(), true));
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = eager::ToDevice(results[i], placement.OfOutput(i));
    }
    return results;
  }

  std::shared_ptr<const Halves> halves = is_training ? program->ForTraining(placement.device, *flow)
                                                     : program->ForInference(placement.device);
  std::vector<phi::Tensor> values;
  for (const Operand& input : inputs) values.push_back(InputOf(placement.device, input));
  const auto recording = std::make_shared<Recording>();
  {
    const phi::DrawScope logged = phi::DrawScope::Logging(flow ? &recording->draws : nullptr);
    values = Execute(*halves->forward, std::move(values));
  }
  Operands results;
  for (int i = 0; i < program->outputs(); ++i) {
    eager::Array array = eager::Array::Share(values[i]);
    if (array.device() != placement.OfOutput(i)) array = array.CopyTo(placement.OfOutput(i));
    results.push_back(eager::FromArray(std::move(array)));
  }
  if (flow == nullptr) return results;

  recording->inputs.reserve(inputs.size());
  for (const Operand& input : inputs) {
    // The same eager ops might not have saved it, so a write to it must not spoil the gradient. A
    // weight outlasts one step alone, or results that are kept would pile up copies of the model.
    using Outlasts = eager::SavedTensor::Outlasts;
    const eager::Variable& variable = eager::Concrete(input);
    const bool is_weight = variable.is_leaf() && variable.requires_grad();
    recording->inputs.emplace_back(variable.array(), is_weight ? Outlasts::kOne : Outlasts::kAll);
  }
  Record(std::make_shared<CallNode>(program, std::move(halves), results, std::move(values)), flow,
         recording, inputs, results);
  return results;
}

}  // namespace proa::jit
