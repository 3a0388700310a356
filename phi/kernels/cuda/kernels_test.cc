#include <cmath>
#include <limits>
#include <random>

#include "gmock/gmock.h"
#include "proa/phi/kernels/cuda/testing.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/compare_ops.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/creation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/indexing_ops.h"
#include "proa/phi/ops/loss_ops.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/ops/optimizer_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/random_ops.h"
#include "proa/phi/ops/recurrent_ops.h"
#include "proa/phi/ops/reduce_ops.h"
#include "proa/phi/ops/resize_ops.h"
#include "proa/phi/testing/chains.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cuda {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

class Kernels : public KernelTest {
 protected:
  int64_t Pick(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(bits_);
  }
  bool Coin() { return Pick(0, 1) == 1; }
  Tensor Values(const Shape& shape, double low = -1) { return Random(shape, bits_(), low, 1); }
  Tensor Like(const Tensor& x) { return Values({x.shape().begin(), x.shape().end()}); }
  TestOperand Maybe(const Shape& shape) { return Coin() ? Values(shape) : TestOperand(); }
  Tensor Image(bool last, int64_t channels, int64_t least, int64_t most) {
    Shape shape = {Pick(1, 2), Pick(least, most), Pick(least, most)};
    shape.insert(last ? shape.end() : shape.begin() + 1, channels);
    return Values(shape);
  }

  // Gives the fused op a random epilogue. `inputs` ends with the bias.
  template <typename Attrs>
  void CheckFused(Attrs attrs, std::vector<TestOperand> inputs) {
    constexpr auto kEpilogues = std::to_array<const char*>(
        {"", "relu $0", "add $0 $1", "add $1 $0; relu $2", "add $0 $0; relu $2",
         "add $0 $1; relu $0", "hardswish $0; multiply $2 $1", "relu $1"});
    const Tensor plain = Reference(attrs, inputs)[0][0];
    Shape operand(plain.shape().begin(), plain.shape().end());
    const int64_t kind = Pick(0, 5);
    if (kind == 0 && !operand.empty()) operand = {operand.back()};
    if (kind == 1) operand.insert(operand.begin(), 2);
    attrs.epilogue = ParseChain(std::string("2: ") + kEpilogues[Pick(0, kEpilogues.size() - 1)]);
    inputs.emplace_back(Values(operand));
    SCOPED_TRACE(attrs.epilogue.ToString());
    Check(attrs, inputs, 2e-5);
  }

  template <typename Attrs>
  Attrs RandomWindow(bool last, int64_t groups) {
    Attrs attrs{.strides = {Pick(1, 3), Pick(1, 2)}, .paddings = {Pick(0, 2), Pick(0, 1)}};
    if (Coin()) attrs.paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 2), Pick(0, 2)};
    if (Pick(0, 4) == 0) attrs.padding_algorithm = "SAME";
    if (Pick(0, 3) == 0) attrs.dilations = {Pick(1, 2), Pick(1, 2)};
    attrs.groups = static_cast<int>(groups);
    attrs.data_format = last ? "NHWC" : "NCHW";
    return attrs;
  }

 private:
  std::mt19937 bits_{5};
};

