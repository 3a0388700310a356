// Backpropagation through time.

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/recurrent/rnn_spec.h"
#include "proa/phi/ops/recurrent_rules.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using A = RnnGradAttrs;
using math::Sigmoid;
using math::Tanh;

struct StepGradients {
  Operand of_x;       // Of the input's projection.
  Operand of_h;       // Of h's.
  OperandList state;  // Of the state before, leaving out what passes through h's projection.
};

// The next state, h and then perhaps c, and the way back from its gradient.
struct Step {
  OperandList state;
  std::function<StepGradients(const OperandList&)> back;
};

Operand SigmoidSlope(const Operand& out) { return out * (1 - out); }
Operand TanhSlope(const Operand& out) { return 1 - (out * out); }

Step LstmStep(const Operand& of_x, const Operand& of_h, const Operand& cell) {
  const OperandList gates = math::SplitWithNum(of_x + of_h, 1, {.num = 4});
  const Operand input = Sigmoid(gates[0]);
  const Operand forget = Sigmoid(gates[1]);
  const Operand candidate = Tanh(gates[2]);
  const Operand output = Sigmoid(gates[3]);
  const Operand c = (forget * cell) + (input * candidate);
  const Operand squashed = Tanh(c);
  return {{output * squashed, c}, [=](const OperandList& grad) -> StepGradients {
            const Operand of_c = grad[1] + (grad[0] * output * TanhSlope(squashed));
            const Operand of_gates = math::Concat(
                {of_c * candidate * SigmoidSlope(input), of_c * cell * SigmoidSlope(forget),
                 of_c * input * TanhSlope(candidate), grad[0] * squashed * SigmoidSlope(output)},
                1);
            return {of_gates, of_gates, {Operand(), of_c * forget}};
          }};
}

Step GruStep(const Operand& of_x, const Operand& of_h, const Operand& before) {
  const OperandList x = math::SplitWithNum(of_x, 1, {.num = 3});
  const OperandList h = math::SplitWithNum(of_h, 1, {.num = 3});
  const Operand reset = Sigmoid(x[0] + h[0]);
  const Operand update = Sigmoid(x[1] + h[1]);
  const Operand candidate = Tanh(x[2] + (reset * h[2]));
  const Operand change = before - candidate;
  return {{candidate + (update * change)}, [=](const OperandList& grad) -> StepGradients {
            const Operand of_candidate = grad[0] * (1 - update) * TanhSlope(candidate);
            const Operand of_update = grad[0] * change * SigmoidSlope(update);
            const Operand of_reset = of_candidate * h[2] * SigmoidSlope(reset);
            return {math::Concat({of_reset, of_update, of_candidate}, 1),
                    math::Concat({of_reset, of_update, of_candidate * reset}, 1),
                    {grad[0] * update}};
          }};
}

Step Advance(RnnMode mode, const Operand& of_x, const Operand& of_h, const OperandList& state) {
  if (mode == RnnMode::kLstm) return LstmStep(of_x, of_h, state[1]);
  if (mode == RnnMode::kGru) return GruStep(of_x, of_h, state[0]);
  const Operand h = mode == RnnMode::kTanh ? Tanh(of_x + of_h) : math::Relu(of_x + of_h);
  return {{h}, [=](const OperandList& grad) -> StepGradients {
            const Operand of_sum =
                mode == RnnMode::kTanh ? grad[0] * TanhSlope(h) : math::ReluGrad(h, grad[0]);
            return {of_sum, of_sum, {Operand()}};
          }};
}

// One direction of one layer, run forward once and then backward.
class Cell {
 public:
  // `running` is empty, or says for each step which sequences have not ended.
  Cell(const RnnSpec& spec, int64_t index, const OperandList& weights, const OperandList& running)
      : spec_(spec), index_(index), weights_(weights), running_(running) {}

  // h at each step.
  Operand Forward(const Operand& x, OperandList state) {
    x_ = x;
    const OperandList of_x =
        math::Unbind(Project(x, RnnSpec::InputWeight(index_), spec_.InputBias(index_)));
    steps_.resize(of_x.size());
    before_.resize(of_x.size());
    OperandList out(of_x.size());
    for (size_t step = 0; step < out.size(); ++step) {
      const size_t time = TimeOf(step);
      before_[time] = state[0];
      steps_[time] = Advance(
          spec_.mode, of_x[time],
          Project(state[0], RnnSpec::HiddenWeight(index_), spec_.HiddenBias(index_)), state);
      const OperandList& next = steps_[time].state;
      out[time] = IfRunning(time, next[0], math::Like(x, 0));
      for (size_t i = 0; i < state.size(); ++i) state[i] = IfRunning(time, next[i], state[i]);
    }
    return math::Stack(out);
  }

