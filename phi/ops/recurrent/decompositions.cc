#include <cstdint>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/recurrent/rnn_spec.h"
#include "proa/phi/ops/recurrent_rules.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using Inputs = absl::Span<const OperandList>;

// Unbinds axis 0, whose size is `count` even if the type does not say so.
OperandList Rows(const Operand& x, int64_t count) {
  if (x.meta().dim(0).is_number()) return math::Unbind(x);
  math::Ints shape = math::SizesOf(x);
  shape.parts[0] = count;
  return math::Unbind(math::Reshape(x, shape));
}

Operand Project(const Operand& x, const Operand& weight) {
  return math::Matmul(x, weight, {.transpose_y = true});
}

// The next state, h and then perhaps c, given the projections of the input and of h.
OperandList Advance(const RnnSpec& spec, const Operand& of_x, const Operand& of_h,
                    const OperandList& state) {
  const auto gates = [&](const Operand& all) {
    return math::SplitWithNum(all, 1, {.num = static_cast<int32_t>(spec.gates())});
  };
  if (spec.mode == RnnMode::kLstm) {
    const OperandList gate = gates(of_x + of_h);
    const Operand kept = math::Sigmoid(gate[1]) * state[1];
    const Operand c = kept + math::Sigmoid(gate[0]) * math::Tanh(gate[2]);
    return {math::Sigmoid(gate[3]) * math::Tanh(c), c};
  }
  if (spec.mode == RnnMode::kGru) {
    const OperandList x = gates(of_x);
    const OperandList h = gates(of_h);
    const Operand candidate = math::Tanh(x[2] + math::Sigmoid(x[0] + h[0]) * h[2]);
    return {candidate + math::Sigmoid(x[1] + h[1]) * (state[0] - candidate)};
  }
  return {spec.mode == RnnMode::kTanh ? math::Tanh(of_x + of_h) : math::Relu(of_x + of_h)};
}

// Runs one cell over `x`, updates `state`, and gives h at each step. `running` is empty, or says
// for each step which sequences have not ended; the others give zeros and keep their state.
Operand RunCell(const RnnSpec& spec, int64_t cell, const Operand& x, const OperandList& weights,
                const OperandList& running, OperandList& state) {
  // A GRU's reset gate scales the hidden bias. The other modes add it once for all steps.
  const bool gru = spec.mode == RnnMode::kGru;
  const Operand& hidden_bias = weights[spec.HiddenBias(cell)];
  const Operand& input_bias = weights[spec.InputBias(cell)];
  const Operand bias = gru ? input_bias : input_bias + hidden_bias;
  const OperandList of_x = math::Unbind(Project(x, weights[RnnSpec::InputWeight(cell)]) + bias);
  OperandList out(of_x.size());
  for (size_t step = 0; step < out.size(); ++step) {
    const size_t time = cell % spec.directions == 0 ? step : out.size() - 1 - step;
    const Operand of_h = Project(state[0], weights[RnnSpec::HiddenWeight(cell)]);
    OperandList next = Advance(spec, of_x[time], gru ? of_h + hidden_bias : of_h, state);
    out[time] = running.empty() ? next[0] : math::Where(running[time], next[0], math::Like(x, 0));
    for (size_t i = 0; i < next.size() && !running.empty(); ++i) {
      next[i] = math::Where(running[time], next[i], state[i]);
    }
    state = std::move(next);
  }
  return math::Stack(out);
}

OperandList Running(const Operand& lengths, int64_t steps) {
  OperandList running;
  if (!lengths) return running;
  const Operand column = math::Unsqueeze(lengths, {1});
  for (int64_t time = 0; time < steps; ++time) running.push_back(column > math::Like(column, time));
  return running;
}

}  // namespace

OperandLists DecomposeRnn(const RnnAttrs& attrs, Inputs inputs) {
  const RnnSpec spec = OrThrow(RnnSpec::Of(attrs));
  Operand x = inputs[RnnAttrs::kX][0];
  const Dim steps = x.meta().dim(0);
  if (!steps.is_number() || steps == 0 || steps.number() > kMaxIntArray) {
    throw Error(
        Unsupported("rnn is decomposed by unrolling, so its number of time steps must be "
                    "known and from 1 to ",
                    kMaxIntArray, ", but x has shape ", x.meta().ShapeString()));
  }
  const OperandList running =
      Running(math::First(inputs[RnnAttrs::kSequenceLength]), steps.number());
  OperandLists states;
  for (const Operand& all : inputs[RnnAttrs::kPreState]) states.push_back(Rows(all, spec.cells()));

  for (int64_t layer = 0; layer < spec.layers; ++layer) {
    if (layer > 0 && !attrs.is_test && attrs.dropout_prob != 0) {
      x = math::Dropout(x, {}, attrs.dropout_prob, {.mode = "upscale_in_train"});
    }
    OperandList directions;
    for (int64_t cell = layer * spec.directions; cell < (layer + 1) * spec.directions; ++cell) {
      OperandList state;
      for (const OperandList& cells : states) state.push_back(cells[cell]);
      directions.push_back(RunCell(spec, cell, x, inputs[RnnAttrs::kWeightList], running, state));
      for (size_t i = 0; i < state.size(); ++i) states[i][cell] = state[i];
    }
    x = directions.size() == 1 ? directions[0] : math::Concat(directions, 2);
  }
  OperandList last;
  for (const OperandList& cells : states) last.push_back(math::Stack(cells));
  return {{x}, {}, last, {}};
}

}  // namespace proa::phi