TEST_P(Kernels, Elementwise) {
  const Tensor odd = F32({0, -0.0F, 1, -3, 0.4F, 2.5, 30, -30, kInf, -kInf, kNan});
  for (const Op& op : std::vector<Op>{
           AbsAttrs{},       ExpAttrs{},       SqrtAttrs{},    ErfAttrs{},      ReluAttrs{},
           Relu6Attrs{},     LeakyReluAttrs{}, SigmoidAttrs{}, TanhAttrs{},     HardsigmoidAttrs{},
           HardswishAttrs{}, SwishAttrs{},     GeluAttrs{},    GeluAttrs{true}, PowAttrs{3},
           PowAttrs{-1.5},   LogAttrs{},       SinAttrs{},     CosAttrs{},      SquareAttrs{},
           RsqrtAttrs{},     ReciprocalAttrs{}}) {
    Check(op, {odd});
  }
  for (const Op& op :
       std::vector<Op>{AddAttrs{}, SubtractAttrs{}, MultiplyAttrs{}, DivideAttrs{}, MaximumAttrs{},
                       MinimumAttrs{}, EqualAttrs{}, NotEqualAttrs{}, LessThanAttrs{},
                       LessEqualAttrs{}, GreaterThanAttrs{}, GreaterEqualAttrs{}}) {
    Check(op, {odd, odd.Reshaped({11, 1})});
    Check(op, {Values({3, 1, 50, 7}), Values({4, 1, 7})});
  }
  for (const Op& op : std::vector<Op>{ReluGradAttrs{}, GeluGradAttrs{}, GeluGradAttrs{true}})
    Check(op, {Values({300}, -4), Values({300})});
  Check(LessThanAttrs{}, {I64({1, (int64_t{1} << 60) + 1}), I64({int64_t{1} << 60 | 2})});
  Check(ScaleAttrs{2, false}, {odd, F32({3})});
  Check(ClipAttrs{}, {odd, F32({-1}), F32({2})});
  Check(PreluAttrs{.mode = "channel"}, {Values({2, 3, 4, 5}), Values({3})});
  Check(PreluAttrs{"NHWC", "channel"}, {Values({2, 3, 4, 5}), Values({5})});
  Check(PreluAttrs{.mode = "element"}, {Values({2, 3, 4}), Values({1, 3, 4})});
  Check(PreluAttrs{}, {odd, Values({1})});
  Check(AddNAttrs{}, {{Values({5}), Values({5}), Values({5})}});
  Check(WhereAttrs{}, {Bool({1, 0}, Shape{2, 1}), odd, Values({})});
  Check(FusedElementwiseAttrs{ParseChain("add $0 $1; tanh $3; multiply $4 $2")},
        {{Values({2, 3, 5}), Values({3, 1}), Values({2, 1, 1})}});
  for (const DType to : {DType::kBool, DType::kInt32, DType::kInt64, DType::kFloat32}) {
    for (const Tensor& x : {Bool({0, 1}), I32({-7, 0}), I64({int64_t{1} << 40, 3})})
      Check(CastAttrs{to}, {x});
  }
}

TEST_P(Kernels, DropoutDropsWhatTheCpuDoes) {
  for (const char* mode : {"upscale_in_train", "downgrade_in_infer"}) {
    for (const float p : {0.0F, 0.3F, 1.0F}) {
      for (const bool is_test : {false, true}) {
        const DropoutAttrs attrs{is_test, mode, 7, true};
        const std::vector<TestOperand> inputs = {Values({777}), {}, F32({p})};
        Check(attrs, inputs);
        Check(DropoutGradAttrs{is_test, mode},
              {Reference(attrs, inputs)[1], Values({777}), F32({p})});
      }
    }
  }
}

TEST_P(Kernels, Movement) {
  for (const DType dtype : {DType::kFloat32, DType::kInt64, DType::kUint8}) {
    const Tensor x = Iota({2, 3, 4, 6}, dtype);
    const Tensor part = Iota({2, 1, 4, 6}, dtype);
    Check(TransposeAttrs{{3, 0, -2, 1}}, {x});
    Check(TransferLayoutAttrs{2, 1}, {x});
    Check(TransferLayoutAttrs{1, 2}, {x});
    Check(ExpandAttrs{}, {part, I64({2, 2, 5, 4, 6})});
    Check(ConcatAttrs{}, {{x, part, Iota({2, 0, 4, 6}, dtype)}, I32({1})});
    Check(StackAttrs{-1}, {{x, x}});
    Check(SplitAttrs{}, {x, I64({1, -1, 2}), I32({-1})});
    Check(SplitWithNumAttrs{2}, {x, I32({2})});
    Check(UnbindAttrs{1}, {x});
    Check(SliceAttrs{.axes = {1, 3}, .decrease_axis = {1}}, {x, I64({-1, 2}), I64({3, 5})});
    Check(SetValueAttrs{.axes = {3}, .shape = {1}, .values = {9}},
          {x, I64({5}), I64({0}), I64({-2})});
    Check(SetValueWithTensorAttrs{.axes = {1}}, {x, part, I64({0}), I64({3}), I64({2})});
    Check(TriuAttrs{1}, {x});
    Check(TrilAttrs{-1}, {x});
    Check(FullAttrs{{3, 100}, 7, dtype}, {});
    Check(FullLikeAttrs{}, {x, F64({3})});
    Check(FullWithTensorAttrs{dtype}, {F32({2}), I64({4, 5})});
  }
  Check(OneHotAttrs{}, {I32({2, 0, 4}), I32({5})});
  Check(EmbeddingAttrs{1}, {I64({3, 1, 0, 3}), Values({4, 70})});
  Check(EmbeddingGradAttrs{1}, {I32({3, 1, 0, 3}), Values({4, 70}), Values({4, 70})});
}

