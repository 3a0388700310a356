// Convolution, matmul and LSTM, ours and oneDNN's, against the reference kernels.

#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/gemm/register.h"
#include "proa/phi/kernels/cpu/gemm/sliced_matmul.h"
#include "proa/phi/kernels/cpu/onednn/kernels.h"
#include "proa/phi/kernels/cpu/onednn/primitive.h"
#include "proa/phi/kernels/cpu/rnn/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/linalg_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/recurrent_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

void RegisterOurs(KernelRegistry& registry) {
  RegisterConvKernels(registry);
  RegisterLstmKernels(registry);
  RegisterMatmulKernels(registry);
}

// The sliced matmul, for every size.
class Sliced final : public Kernel {
 public:
  static void Register(KernelRegistry& registry) {
    const auto prepare = [](const PrepareArgs& args) -> absl::StatusOr<std::unique_ptr<Kernel>> {
      return std::make_unique<Sliced>(Ok(MatmulOp::Of(args)));
    };
    MatmulOp::Register(registry, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                  .prepare = prepare});
  }

  explicit Sliced(MatmulOp op) : op_(std::move(op)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    return BindSlicedMatmul(op_, args);
  }

 private:
  MatmulOp op_;
};

Shape ShapeOf(const Tensor& tensor) { return {tensor.shape().begin(), tensor.shape().end()}; }

class ProductsTest : public ::testing::Test {
 protected:
  int64_t Pick(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(bits_);
  }
  bool Coin() { return Pick(0, 1) == 1; }
  Tensor Values(const Shape& shape) { return Random(shape, bits_()); }
  // Scaled so that sums of `depth` terms stay near 1.
  Tensor Weights(const Shape& shape, int64_t depth) {
    const double limit = 2 / std::sqrt(depth + 1);
    return Random(shape, bits_(), -limit, limit);
  }

  // Gives the fused op a random epilogue, and checks it. `inputs` ends with the bias.
  template <typename Attrs>
  void CheckFused(const KernelChecker& check, Attrs attrs, std::vector<TestOperand> inputs,
                  const CheckOptions& options) {
    constexpr auto kEpilogues = std::to_array<const char*>(
        {"", "relu $0", "clip $0 -0.5 0.25", "hardswish $0; affine $2 0.5 -1", "add $0 $1; relu $2",
         "add $1 $0; clip $2 0 1; hardswish $3; affine $4 2 1; gelu $5", "relu $0; add $2 $0",
         "relu $0; multiply $2 $2; add $3 $1", "affine $0 2 1; relu $2; prelu $3 $1", "add $0 $0",
         "relu $1"});
    Shape operand = ShapeOf(Ok(Evaluate(check.kernels(), attrs, ToLists(inputs)))[0][0]);
    const int64_t kind = Pick(0, 5);
    if (kind == 0 && !operand.empty()) operand = {operand.back()};
    if (kind == 1) operand.insert(operand.begin(), 2);
    attrs.epilogue = kEpilogues[Pick(0, kEpilogues.size() - 1)];
    inputs.emplace_back(Values(operand));
    SCOPED_TRACE(attrs.epilogue);
    check(attrs, inputs, options);
  }

  TestOperand MaybeBias(int64_t channels) { return Coin() ? Values({channels}) : TestOperand(); }

  template <typename Attrs>
  Attrs RandomWindow() {
    Attrs attrs{.strides = {Pick(1, 3), Pick(1, 3)},
                .paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 2), Pick(0, 2)}};
    if (Pick(0, 3) == 0) attrs.padding_algorithm = Coin() ? "SAME" : "VALID";
    if (Pick(0, 3) == 0) attrs.dilations = {Pick(1, 2), Pick(1, 2)};
    attrs.data_format = "NHWC";
    return attrs;
  }

  // Any ranks, with batches that broadcast both ways.
  std::vector<TestOperand> RandomFactors(const FusedMatmulAttrs& attrs, int64_t x_rank,
                                         int64_t y_rank, Interval depths = {0, 71}) {
    const int64_t m = Pick(1, 40);
    const int64_t n = y_rank == 1 ? 1 : Pick(1, 150);
    const int64_t k = Pick(depths.begin, depths.end - 1);
    const auto shape = [&](int64_t rank, int64_t rows, int64_t columns, bool transposed) {
      if (rank == 1) return Shape{k};
      Shape dims = transposed ? Shape{columns, rows} : Shape{rows, columns};
      for (int64_t size = 2; std::ssize(dims) < rank; ++size)
        dims.insert(dims.begin(), Coin() ? size : 1);
      return dims;
    };
    return {Values(shape(x_rank, m, k, attrs.transpose_x)),
            Weights(shape(y_rank, k, n, attrs.transpose_y), k), MaybeBias(n)};
  }

  const KernelChecker ours_{RegisterOurs};
  const KernelChecker onednn_{RegisterOneDnnKernels};
  const CheckOptions constant_{.constant = {false, true, true}};

 private:
  std::mt19937 bits_{7};
};

