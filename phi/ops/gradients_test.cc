// The gradient rules and decompositions of the basic families.

#include <algorithm>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "proa/phi/core/op_registry.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/register.h"
#include "proa/phi/testing/chains.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/taped_emitter.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi {
namespace {

using ::testing::HasSubstr;
using Inputs = std::vector<TestOperand>;

// Both orders of the gradient, and the decomposition if there is one.
void Check(const Op& op, const Inputs& inputs, const GradientCheck& options = {.orders = 2}) {
  std::string shapes;
  for (const TestOperand& input : inputs) {
    for (const Tensor& tensor : input.tensors) shapes += ToString(tensor.shape());
  }
  SCOPED_TRACE(shapes);
  CheckGradient(op, inputs, options);
  if (AllRules().DecompositionOf(op.def()) != nullptr) {
    CheckDecomposition(op, inputs, 1e-5, options.unknown_dims);
  }
}

Tensor Positive(const Shape& shape, uint32_t seed) { return Random(shape, seed, 0.5, 2); }

TEST(Rules, CoverEveryOp) {
  OpRegistry ops;
  RegisterOps(ops);
  ASSERT_FALSE(ops.ops().empty());
  for (const OpDef* def : ops.ops()) {
    EXPECT_TRUE(AllRules().GradientOf(*def) != nullptr ||
                AllRules().DecompositionOf(*def) != nullptr)
        << def->name << " needs a gradient, a decomposition or `gradient: none`";
  }
}

TEST(Activations, MatchDifferences) {
  for (const Op& op :
       std::vector<Op>{ReluAttrs{}, Relu6Attrs{}, LeakyReluAttrs{}, SigmoidAttrs{}, TanhAttrs{},
                       HardsigmoidAttrs{}, HardswishAttrs{}, SwishAttrs{}, SiluAttrs{}, GeluAttrs{},
                       GeluAttrs{.approximate = true}, SoftmaxAttrs{}, SoftmaxAttrs{.axis = 0}}) {
    Check(op, {Random({4, 5}, 1, -8, 8)});
    Check(op, {Random({}, 2)});
    if (!op.is<TanhAttrs>()) CheckDecomposition(op, {F32({-1000, 0, 1000})});
  }
  const Tensor x = Random({2, 3, 4}, 1);
  Check(PreluAttrs{}, {x, Random({1}, 2)});
  Check(PreluAttrs{.mode = "channel"}, {x, Random({3}, 2)});
  Check(PreluAttrs{.data_format = "NLC", .mode = "channel"}, {x, Random({4}, 2)});
  Check(PreluAttrs{.mode = "element"}, {x, Random({1, 3, 4}, 2)});
}

TEST(Kinks, HavePaddlesGradients) {
  const auto expect = [](const Op& op, const Inputs& inputs, const std::vector<float>& wanted,
                         int input = 0) {
    EXPECT_THAT(GradientsOf(op, inputs)[input][0], TensorNear(F32(wanted))) << op.name();
  };
  expect(ReluAttrs{}, {F32({0})}, {0});
  expect(Relu6Attrs{}, {F32({0, 6})}, {0, 0});
  expect(LeakyReluAttrs{}, {F32({0})}, {1});
  expect(HardsigmoidAttrs{.slope = 0.25}, {F32({-2, 0, 2})}, {0, 0.25, 0});
  expect(HardswishAttrs{}, {F32({-3, 3})}, {0, 1});
  expect(PreluAttrs{}, {F32({0}), F32({0.5})}, {0.5});
  expect(AbsAttrs{}, {F32({0})}, {0});
  expect(PowAttrs{.y = 0}, {F32({0, 1})}, {0, 0});
  expect(PowAttrs{.y = 1}, {F32({0, 1})}, {1, 1});
  expect(ClipAttrs{}, {F32({0, 1, 2}), F32({0}), F32({1})}, {1, 1, 0});
  expect(MaximumAttrs{}, {F32({1, 2}), F32({1, 3})}, {0.5, 0});
  expect(MinimumAttrs{}, {F32({1, 2}), F32({1, 3})}, {0.5, 0}, 1);
  expect(MaxAttrs{}, {F32({1, 1, 0}), I64({})}, {0.5, 0.5, 0});
  expect(MinAttrs{}, {F32({1, 0, 0}), I64({0})}, {0, 0.5, 0.5});
}

TEST(Elementwise, MatchesDifferences) {
  const std::vector<std::pair<Shape, Shape>> pairs = {{{2, 3}, {2, 3}}, {{2, 3}, {3}},
                                                      {{2, 1}, {1, 3}}, {{}, {2, 3}},
                                                      {{1, 3}, {2, 3}}, {{0, 3}, {1, 3}}};
  for (const Op& op : std::vector<Op>{AddAttrs{}, SubtractAttrs{}, MultiplyAttrs{}, DivideAttrs{},
                                      MaximumAttrs{}, MinimumAttrs{}}) {
    for (const auto& [x, y] : pairs) Check(op, {Positive(x, 1), Positive(y, 2)});
  }
  for (const Op& op : std::vector<Op>{AbsAttrs{}, ExpAttrs{}, ErfAttrs{}, PowAttrs{.y = 2},
                                      PowAttrs{.y = 3}, CastAttrs{.dtype = DType::kFloat64}}) {
    Check(op, {Random({2, 3}, 1)});
  }
  Check(SqrtAttrs{}, {Positive({5}, 1)});
  Check(PowAttrs{.y = -0.5}, {Positive({5}, 1)});
  Check(ScaleAttrs{.bias = 2, .bias_after_scale = false}, {Random({5}, 1), F32({3})});
  Check(ClipAttrs{}, {Random({9}, 1), F32({-0.5}), F32({0.25})});
  Check(ClipAttrs{}, {Random({}, 1), F32({-2}), F32({2})});
  EXPECT_THAT(GradientsOf(CastAttrs{.dtype = DType::kFloat64}, {F32({5})})[0][0],
              TensorEq(F32({1})));
}

TEST(Reductions, MatchDifferences) {
  const Tensor x = Random({2, 3, 2, 2}, 1);
  for (const bool keepdim : {false, true}) {
    for (const Op& op :
         std::vector<Op>{SumAttrs{.keepdim = keepdim}, MeanAttrs{.keepdim = keepdim},
                         MaxAttrs{.keepdim = keepdim}, MinAttrs{.keepdim = keepdim}}) {
      for (const Tensor& axes : {I64({}), I64({1}), I32({-2}), I64({-1, 0}), I64({2, -3})})
        Check(op, {x, axes});
      Check(op, {x, {I32({2}, Shape{}), I64({0})}});
      Check(op, {Random({}, 1), I64({})});
    }
  }
  Check(MeanAttrs{}, {Random({0, 3}, 1), I64({1})});
  EXPECT_THAT(GradientsOf(SumAttrs{.dtype = DType::kFloat64}, {F32({4, 5}), I64({})})[0][0],
              TensorEq(F32({1, 1})));
}

TEST(Matmul, MatchesDifferences) {
  const std::vector<std::pair<Shape, Shape>> pairs = {{{3}, {3}},
                                                      {{3}, {3, 4}},
                                                      {{2, 3}, {3}},
                                                      {{2, 3}, {3, 4}},
                                                      {{2, 2, 3}, {3, 4}},
                                                      {{2, 3}, {2, 3, 4}},
                                                      {{3}, {2, 3, 4}},
                                                      {{2, 2, 3}, {3}},
                                                      {{2, 2, 3}, {2, 3, 4}},
                                                      {{2, 1, 2, 3}, {2, 3, 1}}};
  const auto stored = [](Shape shape, bool transposed, uint32_t seed) {
    if (transposed && shape.size() > 1) std::swap(shape.back(), shape[shape.size() - 2]);
    return Random(shape, seed);
  };
  for (const auto& [x, y] : pairs) {
    for (const int flags : {0, 1, 2, 3}) {
      const MatmulAttrs attrs{.transpose_x = flags % 2 == 1, .transpose_y = flags > 1};
      Check(attrs, {stored(x, attrs.transpose_x, 1), stored(y, attrs.transpose_y, 2)});
    }
  }
}

TEST(Manipulation, MatchesDifferences) {
  const Tensor x = Random({2, 1, 3, 4}, 1);
  const Tensor y = Random({2, 1, 3, 4}, 2);
  Check(AssignAttrs{}, {x});
  Check(ReshapeAttrs{}, {x, I64({0, -1})});
  Check(FlattenAttrs{.start_axis = 0, .stop_axis = 2}, {x});
  Check(FlattenAttrs{.start_axis = 2, .stop_axis = -1}, {x});
  Check(FlattenAttrs{.start_axis = 0, .stop_axis = -1}, {Random({}, 1)});
  Check(SqueezeAttrs{}, {x, I64({1})});
  Check(UnsqueezeAttrs{}, {x, I64({-1, 0})});
  Check(TransposeAttrs{.perm = {2, 0, -1, 1}}, {x});
  Check(TransferLayoutAttrs{.dst_layout = 1}, {x});
  Check(TransferLayoutAttrs{.src_layout = 1, .dst_layout = 2}, {x});
  Check(ConcatAttrs{}, {{x, Random({2, 1, 2, 4}, 2)}, I32({-2})});
  Check(ConcatAttrs{}, {{x, Random({0, 1, 3, 4}, 2), y}, I32({0})});
  Check(ConcatAttrs{}, {x, I32({-1})});
  Check(StackAttrs{}, {{x, y}});
  Check(StackAttrs{.axis = -1}, {{x, y}});
  Check(SplitAttrs{}, {x, I64({1, -1}), I32({3})});
  Check(SplitWithNumAttrs{.num = 2}, {x, I32({0})});
  Check(UnbindAttrs{.axis = -2}, {x});
}

TEST(Indexing, MatchesDifferences) {
  const Tensor x = Random({3, 4, 2}, 1);
  Check(SliceAttrs{.axes = {1, 0}}, {x, I64({1, -2}), I64({3, 9})});
  Check(SliceAttrs{.axes = {1}, .decrease_axis = {1}}, {x, I64({-1}), I64({0})});
  Check(SetValueAttrs{.axes = {1}, .shape = {2}, .values = {1, 2}},
        {x, I64({0}), I64({4}), I64({2})});
  using Set = SetValueWithTensorAttrs;
  Check(Set{.axes = {1}}, {x, Random({2, 1}, 2), I64({3}), I64({0}), I64({-2})});
  Check(Set{.axes = {1}, .decrease_axes = {1}},
        {x, Random({3, 2}, 2), I64({-1}), I64({0}), I64({1})});
  Check(Set{.axes = {0}, .decrease_axes = {0}, .none_axes = {2}},
        {x, Random({1, 1, 4, 1, 2}, 2), I64({1}), I64({2}), I64({1})});
  Check(EmbeddingAttrs{.padding_idx = 1}, {I64({0, 1, 2, 2}, {{2, 2}}), Random({4, 3}, 1)});
  Check(TriuAttrs{.diagonal = 1}, {x});
  Check(TrilAttrs{.diagonal = -1}, {x});
}

TEST(Images, MatchDifferences) {
  const Tensor x = Random({2, 2, 4, 4}, 1);
  Check(Conv2dAttrs{.strides = {2, 1}, .paddings = {1, 0}}, {x, Random({3, 2, 2, 2}, 2)});
  Check(DepthwiseConv2dAttrs{.groups = 2}, {x, Random({2, 1, 3, 3}, 2)});
  Check(Conv2dTransposeAttrs{.strides = {2, 1}}, {x, Random({2, 1, 2, 2}, 2), I64({})});
  Check(Pool2dAttrs{.strides = {2, 1}, .pooling_type = "max"}, {x, I64({2, 2})});
  Check(Pool2dAttrs{.pooling_type = "avg", .adaptive = true}, {x, I64({3, 1})});
  Check(NearestInterpAttrs{.scale = {2, 1.5}}, {x});
  Check(NearestInterpAttrs{}, {x, I32({3, 5})});
}

TEST(Norms, MatchDifferences) {
  const Tensor x = Random({3, 2, 4}, 1);
  const GradientCheck options{.constant = {BatchNormAttrs::kMean, BatchNormAttrs::kVariance},
                              .orders = 2};
  for (const bool is_test : {false, true}) {
    Check(BatchNormAttrs{.is_test = is_test},
          {x, Random({2}, 2), Positive({2}, 3), Random({2}, 4), Random({2}, 5)}, options);
    Check(BatchNormAttrs{.is_test = is_test, .data_format = "NLC"},
          {x, Random({4}, 2), Positive({4}, 3)}, options);
    Check(BatchNormAttrs{.is_test = is_test},
          {Random({1, 2}, 1), Random({2}, 2), Positive({2}, 3), Random({2}, 4), Random({2}, 5)},
          options);
  }
  Check(LayerNormAttrs{}, {x, Random({8}, 2), Random({8}, 3)});
  Check(LayerNormAttrs{.begin_norm_axis = 2}, {x, {}, Random({4}, 3)});
}

Inputs RnnInputs(const RnnAttrs& attrs, int64_t gates) {
  const int64_t directions = attrs.is_bidirec ? 2 : 1;
  const int64_t cells = attrs.num_layers * directions;
  std::vector<Tensor> weights;
  const auto add = [&](const Shape& shape) {
    weights.push_back(Random(shape, 10 + weights.size()));
  };
  for (int64_t cell = 0; cell < cells; ++cell) {
    add({gates * 2, cell < directions ? 1 : 2 * directions});
    add({gates * 2, 2});
  }
  for (int64_t i = 0; i < 2 * cells; ++i) add({gates * 2});
  std::vector<Tensor> states = {Random({cells, 2, 2}, 2)};
  if (attrs.mode == "LSTM") states.push_back(Random({cells, 2, 2}, 3));
  return {Random({3, 2, 1}, 1), states, weights};
}

TEST(Rnn, MatchesDifferences) {
  for (const auto& [mode, gates] :
       {std::pair("LSTM", 4), {"GRU", 3}, {"RNN_TANH", 1}, {"RNN_RELU", 1}}) {
    RnnAttrs attrs{.input_size = 1, .hidden_size = 2, .mode = mode};
    Check(attrs, RnnInputs(attrs, gates), {.unknown_dims = false});
    attrs.is_bidirec = true;
    attrs.num_layers = 2;
    Inputs inputs = RnnInputs(attrs, gates);
    inputs.emplace_back(I32({3, 1}));
    Check(attrs, inputs, {.unknown_dims = false});
  }
}

TEST(Rnn, DecomposesOnlyWithAKnownNumberOfSteps) {
  TapedEmitter emitter;
  const Operand x = emitter.Input(Random({3, 2, 1}, 1), true, 1);
  const auto decompose = AllRules().DecompositionOf(RnnAttrs::Def());
  EXPECT_THAT(ErrorOf(Catch([&] { decompose(RnnAttrs{}, {{x}, {}, {}, {}, {}}); })),
              HasSubstr("its number of time steps must be known"));
}

TEST(Fused, DecomposeAndSoHaveGradients) {
  const Tensor x = Random({2, 2, 3, 3}, 1);
  for (const char* chain :
       {"add $0 $1; subtract $2 $1; multiply $3 $0; divide $4 $1; prelu $5 $1",
        "maximum $0 $1; minimum $2 $0; affine $3 2 -1; clip $4 -2 0; gelu $5; gelu_tanh $6",
        "hardsigmoid $0 0.2 0.5; subtract $2 $1; leaky_relu $3 0.1; hardswish $4; swish $5",
        "sigmoid $1; tanh $2; exp $3; sqrt $4; erf $5; abs $6; relu $7"}) {
    CheckDecomposition(FusedElementwiseAttrs{.chain = ParseChain(chain)}, {{x, Positive({3}, 2)}});
  }
  const Tensor filter = Random({2, 2, 2, 2}, 2);
  CheckDecomposition(FusedConv2dAttrs{.epilogue = ParseChain("add $0 $1; relu $2")},
                     {x, filter, Random({2}, 3), Random({2}, 4)});
  CheckDecomposition(FusedConv2dAttrs{.data_format = "NHWC"},
                     {x, Random({4, 3, 1, 1}, 2), Random({4}, 3)});
  CheckDecomposition(FusedConv2dTransposeAttrs{.epilogue = ParseChain("tanh $0")},
                     {x, filter, I64({}), Random({2}, 3)});
  CheckDecomposition(FusedMatmulAttrs{.transpose_y = true, .epilogue = ParseChain("gelu $0")},
                     {x, Random({4, 3}, 2), Random({4}, 3)});
  CheckDecomposition(FusedMatmulAttrs{}, {Random({3}, 1), Random({3}, 2), Random({1}, 3)});
  EXPECT_THAT(GradientsOf(FusedElementwiseAttrs{.chain = ParseChain("multiply $0 $1")},
                          {{F32({2}), F32({3})}})[0][0],
              TensorEq(F32({3})));
}

}  // namespace
}  // namespace proa::phi