TEST_P(Kernels, AnIndexOutOfRangeIsAnErrorOnce) {
  const TensorLists like = {{Values({2, 3})}};
  EXPECT_THAT(ErrorOf(OnGpu(EmbeddingAttrs{}, {I64({0, 4}), Values({4, 3})}, like)),
              ::testing::HasSubstr("of 4 was out of range"));
  EXPECT_THAT(ErrorOf(OnGpu(OneHotAttrs{}, {I64({-1, 0}), I32({3})}, like)),
              ::testing::HasSubstr("of -1 was out of range"));
  Check(EmbeddingAttrs{}, {I64({0, 3}), Values({4, 3})});
}

TEST_P(Kernels, Reductions) {
  const Tensor x = Values({3, 1, 5, 700});
  for (const Tensor& axes : {I64({}), I64({-1}), I64({0, 2}), I64({1})}) {
    for (const Op& op : std::vector<Op>{SumAttrs{}, MeanAttrs{true}, MaxAttrs{}, MinAttrs{}})
      Check(op, {x, axes});
  }
  const Tensor ties = F32({1, 5, 5, -2, -2, 0, kNan, 7, kNan, 9}, Shape{2, 5});
  Check(ArgmaxAttrs{}, {ties, I64({1})});
  Check(ArgminAttrs{.dtype = DType::kInt32}, {ties, I64({1})});
  Check(ArgmaxAttrs{.flatten = true}, {x, I64({0})});
  Check(MaxAttrs{}, {ties, I64({1})});
  Check(SumAttrs{}, {Values({0, 3}), I64({0})});
  Check(SumToAttrs{}, {x, I64({5, 1})});
  Check(SquaredL2NormAttrs{}, {x});
  for (const int axis : {0, 2, 3}) {
    Check(SoftmaxAttrs{axis}, {x});
    Check(LogSoftmaxAttrs{axis}, {x});
    Check(SoftmaxGradAttrs{axis}, {Like(x), Like(x)});
  }
  Check(SoftmaxAttrs{}, {F32({1000, -kInf, 999, -kInf, -kInf, -kInf}, Shape{2, 3})});
  const Tensor labels = I64({4, -100, 0, 2}, Shape{2, 1, 2});
  Check(CrossEntropyWithSoftmaxAttrs{.axis = 1}, {Values({2, 5, 2}, -200), labels});
  Check(CrossEntropyWithSoftmaxGradAttrs{.axis = 1},
        {labels, Values({2, 5, 2}), Values({2, 1, 2})});
}

TEST_P(Kernels, Norms) {
  for (int i = 0; i < 12; ++i) {
    const char* format = Coin() ? "NHWC" : "NCHW";
    const Tensor x = Image(format[1] == 'H', 3, 2, 20);
    const bool frozen = Coin();
    Check(BatchNormAttrs{.is_test = frozen, .data_format = format},
          {x, Values({3}), Values({3}, 0.1), Maybe({3}), Maybe({3})});
    Check(BatchNormGradAttrs{.data_format = format, .use_global_stats = frozen},
          {x, Maybe({3}), Values({3}), Values({3}), Like(x)});
    const int64_t width = Pick(1, 1200);
    const Tensor rows = Values({2, 3, width});
    Check(LayerNormAttrs{.begin_norm_axis = 2}, {rows, Maybe({width}), Maybe({width})});
    Check(LayerNormGradAttrs{.begin_norm_axis = 2},
          {rows, Maybe({width}), Values({2, 3}), Values({2, 3}, 0.1), Like(rows)});
  }
  const Tensor one = Values({1, 3});
  Check(BatchNormAttrs{}, {one, Values({3}), Values({3}, 0.1), Values({3}), Values({3})});
  Check(BatchNormGradAttrs{}, {one, Values({3}), Values({3}), Values({3}), Like(one)});
}