TEST_F(ProductsTest, PointwiseConvolutionOfEachWidth) {
  for (int64_t outs = 1; outs < 150; outs += 1 + outs / 8) {
    const int64_t ins = Pick(1, 40);
    CheckFused(ours_, FusedConv2dAttrs{.data_format = "NHWC"},
               {Values({Pick(1, 2), Pick(1, 15), Pick(1, 15), ins}),
                Weights({outs, ins, 1, 1}, ins), MaybeBias(outs)},
               constant_);
  }
}

TEST_F(ProductsTest, ConvolutionWindows) {
  for (int i = 0; i < 60; ++i) {
    auto attrs = RandomWindow<FusedConv2dAttrs>();
    attrs.dilations[1] = 1;
    const Shape filter = {Pick(1, 70), Pick(1, 20), Pick(1, 4), Pick(1, 5)};
    CheckFused(ours_, attrs,
               {Values({Pick(1, 3), Pick(7, 12), Pick(5, 19), filter[1]}),
                Weights(filter, Product(filter) / filter[0]), MaybeBias(filter[0])},
               constant_);
  }
}

TEST_F(ProductsTest, ConvolutionInSeveralBandsAndSlices) {
  const FusedConv2dAttrs attrs{
      .paddings = {1, 1}, .data_format = "NHWC", .epilogue = "add $0 $1; relu $2"};
  ours_(attrs,
        {Values({2, 23, 41, 190}), Weights({5, 190, 3, 3}, 1710), Values({5}),
         Values({2, 23, 41, 5})},
        constant_);
  ours_(attrs,
        {Values({1, 2, 3, 100}), Weights({200, 100, 3, 3}, 900), Values({200}),
         Values({1, 2, 3, 200})},
        constant_);
}

TEST_F(ProductsTest, ConvolutionsLargeEnoughToPassWorkOn) {
  const Tensor image = Values({2, 61, 67, 48});
  for (const int64_t size : {1, 2}) {
    ours_(FusedConv2dAttrs{.data_format = "NHWC", .epilogue = "add $0 $1; relu $2"},
          {image, Weights({24, 48, size, size}, 48 * size * size), Values({24}),
           Values({2, 62 - size, 68 - size, 24})},
          constant_);
  }
  ours_(FusedConv2dTransposeAttrs{.strides = {2, 2}, .data_format = "NHWC"},
        {image, Weights({48, 9, 2, 2}, 48), I64({}), Values({9}), {}},
        {.constant = {false, true, true, true}});
}

TEST_F(ProductsTest, DepthwiseConvolution) {
  for (int i = 0; i < 100; ++i) {
    auto attrs = RandomWindow<FusedConv2dAttrs>();
    const int64_t channels = Pick(1, 50);
    attrs.groups = static_cast<int>(channels);
    const Shape filter = {channels, 1, Pick(1, 4), i % 4 == 0 ? Pick(1, 4) : 3 + 2 * Pick(0, 1)};
    CheckFused(ours_, attrs,
               {Values({Pick(1, 2), Pick(7, 10), Pick(9, 45), channels}), Weights(filter, 9),
                MaybeBias(channels)},
               constant_);
  }
}

TEST_F(ProductsTest, TransposedConvolutionThatTiles) {
  for (int i = 0; i < 20; ++i) {
    const Shape filter = {Pick(1, 30), Pick(1, 40), Pick(1, 3), Pick(1, 3)};
    CheckFused(ours_,
               FusedConv2dTransposeAttrs{.strides = {filter[2], filter[3]}, .data_format = "NHWC"},
               {Values({Pick(1, 2), Pick(1, 9), Pick(1, 20), filter[0]}),
                Weights(filter, filter[0]), I64({}), MaybeBias(filter[1])},
               {.constant = {false, true, true, true}});
  }
  EXPECT_EQ(ours_.Chosen(
                Conv2dTransposeAttrs{
                    .strides = {2, 2}, .padding_algorithm = "SAME", .data_format = "NHWC"},
                {Values({1, 3, 3, 2}), Values({2, 2, 2, 2})}, constant_),
            "reference");
}

