#include "proa/phi/kernels/cpu/winograd/winograd.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/manipulation_ops.h"

namespace proa::phi::cpu {
namespace {

constexpr double kTolerance = 2e-5;

struct Axis {
  int64_t size;
  int64_t stride = 1;
  int64_t dilation = 1;
};

struct Case {
  TileForm form;
  Axis height;
  Axis width;
};

// Each form in two dimensions and in one, and each way to cut a filter.
constexpr auto kCases = std::to_array<Case>({
    {kF43, {3}, {3}},
    {kF52, {2}, {2}},
    {kF45, {5}, {5}},
    {kF45, {4}, {2}},
    {kF45, {7}, {7}},
    {kF45, {9}, {9}},
    {kF45, {3}, {11}},
    {kF43, {1}, {3}},
    {kF52, {2}, {1}},
    {kF45, {7}, {1}},
    {kF45, {1, 2}, {9}},
    {kF52, {3, 2}, {3, 2}},
    {kF43, {5, 2}, {5, 2}},
    {kF43, {3}, {2, 3}},
    {kF45, {11, 2}, {5}},
    {kF43, {3, 1, 2}, {3, 1, 3}},
    {kF45, {5, 1, 3}, {5, 1, 2}},
    {kF45, {7, 1, 2}, {9}},
});

class WinogradTest : public RandomTest {
 protected:
  struct Problem {
    FusedConv2dAttrs attrs;
    TileForm form;
    Tensor image;
    Tensor filter;
    Tensor bias;
  };

  struct Outcome {
    Tensor out;
    std::vector<bool> spoiled;
  };

  Problem Draw(const Case& each, int64_t ins, int64_t outs, int64_t most = 20) {
    const auto [form, height, width] = each;
    const auto side = [&](Axis axis) { return (axis.size - 1) * axis.dilation + Pick(1, most); };
    const auto pad = [&](Axis axis) { return Pick(0, axis.size / 2 * axis.dilation); };
    return {{.strides = {height.stride, width.stride},
             .paddings = {pad(height), pad(height), pad(width), pad(width)},
             .dilations = {height.dilation, width.dilation},
             .data_format = "NHWC"},
            form,
            Values({Pick(1, 2), side(height), side(width), ins}),
            Filter({outs, ins, height.size, width.size}),
            Values({outs})};
  }

  Tensor Wanted(const Problem& problem) const {
    return Ok(Evaluate(check_.kernels(), problem.attrs,
                       {{problem.image}, {problem.filter}, {problem.bias}}))[0][0];
  }

  // By Winograd's algorithm alone, even where the direct sums would be chosen.
  Outcome Run(const Problem& problem, bool stored, int threads) const {
    const ConvGeometry g =
        Ok(ConvSpec::Of(problem.attrs)).Geometry(problem.image.shape(), problem.filter.shape());
    Tiling tiling = Tiling::Of(g, problem.form).value();  // NOLINT(*-optional-access)
    tiling.reads_stored_filter = stored;
    const Tensor moved =
        Ok(Evaluate(check_.kernels(), TransposeAttrs{{0, 2, 3, 1}}, {{problem.filter}}))[0][0];
    const Gemm gemm(moved.numel() / g.out_channels, g.out_channels);
    Team team(threads);
    const WinogradFilter filter = Ok(
        WinogradFilter::Of(tiling, problem.filter.values<float>(), problem.bias.data<float>(), gemm,
                           Ok(gemm.Packed(moved.data<float>(), true, nullptr, team)), team));
    const Winograd winograd(filter, tiling, /*input_is_whole=*/true, threads);
    const Tensor scratch =
        Ok(Tensor::Allocate(DType::kFloat32, {static_cast<int64_t>(winograd.scratch_bytes() / 4)}));
    std::ranges::fill(scratch.values<float>(), std::numeric_limits<float>::quiet_NaN());
    const Tensor out = Ok(Tensor::Allocate(DType::kFloat32, g.OutputShape()));
    const Tensor flags = Ok(Tensor::Allocate(DType::kBool, {g.batch * g.height.output}));
    const TensorView view = problem.image.view();
    winograd.Run(ConvInput({&view, 1}, {}, nullptr), {out.data<float>()}, flags.values<bool>(),
                 scratch.data<float>(), team);
    return {out, std::vector<bool>(flags.values<bool>().begin(), flags.values<bool>().end())};
  }

  void CheckEachWay(const Problem& problem) const {
    const Tensor wanted = Wanted(problem);
    ForEachTarget([&] {
      for (const bool stored : {false, true}) {
        SCOPED_TRACE(stored ? "stored" : "not stored");
        const Outcome alone = Run(problem, stored, 1);
        EXPECT_THAT(alone.out, TensorNear(wanted, kTolerance));
        EXPECT_THAT(alone.spoiled, testing::Each(false));
        EXPECT_THAT(Run(problem, stored, 3).out, TensorEq(alone.out));
      }
    });
  }

