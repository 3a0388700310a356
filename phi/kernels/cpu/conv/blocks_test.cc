#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/attention/register.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/conv/winograd.h"
#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/support/evaluator.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

void RegisterOurs(KernelRegistry& registry) {
  RegisterAttentionKernels(registry);
  RegisterConvKernels(registry);
  RegisterLayerNormKernels(registry);
  RegisterSeparableKernels(registry);
  RegisterUpsampledKernels(registry);
}

class BlocksTest : public ::testing::Test {
 protected:
  int64_t Pick(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(bits_);
  }
  bool Coin() { return Pick(0, 1) == 1; }
  Tensor Values(const Shape& shape) { return Random(shape, bits_()); }
  // Scaled so that its sums stay near 1.
  Tensor Filter(const Shape& shape) {
    const double limit = 2 / std::sqrt(shape[1] * shape[2] * shape[3] + 1);
    return Random(shape, bits_(), -limit, limit);
  }
  TestOperand MaybeBias(int64_t channels) { return Coin() ? Values({channels}) : TestOperand(); }

  // With or without each pointwise stage, and with a residual.
  void CheckSeparable(const Shape& image, int64_t wide, int64_t size,
                      FusedSeparableConv2dAttrs attrs, const std::string& implementation) {
    for (const int stages : {1, 2, 3}) {
      const bool expand = (stages & 1) != 0;
      const bool project = (stages & 2) != 0;
      const int64_t outs = Pick(1, 20);
      attrs.expand_epilogue = expand ? "clip $0 0 0.5" : "";
      attrs.depthwise_epilogue = project ? "hardswish $0; affine $1 2 0.5" : "";
      attrs.epilogue = "";
      std::vector<TestOperand> inputs = {
          Values({image[0], image[1], image[2], expand ? image[3] : wide}),
          expand ? Filter({wide, image[3], 1, 1}) : TestOperand(),
          expand ? MaybeBias(wide) : TestOperand(),
          Filter({wide, 1, size, size}),
          MaybeBias(wide),
          project ? Filter({outs, wide, 1, 1}) : TestOperand(),
          project ? MaybeBias(outs) : TestOperand(),
          {}};
      const Tensor plain = Ok(EvaluateOrDecompose(check_.kernels(), attrs, ToLists(inputs)))[0][0];
      inputs.back() = Values({plain.shape().begin(), plain.shape().end()});
      attrs.epilogue = Coin() ? "add $0 $1; relu $2" : "sigmoid $0; multiply $2 $1";
      check_(attrs, inputs,
             {.constant = {false, true, true, true, true, true, true},
              .implementation = implementation});
    }
  }

  // From one to three pieces of an image whose sides are multiples of 4, with or without a gate.
  void CheckGathering(const Shape& image, int64_t size, FusedGatheringConv2dAttrs attrs,
                      const std::string& implementation) {
    std::vector<Tensor> pieces;
    for (int64_t left = image[3]; left > 0; left -= pieces.back().dim(3)) {
      const int64_t factor = attrs.factors.emplace_back(1 << Pick(0, 2));
      const int64_t channels = pieces.size() == 2 || Pick(0, 3) == 0 ? left : Pick(1, left);
      pieces.push_back(Values({image[0], image[1] / factor, image[2] / factor, channels}));
    }
    const int64_t outs = Pick(8, 70);
    attrs.epilogue = Coin() ? "add $0 $1; relu $2" : "sigmoid $0; multiply $2 $1";
    check_(attrs,
           {pieces, Filter({outs, image[3], size, size}), MaybeBias(outs), Values({outs}),
            Coin() ? Values({image[0], 1, 1, image[3]}) : TestOperand()},
           {.tolerance = implementation == "winograd" ? winograd_.tolerance : 1e-5,
            .constant = winograd_.constant,
            .implementation = implementation});
  }

  const KernelChecker check_{RegisterOurs};
  const CheckOptions winograd_{
      .tolerance = 2e-5, .constant = {false, true, true}, .implementation = "winograd"};