  // Gives x's gradient, turns the last state's into the first's, and sets those of its weights.
  Operand Backward(const Operand& out_grad, OperandList& state_grad, OperandList& weight_grads) {
    const OperandList out_grads = math::Unbind(out_grad);
    composite::Require(out_grads.size() == steps_.size(), "out_grad must have x's steps");
    OperandList of_x(steps_.size());
    OperandList of_h(steps_.size());
    for (size_t step = steps_.size(); step > 0; --step) {
      const size_t time = TimeOf(step - 1);
      OperandList grad = state_grad;
      grad[0] = grad[0] + out_grads[time];
      for (Operand& each : grad) each = IfRunning(time, each, math::Like(each, 0));
      StepGradients back = steps_[time].back(grad);
      of_x[time] = back.of_x;
      of_h[time] = back.of_h;
      const Operand projected = math::Matmul(back.of_h, weights_[RnnSpec::HiddenWeight(index_)]);
      back.state[0] = back.state[0] ? back.state[0] + projected : projected;
      for (size_t i = 0; i < grad.size(); ++i) {
        state_grad[i] = IfRunning(time, back.state[i], state_grad[i]);
      }
    }
    const auto set = [&](const Operand& grad, const Operand& from, int64_t weight, int64_t bias) {
      const FlattenAttrs rows{.start_axis = 0, .stop_axis = 1};
      weight_grads[weight] =
          math::Matmul(math::Flatten(grad, rows), math::Flatten(from, rows), {.transpose_x = true});
      weight_grads[bias] = math::Sum(grad, {0, 1});
    };
    const Operand all_of_x = math::Stack(of_x);
    set(all_of_x, x_, RnnSpec::InputWeight(index_), spec_.InputBias(index_));
    set(math::Stack(of_h), math::Stack(before_), RnnSpec::HiddenWeight(index_),
        spec_.HiddenBias(index_));
    return math::Matmul(all_of_x, weights_[RnnSpec::InputWeight(index_)]);
  }

 private:
  size_t TimeOf(size_t step) const {
    return index_ % spec_.directions == 0 ? step : steps_.size() - 1 - step;
  }

  Operand Project(const Operand& x, int64_t weight, int64_t bias) const {
    return math::Matmul(x, weights_[weight], {.transpose_y = true}) + weights_[bias];
  }

  Operand IfRunning(size_t time, const Operand& x, const Operand& otherwise) const {
    return running_.empty() ? x : math::Where(running_[time], x, otherwise);
  }

  const RnnSpec& spec_;
  int64_t index_;
  const OperandList& weights_;
  const OperandList& running_;
  Operand x_;
  std::vector<Step> steps_;
  OperandList before_;  // h before each step.
};

// For each cell, its slice of each of `states`.
OperandLists ByCell(const RnnSpec& spec, const OperandList& states) {
  composite::Require(std::ssize(states) == spec.states(), "a state must be ", spec.states(),
                     " tensors, but is ", states.size());
  OperandLists cells(spec.cells());
  for (int64_t cell = 0; cell < spec.cells(); ++cell) {
    for (const Operand& all : states) cells[cell].push_back(composite::At(all, 0, cell));
  }
  return cells;
}

}  // namespace

OperandLists DecomposeRnnGrad(const RnnGradAttrs& attrs, composite::Inputs inputs) {
  const RnnSpec spec = OrThrow(RnnSpec::Of(attrs));
  const OperandList& weights = inputs[A::kWeightList];
  composite::Require(std::ssize(weights) == 4 * spec.cells(), "weight_list must have ",
                     4 * spec.cells(), " tensors, but has ", weights.size());
  Operand x = inputs[A::kX][0];
  composite::RequireRank(x, "x", 3, 3);
  const Dim steps = x.meta().dims[0];
  if (!steps.is_number()) {
    throw Error(
        Unsupported("the number of steps must be known, but x has shape ", x.meta().ShapeString()));
  }
  OperandList weight_grads;
  if (steps == 0) {
    for (const Operand& weight : weights) weight_grads.push_back(math::FullLike(weight, 0));
    return {{x}, inputs[A::kStateGrad], weight_grads};
  }
  OperandList running;
  for (const Operand& lengths : inputs[A::kSequenceLength]) {
    const Operand column = math::Unsqueeze(lengths, {1});
    for (int64_t time = 0; time < steps.number(); ++time) {
      running.push_back(column > math::Like(column, time));
    }
  }

  const OperandLists states = ByCell(spec, inputs[A::kPreState]);
  std::vector<Cell> cells;
  for (int64_t layer = 0; layer < spec.layers; ++layer) {
    OperandList outs;
    for (int64_t direction = 0; direction < spec.directions; ++direction) {
      const int64_t index = std::ssize(cells);
      outs.push_back(cells.emplace_back(spec, index, weights, running).Forward(x, states[index]));
    }
    x = outs.size() == 1 ? outs[0] : math::Concat(outs, 2);
  }

  Operand grad = inputs[A::kOutGrad][0];
  OperandLists state_grads = ByCell(spec, inputs[A::kStateGrad]);
  weight_grads.resize(weights.size());
  for (int64_t first = spec.cells() - spec.directions; first >= 0; first -= spec.directions) {
    const OperandList parts =
        math::SplitWithNum(grad, 2, {.num = static_cast<int32_t>(spec.directions)});
    for (int64_t i = 0; i < spec.directions; ++i) {
      const Operand own = cells[first + i].Backward(parts[i], state_grads[first + i], weight_grads);
      grad = i == 0 ? own : grad + own;
    }
  }
  OperandList first_state;
  for (int64_t i = 0; i < spec.states(); ++i) {
    OperandList each;
    for (const OperandList& cell : state_grads) each.push_back(cell[i]);
    first_state.push_back(math::Stack(each));
  }
  return {{grad}, first_state, weight_grads};
}

}  // namespace proa::phi