TEST_P(Kernels, PoolingAndResizing) {
  for (int i = 0; i < 80; ++i) {
    const bool last = Coin();
    const Tensor x = Image(last, Pick(1, 4), 4, 24);
    const Pool2dAttrs pool{.strides = {Pick(1, 4), Pick(1, 3)},
                           .paddings = {Pick(0, 1), Pick(0, 1)},
                           .ceil_mode = Coin(),
                           .exclusive = Coin(),
                           .data_format = last ? "NHWC" : "NCHW",
                           .pooling_type = Coin() ? "max" : "avg",
                           .global_pooling = Pick(0, 5) == 0,
                           .adaptive = Pick(0, 3) == 0};
    const Tensor size = I64({Pick(2, 4), Pick(2, 4)});
    Check(pool, {x, size});
    Check(Ok(Op(pool).As(Pool2dGradAttrs::kDef)),
          {x, Like(Reference(pool, {x, size})[0][0]), size});
    const NearestInterpAttrs resize{.data_format = pool.data_format,
                                    .scale = {0.3 * static_cast<double>(Pick(1, 9)), 2},
                                    .align_corners = Coin()};
    Check(resize, {x});
    std::vector<TestOperand> inputs(NearestInterpGradAttrs::kDef.inputs.size());
    inputs[NearestInterpGradAttrs::kX] = x;
    inputs[NearestInterpGradAttrs::kOutGrad] = Like(Reference(resize, {x})[0][0]);
    Check(Ok(Op(resize).As(NearestInterpGradAttrs::kDef)), inputs);
  }
}

TEST_P(Kernels, Convolutions) {
  for (int i = 0; i < 150; ++i) {
    const bool last = Coin();
    const int64_t groups = Coin() ? 1 : Pick(2, 3);
    const Shape shape = {groups * Pick(1, 3), Pick(1, 2), Pick(1, 3), Pick(1, 3)};
    const Tensor x = Image(last, groups * shape[1], 5, 9);
    const auto attrs = RandomWindow<FusedConv2dAttrs>(last, groups);
    CheckFused(attrs, {x, Values(shape), Maybe({shape[0]})});
    const Tensor y = Reference(attrs, {x, Values(shape)})[0][0];
    Check(Ok(Op(attrs).As(Conv2dGradAttrs::kDef)), {x, Values(shape), Like(y)}, 2e-5);
  }
  for (int i = 0; i < 20; ++i) {
    CheckFused(FusedConv2dAttrs{.data_format = "NHWC"},
               {Image(true, 9, 1, 7), Values({17, 9, 1, 1}), Maybe({17})});
    const bool last = Coin();
    const FusedConv2dAttrs rectified{
        .paddings = {1, 1},
        .data_format = last ? "NHWC" : "NCHW",
        .epilogue = ParseChain(Coin() ? "2: relu $0" : "add $0 $1; relu $2")};
    const Tensor x = Image(last, 8, 3, 9);
    Check(rectified, {x, Values({8, 8, 3, 3}), Values({8}), Like(x)}, 2e-5);
  }
}

TEST_P(Kernels, TransposedConvolutions) {
  for (int i = 0; i < 100; ++i) {
    const bool last = Coin();
    const int64_t groups = Pick(1, 2);
    const Shape shape = {groups * Pick(1, 3), Pick(1, 3), Pick(1, 4), Pick(1, 3)};
    const Tensor x = Image(last, shape[0], 5, 7);
    auto attrs = RandomWindow<FusedConv2dTransposeAttrs>(last, groups);
    if (Coin())
      attrs.output_padding = {Pick(0, attrs.strides[0] - 1), Pick(0, attrs.strides[1] - 1)};
    CheckFused(attrs, {x, Values(shape), I64({}), Maybe({groups * shape[1]})});
    const Tensor y = Reference(attrs, {x, Values(shape), I64({})})[0][0];
    Check(Ok(Op(attrs).As(Conv2dTransposeGradAttrs::kDef)), {x, Values(shape), Like(y), I64({})},
          2e-5);
  }
}