 private:
  std::mt19937 bits_{11};
};

TEST_F(BlocksTest, WinogradWithPartialTilesAndVectors) {
  for (int i = 0; i < 12; ++i) {
    const int64_t ins = Pick(16, 40);
    const int64_t outs = Pick(8, 70);
    const Shape image = {Pick(1, 2), Pick(13, 22), Pick(13, 22), ins};
    const FusedConv2dAttrs attrs{.paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 2), Pick(0, 2)},
                                 .data_format = "NHWC",
                                 .epilogue = "add $0 $1; relu $2"};
    const Shape result = {image[0], image[1] + attrs.paddings[0] + attrs.paddings[1] - 2,
                          image[2] + attrs.paddings[2] + attrs.paddings[3] - 2, outs};
    check_(attrs, {Values(image), Filter({outs, ins, 3, 3}), MaybeBias(outs), Values(result)},
           winograd_);
  }
}

TEST_F(BlocksTest, WinogradInManyBlocksAndWithALargeFilter) {
  const FusedConv2dAttrs attrs{.paddings = {1, 1}, .data_format = "NHWC"};
  check_(attrs, {Values({1, 70, 66, 16}), Filter({8, 16, 3, 3}), {}, {}}, winograd_);
  check_(attrs, {Values({1, 14, 14, 72}), Filter({64, 72, 3, 3}), {}, {}}, winograd_);
  check_(attrs, {Values({2, 40, 38, 64}), Filter({64, 64, 3, 3}), {}, {}}, winograd_);
}

TEST_F(BlocksTest, WinogradSpreadsNoInfinityOrNan) {
  const FusedConv2dAttrs attrs{.paddings = {1, 1}, .data_format = "NHWC"};
  for (const float odd :
       {std::numeric_limits<float>::infinity(), std::numeric_limits<float>::quiet_NaN()}) {
    const Tensor image = Values({1, 12, 12, 16});
    image.values<float>()[Pick(0, image.numel() - 1)] = odd;
    check_(attrs, {image, Filter({8, 16, 3, 3}), {}, {}}, winograd_);
  }
}

// The outputs whose window holds the fill are left out, since their own terms may cancel.
TEST_F(BlocksTest, WinogradKeepsAFillValueInItsWindows) {
  const FusedConv2dAttrs attrs{
      .paddings = {1, 1}, .data_format = "NHWC", .epilogue = "multiply $0 $1"};
  for (int i = 0; i < 40; ++i) {
    const int64_t height = Pick(12, 19);
    const int64_t width = Pick(12, 19);
    const int64_t ins = Pick(16, 21);
    const Tensor image = Values({2, height, width, ins});
    if (i % 5 == 0) std::ranges::fill(image.values<float>(), 0.0F);
    const float fill = std::array{1e20F, 65535.0F, -9999.0F}[i % 3];
    // A pixel, a line or a region, of one channel or all.
    const auto some = [&](int64_t size) {
      const int64_t first = Pick(0, size - 1);
      return Interval{first, Coin() ? first + 1 : size};
    };
    const Interval rows = some(height);
    const Interval columns = some(width);
    const Interval channels = some(ins);
    const Tensor kept = Values({2, height, width, 1});
    std::ranges::fill(kept.values<float>(), 1.0F);
    for (int64_t pixel = 0; pixel < height * width; ++pixel) {
      const auto within = [&](int64_t margin) {
        return pixel / width >= rows.begin - margin && pixel / width < rows.end + margin &&
               pixel % width >= columns.begin - margin && pixel % width < columns.end + margin;
      };
      const int64_t at = i % 2 * height * width + pixel;
      if (within(0))
        std::fill_n(&image.values<float>()[at * ins + channels.begin], channels.size(), fill);
      if (within(1)) kept.values<float>()[at] = 0;
    }
    check_(attrs, {image, Filter({8, ins, 3, 3}), {}, kept}, winograd_);
  }
}

