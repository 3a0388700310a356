// Convolution, ours and oneDNN's, against the reference kernels.

#include <array>
#include <cmath>
#include <limits>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/onednn/kernels.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

class ConvTest : public RandomTest {
 protected:
  template <typename Attrs>
  Attrs RandomWindow() {
    Attrs attrs{.strides = {Pick(1, 3), Pick(1, 3)},
                .paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 2), Pick(0, 2)}};
    if (Pick(0, 3) == 0) attrs.padding_algorithm = Coin() ? "SAME" : "VALID";
    if (Pick(0, 3) == 0) attrs.dilations = {Pick(1, 2), Pick(1, 2)};
    attrs.data_format = "NHWC";
    return attrs;
  }

  const KernelChecker ours_{RegisterConvKernels};
  const KernelChecker onednn_{RegisterOneDnnKernels};
  const CheckOptions constant_{.constant = {false, true, true}};
};

TEST_F(ConvTest, PointwiseConvolutionOfEachWidth) {
  for (int64_t outs = 1; outs < 150; outs += 1 + outs / 8) {
    const int64_t ins = Pick(1, 40);
    CheckFused(ours_, FusedConv2dAttrs{.data_format = "NHWC"},
               {Values({Pick(1, 2), Pick(1, 15), Pick(1, 15), ins}),
                Weights({outs, ins, 1, 1}, ins), MaybeBias(outs)},
               constant_);
  }
}

