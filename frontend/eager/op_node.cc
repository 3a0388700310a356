#include "proa/frontend/eager/op_node.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "proa/frontend/eager/dispatcher.h"
#include "proa/frontend/eager/gpu.h"
#include "proa/frontend/eager/node.h"
#include "proa/frontend/eager/variable.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/support/widening.h"

namespace proa::eager {
namespace {

// The node's inputs and outputs are the op's, flattened; an output that was not computed keeps its
// place.
class OpNode final : public Node {
 public:
  OpNode(std::shared_ptr<const BoundOp> bound, const phi::GradientRule* rule)
      : bound_(std::move(bound)), rule_(rule) {}

  void Save(const Call& call, absl::Span<const phi::OperandList> inputs,
            const phi::OperandLists& outputs) {
    if (rule_ == nullptr || (rule_->reads_inputs | rule_->reads_outputs) == 0) return;
    for (size_t i = 0, at = 0; i < inputs.size(); at += inputs[i++].size()) {
      if ((rule_->reads_inputs >> i & 1) == 0) continue;
      for (size_t j = 0; j < inputs[i].size(); ++j) {
        Saved& saved = saved_.emplace_back(Saved{.index = static_cast<int>(i)});
        const Variable& input = Concrete(inputs[i][j]);
        if (input.literal()) {
          saved.literal = inputs[i][j];
        } else {
          // This is the dense copy of a strided input, which is then not made twice.
          const Array& array = *call.inputs[at + j].array;
          const bool is_view = input.is_view() && &array == &input.array();
          saved.tensor = SavedTensor(
              array, is_view ? SavedTensor::Outlasts::kAll : SavedTensor::Outlasts::kNone);
        }
      }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if ((rule_->reads_outputs >> i & 1) == 0) continue;
      for (const phi::Operand& output : outputs[i]) {
        saved_.push_back({static_cast<int>(i), /*is_output=*/true, SavedTensor(output)});
      }
    }
  }

  std::string_view name() const override { return bound_->op.name(); }

  Gradients Backward(const Request& request) override {
    if (rule_ == nullptr) {
      throw Error(Unsupported(name(), " has no gradient; detach its inputs or its result"));
    }
    const DeviceScope beside_outputs(outputs()[0].device);
    Context context(*this, request);
    RunGradientRule(*rule_, bound_->op, context);
    return std::move(context).results();
  }

  bool shows_zeros() const override { return true; }

  void Release() override {
    for (Saved& saved : saved_) saved.tensor.Release();
  }

  void VisitSaved(absl::FunctionRef<void(const SavedTensor&)> visit) const override {
    for (const Saved& saved : saved_) visit(saved.tensor);
  }

 private:
  struct Saved {
    int index;  // Among the op's inputs or outputs.
    bool is_output = false;
    SavedTensor tensor;
    phi::Operand literal;  // Instead of `tensor`.
  };

  class Context final : public phi::GradientContext {
   public:
    Context(OpNode& node, const Request& request)
        : node_(node), bound_(*node.bound_), request_(request), results_(node.inputs().size()) {}

    phi::Emitter& emitter() const override { return Dispatcher(); }
    phi::OperandList inputs(int input) const override { return node_.Unpack(input, false); }
    phi::OperandList outputs(int output) const override { return node_.Unpack(output, true); }

    int count(int input) const override { return bound_.input_arity.count(input); }
    phi::TensorMeta meta(int input, int member) const override {
      const TensorSpec& spec = bound_.inputs[At(input, member)];
      return {spec.dtype, phi::ToDims(spec.shape), spec.layout};
    }
    math::Ints shape(int input, int member) const override {
      return bound_.inputs[At(input, member)].shape;
    }
    bool needs(int input, int member) const override {
      return member < count(input) && request_.needed[At(input, member)];
    }

    phi::OperandList grads(int output) const override {
      phi::OperandList list;
      for (int i = 0; i < bound_.output_arity.count(output); ++i) {
        const int at = bound_.output_arity.start(output) + i;
        list.push_back(request_.grads[at] ? request_.grads[at] : node_.Zeros(at));
      }
      return list;
    }
    bool has_grad(int output) const override {
      const phi::Operands<phi::Operand> all(bound_.output_arity, request_.grads.data());
      return std::ranges::any_of(all.list(output), &phi::Operand::operator bool);
    }

    void Set(int input, phi::Operand gradient, int member) override {
      if (needs(input, member)) results_[At(input, member)] = std::move(gradient);
    }

    Gradients results() && { return std::move(results_); }

   private:
    int At(int input, int member) const {
      ABSL_CHECK(member < count(input)) << node_.name() << "'s gradient asks for an absent input";
      return bound_.input_arity.start(input) + member;
    }

    OpNode& node_;
    const BoundOp& bound_;
    const Request& request_;
    Gradients results_;
  };

  phi::OperandList Unpack(int index, bool is_output) {
    phi::OperandList list;
    int at = (is_output ? bound_->output_arity : bound_->input_arity).start(index);
    for (const Saved& saved : saved_) {
      if (saved.index != index || saved.is_output != is_output) continue;
      Edge history;
      if (GradEnabled()) history = is_output ? Edge{shared_from_this(), at} : inputs()[at];
      list.push_back(saved.literal ? saved.literal : saved.tensor.Unpack(name(), history));
      ++at;
    }
    return list;
  }

  std::shared_ptr<const BoundOp> bound_;
  const phi::GradientRule* rule_;
  std::vector<Saved> saved_;
};

bool IntegersRequireGrad(absl::Span<const phi::OperandList> inputs) {
  return std::ranges::any_of(inputs, [](const phi::OperandList& list) {
    return std::ranges::any_of(list, [](const phi::Operand& input) {
      return !IsDifferentiable(input.dtype()) && Concrete(input).requires_grad();
    });
  });
}

}  // namespace

void RecordOp(std::shared_ptr<const BoundOp> bound, const phi::GradientRule* rule, const Call& call,
              absl::Span<const phi::OperandList> inputs, const phi::OperandLists& outputs) {
  const bool of_integers = rule != nullptr && IntegersRequireGrad(inputs);
  const auto has_history = [&](const phi::Operand& output) {
    return of_integers || IsDifferentiable(output.dtype());
  };
  if (std::ranges::none_of(outputs, [&](const phi::OperandList& list) {
        return std::ranges::any_of(list, has_history);
      })) {
    return;
  }
  const BoundOp& shapes = *bound;
  const auto node = std::make_shared<OpNode>(std::move(bound), rule);
  node->Save(call, inputs, outputs);
  for (const phi::OperandList& list : inputs) {
    for (const phi::Operand& input : list) node->AddInput(input);
  }
  for (int i = 0; i < std::ssize(outputs); ++i) {
    for (int j = 0; outputs[i].empty() && j < shapes.output_arity.count(i); ++j) {
      const TensorSpec& spec = shapes.outputs[shapes.output_arity.start(i) + j].spec;
      node->AddOutput(spec, call.device);
    }
    for (const phi::Operand& output : outputs[i]) {
      Variable& variable = Concrete(output);
      const int index = node->AddOutput(variable.array());
      if (has_history(output)) variable.set_history({node, index});
    }
  }
}

}  // namespace proa::eager
