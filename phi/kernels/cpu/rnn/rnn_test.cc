#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/rnn/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/recurrent_ops.h"
#include "proa/phi/ops/sequence_ops.h"

namespace proa::phi::cpu {
namespace {

using RnnTest = RandomTest;

constexpr auto kModes = std::to_array<std::pair<const char*, int64_t>>(
    {{"LSTM", 4}, {"GRU", 3}, {"RNN_TANH", 1}, {"RNN_RELU", 1}});

TEST_F(RnnTest, AgreesWithTheReference) {
  const KernelChecker check(RegisterRnnKernels);
  for (int i = 0; i < 40; ++i) {
    const auto [mode, gates] = kModes[i % kModes.size()];
    const RnnAttrs attrs{.is_bidirec = Coin(),
                         .input_size = static_cast<int>(Pick(1, 40)),
                         .hidden_size = static_cast<int>(Pick(1, 40)),
                         .num_layers = 1 + i % 3,
                         .mode = mode};
    const int64_t directions = attrs.is_bidirec ? 2 : 1;
    const int64_t cells = attrs.num_layers * directions;
    const int64_t hidden = attrs.hidden_size;
    std::vector<Tensor> weights;
    for (int64_t cell = 0; cell < cells; ++cell) {
      weights.push_back(Weights(
          {gates * hidden, cell < directions ? attrs.input_size : directions * hidden}, 40));
      weights.push_back(Weights({gates * hidden, hidden}, hidden));
    }
    while (std::ssize(weights) < 4 * cells) weights.push_back(Values({gates * hidden}));
    const Shape state = {cells, Pick(1, 5), hidden};
    const int64_t steps = i % 13;
    std::vector<Tensor> states = {Values(state)};
    if (gates == 4) states.push_back(Values(state));
    std::vector<int64_t> lengths(state[1]);
    for (int64_t& length : lengths) length = Pick(0, steps);
    check(attrs,
          {Values({steps, state[1], attrs.input_size}), states, weights,
           Coin() ? TestOperand(I64(lengths)) : TestOperand()},
          {.constant = {false, false, true}});
  }
}

TEST_F(RnnTest, ViterbiFindsTheReferencesPathAmongTies) {
  const KernelChecker check(RegisterViterbiKernels);
  for (int i = 0; i < 40; ++i) {
    const int64_t tags = Pick(2, 60);
    const int64_t steps = Pick(1, 30);
    std::vector<int64_t> lengths(Pick(1, 5));
    for (int64_t& length : lengths) length = Pick(0, steps);
    const Tensor emissions = Values({std::ssize(lengths), steps, tags});
    const Tensor transitions = Values({tags, tags});
    for (const Tensor& scores : {emissions, transitions}) {
      for (float& score : scores.values<float>())
        score = i % 2 == 0 ? score : std::round(2 * score);
    }
    check(ViterbiDecodeAttrs{.include_bos_eos_tag = Coin()}, {emissions, transitions, I64(lengths)},
          {.tolerance = 0});
  }
}

}  // namespace
}  // namespace proa::phi::cpu
