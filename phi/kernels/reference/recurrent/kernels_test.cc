#include "proa/phi/kernels/reference/kernels.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/recurrent_ops.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

// `count` numbers: first, first + step...
Tensor Ramp(int64_t count, float first, float step) {
  const Tensor ramp = Iota({count});
  for (float& value : ramp.values<float>()) value = first + value * step;
  return ramp;
}

// One bidirectional layer of one unit, over sequences of two steps and of one.
absl::StatusOr<TensorLists> RunSmall(const std::string& mode, int64_t gates,
                                     const Tensor& lengths = I32({2, 1})) {
  const Tensor input = Ramp(gates, 0.25, 0.25).Reshaped({gates, 1});
  const Tensor hidden = Ramp(gates, -0.125, -0.125).Reshaped({gates, 1});
  const Tensor a = Ramp(gates, 0, 0.1F);
  const Tensor b = Ramp(gates, 0.2F, 0);
  const std::vector<Tensor> state(gates == 4 ? 2 : 1, Ramp(4, 0.5, 0).Reshaped({2, 2, 1}));
  return OpRunner(RegisterRecurrentKernels)
      .All(RnnAttrs{.is_bidirec = true, .input_size = 1, .hidden_size = 1, .mode = mode},
           {Iota({2, 2, 1}), state, {input, hidden, input, hidden, a, b, a, b}, lengths});
}

auto Steps(const std::vector<float>& values) { return TensorNear(F32(values, Shape{2, 2, 2})); }
auto State(const std::vector<float>& values) { return TensorNear(F32(values, Shape{2, 2, 1})); }

// The expected numbers are Paddle 3.2's.
TEST(Rnn, Lstm) {
  const TensorLists out = Ok(RunSmall("LSTM", 4));
  EXPECT_THAT(out[RnnAttrs::kOut][0],
              Steps({0.205702, 0.291047, 0.505257, 0.505257, 0.668342, 0.687057, 0, 0}));
  EXPECT_THAT(out[RnnAttrs::kState][0], State({0.668342, 0.505257, 0.291047, 0.505257}));
  EXPECT_THAT(out[RnnAttrs::kState][1], State({0.926901, 0.775325, 0.604067, 0.775325}));
}

TEST(Rnn, OtherModes) {
  EXPECT_THAT(Ok(RunSmall("GRU", 3))[0][0],
              Steps({0.364819, 0.409097, 0.582029, 0.582029, 0.497156, 0.602975, 0, 0}));
  EXPECT_THAT(Ok(RunSmall("RNN_TANH", 1))[0][0],
              Steps({0.13664, 0.12888, 0.369203, 0.369203, 0.593414, 0.563195, 0, 0}));
  EXPECT_THAT(Ok(RunSmall("RNN_RELU", 1))[0][0],
              Steps({0.1375, 0.120313, 0.3875, 0.3875, 0.682812, 0.6375, 0, 0}));
}

TEST(Rnn, StacksLayers) {
  const OpRunner run(RegisterRecurrentKernels);
  const std::vector<Tensor> w = {Random({9, 2}, 1), Random({9, 3}, 2), Random({9, 3}, 3),
                                 Random({9, 3}, 4), Random({9}, 5),    Random({9}, 6),
                                 Random({9}, 7),    Random({9}, 8)};
  const Tensor x = Random({4, 2, 2}, 9);
  const Tensor zeros = Ramp(6, 0, 0).Reshaped({1, 2, 3});
  const Tensor first = run(RnnAttrs{.input_size = 2, .hidden_size = 3, .mode = "GRU"},
                           {x, zeros, {w[0], w[1], w[4], w[5]}});
  const Tensor second = run(RnnAttrs{.input_size = 3, .hidden_size = 3, .mode = "GRU"},
                            {first, zeros, {w[2], w[3], w[6], w[7]}});
  RnnAttrs both{.input_size = 2, .hidden_size = 3, .num_layers = 2, .mode = "GRU"};
  const std::vector<TestOperand> inputs = {x, Ramp(12, 0, 0).Reshaped({2, 2, 3}), w};
  EXPECT_THAT(run(both, inputs), TensorEq(second));
  both.dropout_prob = 0.5;
  EXPECT_THAT(run.Error(both, inputs), HasSubstr("in training mode, is not supported"));
}

TEST(Rnn, RefusesWhatIsWrong) {
  EXPECT_THAT(ErrorOf(RunSmall("GRU", 3, I32({3, 1}))), HasSubstr("from 0 to 2, but is 3"));
  EXPECT_THAT(ErrorOf(RunSmall("GRU", 3, I32({1}))), HasSubstr("must have shape [2], but has [1]"));
  EXPECT_THAT(ErrorOf(RunSmall("GRU", 1)),
              HasSubstr("tensor 0 of input 'weight_list' must have shape [3,1]"));
  EXPECT_THAT(ErrorOf(RunSmall("MGU", 2)), HasSubstr("but is 'MGU'"));
  EXPECT_THAT(InferText(RnnAttrs{}, "f32[*] f32[*] f32[*]"),
              HasSubstr("must have 4 tensors, but has 1"));
}

TEST(Rnn, KeepsTimeAndBatch) {
  EXPECT_EQ(InferText(RnnAttrs{}, "f32[t,n,10] f32[*] f32[*]+f32[*]+f32[*]+f32[*]"),
            "f32[t,n,100] u8[0] f32[1,n,100] u8[0]");
}

}  // namespace
}  // namespace proa::phi::reference
