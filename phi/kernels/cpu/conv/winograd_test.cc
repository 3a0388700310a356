#include "proa/phi/kernels/cpu/conv/winograd.h"

#include <algorithm>
#include <array>
#include <limits>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

class WinogradTest : public RandomTest {
 protected:
  const KernelChecker check_{RegisterConvKernels};
  const CheckOptions winograd_{
      .tolerance = 2e-5, .constant = {false, true, true}, .implementation = "winograd"};
};

TEST_F(WinogradTest, WithPartialTilesAndVectors) {
  for (int i = 0; i < 12; ++i) {
    const int64_t ins = Pick(16, 40);
    const int64_t outs = Pick(8, 70);
    const Shape image = {Pick(1, 2), Pick(13, 22), Pick(13, 22), ins};
    const FusedConv2dAttrs attrs{.paddings = {Pick(0, 2), Pick(0, 2), Pick(0, 2), Pick(0, 2)},
                                 .data_format = "NHWC",
                                 .epilogue = ParseChain("add $0 $1; relu $2")};
    const Shape result = {image[0], image[1] + attrs.paddings[0] + attrs.paddings[1] - 2,
                          image[2] + attrs.paddings[2] + attrs.paddings[3] - 2, outs};
    check_(attrs, {Values(image), Filter({outs, ins, 3, 3}), MaybeBias(outs), Values(result)},
           winograd_);
  }
}

TEST_F(WinogradTest, InManyBlocksAndWithALargeFilter) {
  const FusedConv2dAttrs attrs{.paddings = {1, 1}, .data_format = "NHWC"};
  check_(attrs, {Values({1, 70, 66, 16}), Filter({8, 16, 3, 3}), {}, {}}, winograd_);
  check_(attrs, {Values({1, 14, 14, 72}), Filter({64, 72, 3, 3}), {}, {}}, winograd_);
  check_(attrs, {Values({2, 40, 38, 64}), Filter({64, 64, 3, 3}), {}, {}}, winograd_);
}

TEST_F(WinogradTest, SpreadsNoInfinityOrNan) {
  const FusedConv2dAttrs attrs{.paddings = {1, 1}, .data_format = "NHWC"};
  for (const float odd :
       {std::numeric_limits<float>::infinity(), std::numeric_limits<float>::quiet_NaN()}) {
    const Tensor image = Values({1, 12, 12, 16});
    image.values<float>()[Pick(0, image.numel() - 1)] = odd;
    check_(attrs, {image, Filter({8, 16, 3, 3}), {}, {}}, winograd_);
  }
}

// The outputs whose window holds the fill are left out, since their own terms may cancel.
TEST_F(WinogradTest, KeepsAFillValueInItsWindows) {
  const FusedConv2dAttrs attrs{
      .paddings = {1, 1}, .data_format = "NHWC", .epilogue = ParseChain("multiply $0 $1")};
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

TEST_F(WinogradTest, TakesSparseAndUnevenActivations) {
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
    winograd.Run(ConvInput({&view, 1}, {}, nullptr), {out.data<float>()}, absl::MakeSpan(spoiled),
                 scratch.data<float>(), team);
    return std::ranges::count(spoiled, true);
  };
  EXPECT_EQ(spoiled_lines(), 0);
  image.values<float>()[0] = 65535;
  EXPECT_EQ(spoiled_lines(), 4);
}

}  // namespace
}  // namespace proa::phi::cpu