  const KernelChecker check_{RegisterConvKernels};
  const CheckOptions winograd_{
      .tolerance = kTolerance, .constant = {false, true, true}, .implementation = "winograd"};
};

TEST_F(WinogradTest, EachFilterWithPartialTilesAndVectors) {
  for (size_t i = 0; i < 3 * kCases.size(); ++i) {
    SCOPED_TRACE(i);
    CheckEachWay(Draw(kCases[i % kCases.size()], Pick(1, 24), Pick(1, 70)));
  }
}

TEST_F(WinogradTest, InManyBlocksAndSlices) {
  for (const size_t i : {0, 5, 11, 17}) {
    SCOPED_TRACE(i);
    Problem problem = Draw(kCases[i], 8, 8);
    problem.image = Values({2, 75, 130, 8});
    CheckEachWay(problem);
  }
  CheckEachWay(Draw(kCases[0], 150, 140, 12));
  Problem wide = Draw(kCases[0], 64, 64);
  wide.image = Values({2, 40, 38, 64});
  CheckEachWay(wide);
}

TEST_F(WinogradTest, IsChosenWithAnEpilogue) {
  for (const size_t i : {0, 2, 5, 12, 15}) {
    SCOPED_TRACE(i);
    Problem problem = Draw(kCases[i], 64, 64);
    const int64_t side = 16 * kCases[i].height.stride + kCases[i].height.size;
    problem.image = Values({1, side + 8, side + 9, 64});
    const Shape result = ShapeOf(Wanted(problem));
    problem.attrs.epilogue = ParseChain("add $0 $1; relu $2");
    check_(problem.attrs, {problem.image, problem.filter, problem.bias, Values(result)}, winograd_);
  }
}

TEST_F(WinogradTest, SpreadsNoInfinityOrNan) {
  for (const int64_t size : {3, 7}) {
    const FusedConv2dAttrs attrs{.paddings = {size / 2, size / 2}, .data_format = "NHWC"};
    for (const float odd :
         {std::numeric_limits<float>::infinity(), std::numeric_limits<float>::quiet_NaN()}) {
      const Tensor image = Values({1, 24, 24, 48});
      image.values<float>()[Pick(0, image.numel() - 1)] = odd;
      check_(attrs, {image, Filter({48, 48, size, size}), {}, {}}, winograd_);
    }
  }
}

// Each output is in a flagged line, or right, or has the fill among its own terms, which may
// cancel.
TEST_F(WinogradTest, KeepsAFillValueInItsWindows) {
  for (size_t i = 0; i < 12 * kCases.size(); ++i) {
    SCOPED_TRACE(i);
    const Problem problem = Draw(kCases[i % kCases.size()], Pick(2, 9), 3);
    const absl::Span<float> image = problem.image.values<float>();
    if (i % 5 == 0) std::ranges::fill(image, 0.0F);
    const Tensor clean = Wanted(problem);
    // A pixel, a line or a region, of one channel or all.
    std::array<Interval, 4> filled;
    for (int axis = 0; axis < 4; ++axis) {
      const int64_t first = Pick(0, problem.image.dim(axis) - 1);
      filled[axis] = {first, Coin() ? first + 1 : problem.image.dim(axis)};
    }
    const float fill = std::array{1e20F, 65535.0F, -9999.0F}[Pick(0, 2)];
    for (int64_t at = 0; at < std::ssize(image); ++at) {
      bool is_inside = true;
      for (int64_t axis = 3, rest = at; axis >= 0; rest /= problem.image.dim(axis--)) {
        const int64_t place = rest % problem.image.dim(axis);
        is_inside &= place >= filled[axis].begin && place < filled[axis].end;
      }
      if (is_inside) image[at] = fill;
    }
    const Tensor wanted = Wanted(problem);
    const Outcome outcome = Run(problem, Coin(), 2);
    for (int64_t at = 0; at < wanted.numel(); ++at) {
      if (outcome.spoiled[at / wanted.dim(2) / wanted.dim(3)] ||
          wanted.data<float>()[at] != clean.data<float>()[at]) {
        outcome.out.data<float>()[at] = wanted.data<float>()[at];
      }
    }
    EXPECT_THAT(outcome.out, TensorNear(wanted, kTolerance));
  }
}

TEST_F(WinogradTest, TakesSparseAndUnevenActivations) {
  for (const int64_t size : {3, 9}) {
    const Problem problem{{.paddings = {size / 2, size / 2}, .data_format = "NHWC"},
                          size == 3 ? kF43 : kF45,
                          Values({1, 22, 21, 24}),
                          Filter({8, 24, size, size}),
                          Values({8})};
    // Zeros from a ReLU, a blank half, and a channel of another unit.
    const absl::Span<float> image = problem.image.values<float>();
    for (size_t i = 0; i < image.size(); ++i) {
      image[i] =
          i >= image.size() / 2 ? 0 : std::max(image[i], 0.0F) * (i % 24 == 0 ? 20.0F : 3.0F);
    }
    EXPECT_EQ(std::ranges::count(Run(problem, true, 1).spoiled, true), 0);
    image[0] = 65535;
    EXPECT_EQ(std::ranges::count(Run(problem, true, 1).spoiled, true), size == 3 ? 4 : 8);
  }
}

}  // namespace
}  // namespace proa::phi::cpu