TEST_F(ConvTest, DirectConvolution) {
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

TEST_F(ConvTest, ConvolutionInSeveralBandsAndSlices) {
  const FusedConv2dAttrs attrs{
      .paddings = {1, 1}, .data_format = "NHWC", .epilogue = ParseChain("add $0 $1; relu $2")};
  ours_(attrs,
        {Values({2, 23, 41, 190}), Weights({5, 190, 3, 3}, 1710), Values({5}),
         Values({2, 23, 41, 5})},
        constant_);
  ours_(attrs,
        {Values({1, 2, 3, 100}), Weights({200, 100, 3, 3}, 900), Values({200}),
         Values({1, 2, 3, 200})},
        constant_);
}

TEST_F(ConvTest, ConvolutionsLargeEnoughForWorkStealing) {
  const Tensor image = Values({2, 61, 67, 48});
  for (const int64_t size : {1, 2}) {
    ours_(FusedConv2dAttrs{.data_format = "NHWC", .epilogue = ParseChain("add $0 $1; relu $2")},
          {image, Weights({24, 48, size, size}, 48 * size * size), Values({24}),
           Values({2, 62 - size, 68 - size, 24})},
          constant_);
  }
  ours_(FusedConv2dTransposeAttrs{.strides = {2, 2}, .data_format = "NHWC"},
        {image, Weights({48, 9, 2, 2}, 48), I64({}), Values({9}), {}},
        {.constant = {false, true, true, true}});
}

TEST_F(ConvTest, DepthwiseConvolution) {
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

TEST_F(ConvTest, DepthwiseConvolutionWithAWideFilter) {
  for (int64_t size = 6; size <= 14; ++size) {
    const int64_t channels = Pick(14, 40);
    CheckFused(ours_,
               FusedConv2dAttrs{.paddings = {1, 1, Pick(0, size / 2), size / 2},
                                .groups = static_cast<int>(channels),
                                .data_format = "NHWC"},
               {Values({1, 4, Pick(size, 40), channels}), Weights({channels, 1, 3, size}, 3 * size),
                MaybeBias(channels)},
               constant_);
  }
}

TEST_F(ConvTest, ConvolutionOfNarrowGroups) {
  for (int i = 0; i < 120; ++i) {
    auto attrs = RandomWindow<FusedConv2dAttrs>();
    attrs.groups = static_cast<int>(Pick(2, 11));
    const int64_t ins = Coin() ? int64_t{1} << Pick(1, 3) : Pick(1, 9);
    const int64_t outs = Coin() ? ins : Pick(1, 9);
    const Shape filter = {attrs.groups * outs, ins, Pick(1, 3), Coin() ? 3 : Pick(1, 4)};
    CheckFused(ours_, attrs,
               {Values({Pick(1, 2), Pick(5, 7), Pick(7, 38), attrs.groups * ins}),
                Weights(filter, Product(filter) / filter[0]), MaybeBias(filter[0])},
               constant_);
  }
}

TEST_F(ConvTest, NanStaysInItsNarrowGroup) {
  const Tensor image = Values({1, 4, 20, 18});
  for (int64_t i = 3; i < image.numel(); i += 18)
    image.data<float>()[i] = std::numeric_limits<float>::quiet_NaN();
  CheckOptions narrow = constant_;
  narrow.implementation = "narrow groups";
  ours_(FusedConv2dAttrs{.paddings = {1, 1}, .groups = 9, .data_format = "NHWC"},
        {image, Weights({18, 2, 3, 3}, 18), Values({18})}, narrow);
}

TEST_F(ConvTest, TransposedConvolutionThatTiles) {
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

TEST_F(ConvTest, TransposedConvolutionToFewChannels) {
  CheckOptions narrow = constant_;
  narrow.constant = {false, true, true, true};
  narrow.implementation = "narrow tiled deconv";
  for (const Shape& window : {Shape{1, 2, 2}, {4, 2, 2}, {1, 3, 4}, {3, 1, 3}, {1, 4, 4}}) {
    const int64_t ins = Pick(1, 30);
    CheckFused(
        ours_, FusedConv2dTransposeAttrs{.strides = {window[1], window[2]}, .data_format = "NHWC"},
        {Values({Pick(1, 2), Pick(1, 30), Pick(1, 300), ins}),
         Weights({ins, window[0], window[1], window[2]}, ins), I64({}), MaybeBias(window[0])},
        narrow);
  }
}

TEST_F(ConvTest, ConvolutionAtItsLimits) {
  const FusedConv2dAttrs relu{
      .strides = {2, 2}, .data_format = "NHWC", .epilogue = ParseChain("relu $0")};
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

TEST_F(ConvTest, ConvolutionWithAFilterAsLargeAsTheImage) {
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

TEST_F(ConvTest, OneDnnConvolution) {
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

TEST_F(ConvTest, OneDnnDepthwiseConvolutionWithAWideDilation) {
  for (const char* format : {"NCHW", "NHWC"}) {
    CheckFused(
        onednn_,
        FusedConv2dAttrs{
            .paddings = {12, 12}, .dilations = {12, 12}, .groups = 16, .data_format = format},
        {Values({2, 16, 16, 16}), Weights({16, 1, 3, 3}, 9), Values({16})},
        {.constant = {false, Coin()}, .each_target = false});
  }
}

TEST_F(ConvTest, OneDnnTransposedConvolution) {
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

TEST_F(ConvTest, DilatedAndGroupedConvolution) {
  CheckOptions direct = constant_;
  direct.implementation = "direct";
  for (int i = 0; i < 60; ++i) {
    FusedConv2dAttrs attrs{.strides = {Pick(1, 2), Pick(1, 2)},
                           .paddings = {Pick(0, 9), Pick(0, 9), Pick(0, 9), Pick(0, 9)},
                           .dilations = {Pick(1, 5), Pick(1, 5)},
                           .groups = static_cast<int>(Pick(1, 3)),
                           .data_format = "NHWC"};
    if (i % 4 == 0) attrs.paddings = {0, 0};
    const Shape filter = {attrs.groups * Pick(9, 20), Pick(2, 6), Pick(1, 3), Pick(1, 3)};
    CheckFused(ours_, attrs,
               {Values({Pick(1, 2), Pick(11, 14), Pick(11, 19), filter[1] * attrs.groups}),
                Filter(filter), MaybeBias(filter[0])},
               attrs.groups == 1 ? constant_ : direct);
  }
  ours_(FusedConv2dAttrs{.paddings = {40, 40}, .dilations = {40, 40}, .data_format = "NHWC"},
        {Values({1, 45, 50, 100}), Filter({9, 100, 3, 3}), Values({9})}, direct);
}

TEST_F(ConvTest, Unfold) {
  const KernelChecker check(RegisterUnfoldKernels);
  for (int i = 0; i < 40; ++i) {
    const int64_t most = i % 10 == 0 ? 70 : 14;
    check(UnfoldAttrs{.kernel_sizes = {Pick(1, 4), Pick(1, 4)},
                      .strides = {Pick(1, 3), Pick(1, 2)},
                      .paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 2), Pick(0, 2)},
                      .dilations = {Pick(1, 2), Pick(1, 2)}},
          {Values({Pick(1, 2), Pick(1, 5), Pick(7, most), Pick(7, most)})}, {.tolerance = 0});
  }
}

TEST_F(ConvTest, OnePackingServesEveryShapeAndThread) {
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