TEST_F(BlocksTest, WinogradTakesSparseAndUnevenActivations) {
  const Shape shape = {1, 22, 21, 24};
  const Tensor filter = Filter({8, 24, 3, 3});
  const Tensor image = Values(shape);
  // Zeros from a ReLU, a blank half, and a channel of another unit.
  for (int64_t i = 0; i < image.numel(); ++i) {
    float& value = image.values<float>()[i];
    value = i > image.numel() / 2 ? 0 : std::max(value, 0.0F) * (i % 24 == 0 ? 20.0F : 3.0F);
  }
  Team team(1);
  const ConvGeometry geometry =
      Ok(ConvSpec::Of(Conv2dAttrs{.paddings = {1, 1}, .data_format = "NHWC"}))
          .Geometry(shape, filter.shape());
  const WinogradFilter packed = Ok(WinogradFilter::Of(filter, nullptr, team));
  const Winograd winograd(packed, geometry, /*input_is_whole=*/true, team.size());
  const Tensor scratch =
      Ok(Tensor::Allocate(DType::kFloat32, {static_cast<int64_t>(winograd.scratch_bytes())}));
  const Tensor out = Values(geometry.OutputShape());
  const TensorView view = image.view();
  const auto spoiled_lines = [&] {
    std::array<bool, 22> spoiled{};
    winograd.Run(Mosaic({&view, 1}, {}, nullptr), {out.data<float>()}, absl::MakeSpan(spoiled),
                 scratch.data<float>(), team);
    return std::ranges::count(spoiled, true);
  };
  EXPECT_EQ(spoiled_lines(), 0);
  image.values<float>()[0] = 65535;
  EXPECT_EQ(spoiled_lines(), 4);
}

TEST_F(BlocksTest, SeparableInStages) {
  for (int i = 0; i < 12; ++i) {
    FusedSeparableConv2dAttrs attrs{.strides = {Pick(1, 2), Pick(1, 3)},
                                    .paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 2), Pick(0, 2)},
                                    .dilations = {Pick(1, 2), 1}};
    if (i % 4 == 0) attrs.padding_algorithm = "SAME";
    CheckSeparable({Pick(1, 2), Pick(9, 14), Pick(5, 20), Pick(1, 20)}, Pick(1, 40), Pick(2, 5),
                   attrs, "stages");
  }
}

TEST_F(BlocksTest, SeparableInBands) {
  CheckSeparable({2, 47, 71, 3}, 67, 3, {.paddings = {1, 1}}, "bands");
  CheckSeparable({3, 67, 99, 2}, 80, 3, {.strides = {2, 2}, .paddings = {0, 1, 2, 0}}, "bands");
  CheckSeparable({5, 31, 120, 2}, 64, 2,
                 {.strides = {3, 1}, .paddings = {6, 7, 0, 0}, .dilations = {2, 1}}, "bands");
}

TEST_F(BlocksTest, SqueezedInStagesAndBands) {
  const auto check = [&](const Shape& image, int64_t wide, int64_t size, const char* kind) {
    FusedSqueezedConv2dAttrs attrs{.strides = {Pick(1, 2), 1}, .paddings = {size / 2, Pick(1, 2)}};
    attrs.epilogue = Coin() ? "hardswish $0; affine $1 2 0.5" : "";
    const bool expand = wide != image[3];
    if (expand) attrs.expand_epilogue = "relu $0";
    check_(
        attrs,
        {Values(image), expand ? Filter({wide, image[3], 1, 1}) : TestOperand(),
         expand ? MaybeBias(wide) : TestOperand(), Filter({wide, 1, size, size}), MaybeBias(wide)},
        {.constant = {false, true, true, true, true}, .implementation = kind});
  };
  for (int i = 0; i < 16; ++i) {
    const Shape image = {Pick(1, 3), Pick(1, 9), Pick(3, 30), Pick(1, 40)};
    check(image, i % 2 == 0 ? image[3] : Pick(1, 40), Pick(2, 5), "stages");
  }
  check({2, 3, 1100, 19}, 19, 3, "stages");
  check({2, 47, 71, 3}, 67, 3, "bands");
}