TEST_F(ProductsTest, TransposedConvolutionToFewChannels) {
  CheckOptions narrow = constant_;
  narrow.constant = {false, true, true, true};
  narrow.implementation = "narrow upsample";
  for (const Shape& window : {Shape{1, 2, 2}, {4, 2, 2}, {1, 3, 4}, {3, 1, 3}, {1, 4, 4}}) {
    const int64_t ins = Pick(1, 30);
    CheckFused(
        ours_, FusedConv2dTransposeAttrs{.strides = {window[1], window[2]}, .data_format = "NHWC"},
        {Values({Pick(1, 2), Pick(1, 30), Pick(1, 300), ins}),
         Weights({ins, window[0], window[1], window[2]}, ins), I64({}), MaybeBias(window[0])},
        narrow);
  }
}

TEST_F(ProductsTest, ConvolutionAtItsLimits) {
  const FusedConv2dAttrs relu{.strides = {2, 2}, .data_format = "NHWC", .epilogue = "relu $0"};
  FusedConv2dAttrs padded = relu;
  padded.paddings = {4, 4};
  const Tensor poisoned = Values({1, 4, 4, 3});
  poisoned.data<float>()[0] = NAN;
  poisoned.data<float>()[47] = std::numeric_limits<float>::infinity();
  for (const KernelChecker* check : {&ours_, &onednn_}) {
    (*check)(relu, {poisoned, Values({5, 3, 2, 2})}, constant_);
    (*check)(relu, {Values({2, 1, 5, 3}), Values({5, 3, 2, 2})}, constant_);
    (*check)(padded, {Values({1, 1, 2, 3}), Values({5, 3, 2, 2}), Values({5})}, constant_);
    (*check)(padded, {Values({1, 0, 2, 3}), Values({5, 3, 2, 2}), Values({5})}, constant_);
    (*check)(Conv2dAttrs{.data_format = "NHWC"}, {Values({0, 3, 3, 3}), Values({5, 3, 2, 2})},
             constant_);
  }
  onednn_(FusedConv2dAttrs{}, {Values({2, 0, 3, 3}), Values({5, 0, 2, 2}), Values({5})}, constant_);
}

TEST_F(ProductsTest, ConvolutionWithAFilterAsLargeAsTheImage) {
  for (const Shape& image : {Shape{4, 2, 17, 2}, {3, 64, 4, 4}, {1, 5, 7, 7}, {2, 1, 9, 6}}) {
    for (const int64_t outs : {1, 2}) {
      const Tensor filter =
          Weights({outs, image[1], image[2], image[3]}, image[1] * image[2] * image[3]);
      for (const CheckOptions& options : {constant_, CheckOptions{}}) {
        onednn_(Conv2dAttrs{}, {Values(image), filter}, options);
        onednn_(Conv2dAttrs{.data_format = "NHWC"},
                {Values({image[0], image[2], image[3], image[1]}), filter}, options);
        onednn_(Conv2dTransposeAttrs{}, {Values({image[0], outs, 1, 1}), filter, {}}, options);
      }
    }
  }
}

TEST_F(ProductsTest, MatmulWithWeights) {
  for (int i = 0; i < 40; ++i) {
    const FusedMatmulAttrs attrs{.transpose_x = Coin(), .transpose_y = Coin()};
    CheckFused(ours_, attrs, RandomFactors(attrs, Pick(1, 4), 2), constant_);
  }
  ours_(MatmulAttrs{}, {Values({1, 1600}), Weights({1600, 333}, 1600)}, constant_);
  ours_(MatmulAttrs{}, {Values({700, 9}), Weights({9, 70}, 9)}, constant_);
}

TEST_F(ProductsTest, MatmulOfBatches) {
  for (int i = 0; i < 40; ++i) {
    const FusedMatmulAttrs attrs{.transpose_x = Coin(), .transpose_y = Coin()};
    CheckFused(ours_, attrs, RandomFactors(attrs, Pick(1, 4), Pick(3, 4)), {});
  }
}

TEST_F(ProductsTest, MatmulInSlices) {
  const KernelChecker sliced(Sliced::Register);
  for (int i = 0; i < 24; ++i) {
    const FusedMatmulAttrs attrs{.transpose_x = Coin(), .transpose_y = Coin()};
    CheckFused(sliced, attrs, RandomFactors(attrs, Pick(1, 4), Pick(1, 3), {1, 2000}), {});
  }
}