TEST_P(Kernels, Matmuls) {
  for (int i = 0; i < 200; ++i) {
    const FusedMatmulAttrs attrs{.transpose_x = Coin(), .transpose_y = Coin()};
    const int64_t k = Pick(0, 20);
    const auto operand = [&](int64_t other, bool depth_first) {
      const int64_t rank = Pick(1, 4);
      if (rank == 1) return Values({k});
      Shape dims = depth_first ? Shape{k, other} : Shape{other, k};
      for (int64_t size = 2; std::ssize(dims) < rank; ++size)
        dims.insert(dims.begin(), Coin() ? size : 1);
      return Values(dims);
    };
    const int64_t n = Pick(1, 20);
    const Tensor x = operand(Pick(1, 9), attrs.transpose_x);
    const Tensor y = operand(n, !attrs.transpose_y);
    CheckFused(attrs, {x, y, y.rank() > 1 ? Maybe({n}) : TestOperand()});
  }
}

TEST_P(Kernels, RecurrentLayers) {
  for (const auto& [mode, gates] :
       {std::pair{"LSTM", 4}, {"GRU", 3}, {"RNN_TANH", 1}, {"RNN_RELU", 1}}) {
    for (const int layers : {1, 2, 3}) {
      const int64_t directions = Pick(1, 2);
      const int64_t rows = int64_t{gates} * 5;
      std::vector<Tensor> weights;
      for (int64_t cell = 0; cell < layers * directions; ++cell)
        weights.insert(weights.end(),
                       {Values({rows, cell < directions ? 3 : 5 * directions}), Values({rows, 5})});
      for (int64_t i = 0; i < 2 * directions * layers; ++i) weights.push_back(Values({rows}));
      std::vector<Tensor> states;
      for (int i = 0; i < (gates == 4 ? 2 : 1); ++i)
        states.push_back(Values({layers * directions, 3, 5}));
      Check(RnnAttrs{.is_bidirec = directions == 2,
                     .input_size = 3,
                     .hidden_size = 5,
                     .num_layers = layers,
                     .mode = mode},
            {Values({4, 3, 3}), states, weights, Coin() ? I32({4, 0, 2}) : TestOperand()}, 1e-4);
    }
  }
}

TEST_P(Kernels, Optimizers) {
  const Tensor rate = F64({0.1});
  Check(SgdAttrs{}, {Values({900}), rate, Values({900}), {}});
  Check(MomentumAttrs{0.8, true, "l2_decay", 0.1, 0.5},
        {Values({900}), Values({900}), Values({900}), rate, {}});
  const Tensor param = Values({900});
  const Tensor grad = Values({900});
  const Tensor mean = Values({900});
  const Tensor square = Values({900}, 0.1);
  const Tensor power1 = F32({0.5});
  const Tensor power2 = F32({0.9});
  for (const Op& op : std::vector<Op>{AdamAttrs{}, AdamwAttrs{.lr_ratio = 0.5, .coeff = 0.2}})
    Check(op, {param, grad, rate, mean, square, {}, power1, power2, {}, {}, {}, {}, {}});
  Check(AdamAttrs{.use_global_beta_pow = true, .amsgrad = true}, {param,
                                                                  grad,
                                                                  rate,
                                                                  mean,
                                                                  square,
                                                                  Values({900}, 0.1),
                                                                  power1,
                                                                  power2,
                                                                  {},
                                                                  {},
                                                                  F32({0.5}),
                                                                  F64({0.75}),
                                                                  F32({0.01})});
  Check(LambAttrs{}, {param, grad, rate, mean, square, power1, power2, {}, {}});
  for (const bool centered : {false, true}) {
    Check(RmspropAttrs{.epsilon = 9, .momentum = 0.5, .centered = centered},
          {param, square, grad, Values({900}), rate, mean, {}});
  }
}

INSTANTIATE_TEST_SUITE_P(On, Kernels, ::testing::Values("emulator", "gpu"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace proa::phi::cuda