TEST_F(BlocksTest, GatheringPointwise) {
  for (int i = 0; i < 12; ++i)
    CheckGathering({Pick(1, 3), 4 * Pick(1, 5), 4 * Pick(1, 5), Pick(1, 70)}, 1, {}, "pointwise");
  CheckGathering({2, 60, 44, 50}, 1, {}, "pointwise");
}

TEST_F(BlocksTest, GatheringWindows) {
  for (int i = 0; i < 16; ++i) {
    FusedGatheringConv2dAttrs attrs{.strides = {Pick(1, 3), Pick(2, 3)}};
    if (i % 2 == 0) attrs.paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 6), Pick(0, 2)};
    if (i % 5 == 0) attrs.padding_algorithm = "SAME";
    CheckGathering({Pick(1, 3), 4 * Pick(1, 4), 4 * Pick(1, 4), Pick(1, 40)}, Pick(1, 4), attrs,
                   "windows");
  }
  CheckGathering({1, 40, 200, 60}, 2, {.strides = {2, 4}}, "windows");
}

TEST_F(BlocksTest, GatheringWinograd) {
  for (int i = 0; i < 8; ++i) {
    CheckGathering({Pick(1, 2), 4 * Pick(4, 5), 4 * Pick(4, 12), Pick(16, 40)}, 3,
                   {.paddings = {Pick(0, 7), Pick(0, 2), Pick(0, 2), Pick(0, 7)}}, "winograd");
  }
  CheckGathering({1, 12, 12, 400}, 3, {.paddings = {1, 1}}, "winograd");
}

TEST_F(BlocksTest, AddLayerNorm) {
  for (int i = 0; i < 12; ++i) {
    const Shape shape = {Pick(1, 90), Pick(1, 3), Pick(2, 70)};
    const int64_t length = shape[2] * (i % 3 == 0 ? shape[1] : 1);
    check_(FusedAddLayerNormAttrs{.begin_norm_axis = i % 3 == 0 ? 1 : -1},
           {Values(shape), Values(shape), MaybeBias(length), MaybeBias(length)},
           {.optional_outputs = i % 2 == 0});
  }
}

TEST_F(BlocksTest, UpsampledElementwise) {
  for (const int64_t factor : {2, 4}) {
    for (const int64_t size : {1, 3, 20}) {
      const int64_t channels = Pick(1, 40);
      check_(FusedUpsampledElementwiseAttrs{{1, factor, 1}, "add $0 $1; multiply $3 $2"},
             {{Values({2, size * factor, 3 * factor, channels}), Values({2, size, 3, channels}),
               Values({channels})}});
    }
  }
}

TEST_F(BlocksTest, UpsampledConcat) {
  check_(FusedUpsampledConcatAttrs{{8, 1, 2}},
         {{Values({2, 3, 5, 24}), Values({2, 24, 40, 1}), Values({2, 12, 20, 37})}});
}

TEST_F(BlocksTest, AttentionWithEachKindOfMask) {
  for (int i = 0; i < 20; ++i) {
    const int64_t heads = Pick(1, 3);
    const int64_t queries = Pick(1, 110);
    const int64_t keys = Pick(1, 90);
    const int64_t depth = Pick(1, 33);
    const auto maybe = [&](int64_t size) { return Pick(0, 2) == 0 ? 1 : size; };
    TestOperand mask;
    if (i % 3 > 0) mask = Values({maybe(2), maybe(heads), maybe(queries), maybe(keys)});
    check_(FusedAttentionAttrs{Coin() ? 1.0F : 0.3F},
           {Values({2, queries, heads, depth}), Values({maybe(2), keys, maybe(heads), depth}),
            Values({maybe(2), keys, maybe(heads), Pick(1, 70)}), mask});
  }
}

}  // namespace
}  // namespace proa::phi::cpu