TEST_F(ProductsTest, MatmulOfVeryLongRows) {
  constexpr int64_t kDepth = 600001;
  // Whole numbers, whose sums are exact in any order.
  const auto counts = [&](const Shape& shape) {
    Tensor tensor = Values(shape);
    for (float& value : tensor.values<float>()) value = std::round(value);
    return tensor;
  };
  const MatmulAttrs gram{.transpose_y = true};
  onednn_(gram, {counts({2, kDepth}), counts({3, kDepth})}, {.each_target = false});
  ours_(gram, {counts({1, 2, kDepth}), counts({1, 4, kDepth})},
        {.each_target = false, .implementation = "sliced"});
}

TEST_F(ProductsTest, OneDnnNeverRunsItsReferenceCode) {
  const auto expect_fast = [&](const Op& op, const Tensor& x, const Tensor& y) {
    Arity inputs;
    inputs.Append(1);
    const Arity outputs = inputs;
    while (inputs.size() < std::ssize(op.def().inputs)) inputs.Append(inputs.size() < 2 ? 1 : 0);
    const Tensor out = Ok(Evaluate(onednn_.kernels(), op, {{x}, {y}}))[0][0];
    const std::array<StaticOperand, 3> known = {{{x.meta()}, {y.meta()}, {out.meta()}}};
    const std::array views = {x.view(), y.view(), out.view()};
    Team team(2);
    const PrepareArgs args{op, {inputs, known.data()}, {outputs, &known[2]}, team};
    const auto kernel = Ok(Ok(onednn_.kernels().Select(args, {Backend::kCpu}))->prepare(args));
    const auto bound = Ok(kernel->Bind({{inputs, views.data()}, {outputs, &views[2]}, team}));
    EXPECT_THAT(std::string(bound->implementation()), ::testing::Not(::testing::HasSubstr("ref")));
  };
  const Tensor rows = Values({2, 600000});
  expect_fast(MatmulAttrs{.transpose_y = true}, rows, rows);
  const Tensor image = Values({1, 16, 16, 16});
  expect_fast(Conv2dAttrs{.paddings = {12, 12}, .dilations = {12, 12}, .groups = 16}, image,
              Values({16, 1, 3, 3}));
  expect_fast(Conv2dTransposeAttrs{.strides = {2, 2}, .dilations = {2, 2}}, image,
              Values({16, 8, 3, 3}));
}

TEST_F(ProductsTest, OneDnnOutOfMemoryIsResourceExhausted) {
  Team team(1);
  const auto failing = [&](dnnl_status_t status) {
    return onednn::Guarded(team, [&]() -> absl::Status { throw dnnl::error(status, "failed"); });
  };
  EXPECT_TRUE(absl::IsResourceExhausted(failing(dnnl_out_of_memory)));
  EXPECT_TRUE(absl::IsUnimplemented(failing(dnnl_unimplemented)));
}

TEST_F(ProductsTest, Lstm) {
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
    ours_(attrs, {Values({i, state[1], attrs.input_size}), {Values(state), Values(state)}, weights},
          {.constant = {false, false, true}});
  }
}

TEST_F(ProductsTest, OneDnnConvolution) {
  for (int i = 0; i < 80; ++i) {
    auto attrs = RandomWindow<FusedConv2dAttrs>();
    attrs.groups = static_cast<int>(i % 4 == 0 ? Pick(1, 20) : Pick(1, 2));
    const int64_t most = i % 4 == 0 ? 1 : 20;
    const Shape filter = {attrs.groups * Pick(1, most + 1), Pick(1, most), Pick(1, 4), Pick(1, 4)};
    Shape x = {Pick(1, 2), Pick(7, 12), Pick(7, 19)};
    if (Coin()) attrs.data_format = "NCHW";
    x.insert(attrs.data_format == "NCHW" ? x.begin() + 1 : x.end(), filter[1] * attrs.groups);
    CheckFused(onednn_, attrs,
               {Values(x), Weights(filter, Product(filter) / filter[0]), MaybeBias(filter[0])},
               {.constant = {false, Coin()}, .each_target = false});
  }
}

TEST_F(ProductsTest, OneDnnDepthwiseConvolutionWithAWideDilation) {
  for (const char* format : {"NCHW", "NHWC"}) {
    CheckFused(
        onednn_,
        FusedConv2dAttrs{
            .paddings = {12, 12}, .dilations = {12, 12}, .groups = 16, .data_format = format},
        {Values({2, 16, 16, 16}), Weights({16, 1, 3, 3}, 9), Values({16})},
        {.constant = {false, Coin()}, .each_target = false});
  }
}

