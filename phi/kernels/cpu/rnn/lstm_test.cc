#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/rnn/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/recurrent_ops.h"

namespace proa::phi::cpu {
namespace {

using LstmTest = RandomTest;

TEST_F(LstmTest, AgreesWithTheReference) {
  const KernelChecker check(RegisterLstmKernels);
  for (int i = 0; i < 12; ++i) {
    const RnnAttrs attrs{.is_bidirec = Coin(),
                         .input_size = static_cast<int>(Pick(1, 40)),
                         .hidden_size = static_cast<int>(Pick(1, 40)),
                         .num_layers = 1 + i % 3,
                         .mode = "LSTM"};
    const int64_t directions = attrs.is_bidirec ? 2 : 1;
    const int64_t cells = attrs.num_layers * directions;
    const int64_t hidden = attrs.hidden_size;
    std::vector<Tensor> weights;
    for (int64_t cell = 0; cell < cells; ++cell) {
      weights.push_back(
          Weights({4 * hidden, cell < directions ? attrs.input_size : directions * hidden}, 40));
      weights.push_back(Weights({4 * hidden, hidden}, hidden));
    }
    while (std::ssize(weights) < 4 * cells) weights.push_back(Values({4 * hidden}));
    const Shape state = {cells, Pick(1, 5), hidden};
    check(attrs, {Values({i, state[1], attrs.input_size}), {Values(state), Values(state)}, weights},
          {.constant = {false, false, true}});
  }
}

}  // namespace
}  // namespace proa::phi::cpu