TEST_F(ProductsTest, OneDnnTransposedConvolution) {
  for (int i = 0; i < 80; ++i) {
    auto attrs = RandomWindow<FusedConv2dTransposeAttrs>();
    attrs.groups = static_cast<int>(Pick(1, 3));
    attrs.output_padding = {Pick(0, attrs.strides[0] - 1), Pick(0, attrs.strides[1] - 1)};
    const Shape filter = {attrs.groups * Pick(1, 18), Pick(1, 18), Pick(1, 4), Pick(1, 4)};
    Shape x = {Pick(1, 2), Pick(5, 8), Pick(5, 12)};
    if (Coin()) attrs.data_format = "NCHW";
    x.insert(attrs.data_format == "NCHW" ? x.begin() + 1 : x.end(), filter[0]);
    CheckFused(onednn_, attrs,
               {Values(x), Weights(filter, Product(filter) / filter[1]), I64({}),
                MaybeBias(filter[1] * attrs.groups)},
               {.constant = {false, Coin()}, .each_target = false});
  }
}

TEST_F(ProductsTest, OneDnnMatmul) {
  for (int i = 0; i < 100; ++i) {
    const FusedMatmulAttrs attrs{.transpose_x = Coin(), .transpose_y = Coin()};
    const int64_t x_rank = Pick(1, 4);
    CheckFused(onednn_, attrs, RandomFactors(attrs, x_rank, Pick(1, 4)), {.each_target = false});
  }
}

TEST_F(ProductsTest, OneDnnAveragePooling) {
  const CheckOptions options{.constant = {false, true}, .each_target = false};
  for (int i = 0; i < 40; ++i) {
    const std::vector<int64_t> size = {Pick(1, 4), Pick(1, 4)};
    Pool2dAttrs attrs{.strides = {Pick(1, 3), Pick(1, 3)},
                      .exclusive = Coin(),
                      .data_format = Coin() ? "NCHW" : "NHWC",
                      .pooling_type = "avg"};
    if (attrs.exclusive) attrs.paddings = {Pick(0, size[0] - 1), Pick(0, size[1] - 1)};
    onednn_(attrs, {Values({Pick(1, 2), Pick(4, 20), Pick(4, 9), Pick(4, 20)}), I64(size)},
            options);
  }
  onednn_(Pool2dAttrs{.strides = {3, 2}, .exclusive = false, .pooling_type = "avg"},
          {Values({1, 3, 2, 8}), I64({3, 2})}, options);
  EXPECT_EQ(onednn_.Chosen(Pool2dAttrs{.pooling_type = "max"}, {Values({1, 3, 4, 4}), I64({2, 2})},
                           options),
            "reference");
}

TEST_F(ProductsTest, OnePackingServesEveryShapeAndThread) {
  const Op op = Conv2dAttrs{.paddings = {1, 1}, .data_format = "NHWC"};
  const Tensor filter = Weights({70, 20, 3, 3}, 180);
  Arity inputs;
  inputs.Append(1);
  const Arity outputs = inputs;
  inputs.Append(1);
  const TensorMeta any = TensorMeta::Unranked(DType::kFloat32);
  const std::array<StaticOperand, 2> known = {{{any}, {filter.meta(), filter}}};
  for (const KernelChecker* check : {&ours_, &onednn_}) {
    Team preparing(2);
    const PrepareArgs args{op, {inputs, known.data()}, {outputs, known.data()}, preparing};
    const auto kernel = Ok(Ok(check->kernels().Select(args, {Backend::kCpu}))->prepare(args));
    ASSERT_TRUE(kernel->Absorbed(Conv2dAttrs::kFilter));
    std::vector<std::jthread> threads;
    for (const int64_t size : {1, 5, 30, 61}) {
      threads.emplace_back([&, x = Values({1, size, size + 1, 20})] {
        const Tensor wanted = Ok(Evaluate(check->kernels(), op, {{x}, {filter}}))[0][0];
        const std::array views = {x.view(), TensorView{nullptr, filter.shape(), filter.dtype()}};
        const StaticOperand out{wanted.meta()};
        Team team(2);
        EXPECT_THAT(
            Ok(BindAndRun(*kernel, op.def(), {inputs, views.data()}, {outputs, &out}, team))[0],
            TensorNear(wanted));
      });
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu
