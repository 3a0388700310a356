#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/resize/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/resize_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

void RegisterResize(KernelRegistry& registry) {
  RegisterNearestKernels(registry);
  RegisterInterpolationKernels(registry);
  RegisterGridSampleKernels(registry);
}

class ResizeTest : public testing::Test {
 protected:
  // From 1 to `most`.
  int UpTo(int most) { return 1 + static_cast<int>(bits_() % most); }
  bool OneIn(int count) { return UpTo(count) == 1; }
  Tensor Values(const Shape& shape, double reach = 1) {
    return Random(shape, bits_(), -reach, reach);
  }

  const KernelChecker check{RegisterResize};
  std::mt19937 bits_{1};
};

TEST_F(ResizeTest, RandomNearestResizes) {
  const std::vector dtypes = {DType::kUint8, DType::kInt16, DType::kFloat32, DType::kFloat64,
                              DType::kComplex128};
  const CheckOptions exact = {.tolerance = 0, .each_target = false};
  for (int round = 0; round < 150; ++round) {
    SCOPED_TRACE(round);
    NearestInterpAttrs attrs = {.data_format = OneIn(2) ? "NHWC" : "NCHW",
                                .out_d = UpTo(5),
                                .out_h = UpTo(20),
                                .out_w = UpTo(20),
                                .align_corners = OneIn(3)};
    Shape shape = {UpTo(2), UpTo(9), UpTo(9), UpTo(70)};
    if (OneIn(3)) shape.insert(shape.begin() + 1, UpTo(3));
    if (OneIn(2)) {
      attrs.scale.assign(shape.size() - 2, 2);
      attrs.scale[0] = 0.5 + 0.5 * UpTo(4);
    }
    check(attrs, {Random(shape, bits_(), 0, 250, dtypes[round % dtypes.size()])}, exact);
  }
  check(NearestInterpAttrs{.data_format = "NHWC", .scale = {8, 8}}, {Iota({1, 7, 9, 24})}, exact);
}

TEST_F(ResizeTest, RandomBilinearAndBicubicResizes) {
  for (int round = 0; round < 150; ++round) {
    SCOPED_TRACE(round);
    const bool last = OneIn(2);
    BilinearInterpAttrs attrs = {.data_format = last ? "NHWC" : "NCHW",
                                 .out_h = UpTo(20),
                                 .out_w = UpTo(37),
                                 .align_corners = OneIn(3),
                                 .align_mode = UpTo(2) - 1};
    Shape shape = {UpTo(2), UpTo(11), UpTo(21)};
    shape.insert(last ? shape.end() : shape.begin() + 1, OneIn(2) ? UpTo(7) : UpTo(35));
    if (OneIn(3)) attrs.scale = {0.7 + 0.3 * UpTo(6), 0.9 + 0.35 * UpTo(4)};
    check(attrs, {Values(shape)});
    attrs.interp_method = "bicubic";
    check(Ok(Op(attrs).As(BicubicInterpAttrs::Def())), {Values(shape)});
  }
}

TEST_F(ResizeTest, BilinearSharesLargeImagesAmongThreads) {
  check(BilinearInterpAttrs{.scale = {4, 4}, .align_mode = 0}, {Values({1, 5, 19, 23})});
  for (const int64_t channels : {3, 19}) {
    check(BilinearInterpAttrs{.data_format = "NHWC", .out_h = 101, .out_w = 93},
          {Values({2, 17, 131, channels})});
  }
}

TEST_F(ResizeTest, BilinearTakesItsSizeFromTensors) {
  const Tensor x = Values({1, 2, 5, 7});
  const BilinearInterpAttrs attrs = {.scale = {0.5, 3}, .align_mode = 0};
  check(attrs, {x, I32({9, 4})});
  check(attrs, {x, {}, {I32({9}), I64({4})}});
}

TEST_F(ResizeTest, BilinearKeepsWhatIsNotFiniteToItsNeighbours) {
  const Tensor x = F32({1, 2, 3, 4, NAN, 6, 7, 8, 9, 10, 11, INFINITY}, Shape{1, 1, 2, 6});
  check(BilinearInterpAttrs{.out_h = 5, .out_w = 19, .align_mode = 0}, {x});
}

TEST_F(ResizeTest, RandomGridSamples) {
  const std::vector paddings = {"zeros", "border", "reflection"};
  for (int round = 0; round < 120; ++round) {
    SCOPED_TRACE(round);
    const GridSampleAttrs attrs = {.mode = OneIn(3) ? "nearest" : "bilinear",
                                   .padding_mode = paddings[round % paddings.size()],
                                   .align_corners = OneIn(2)};
    Shape shape = {UpTo(2), UpTo(5), UpTo(6), UpTo(9)};
    Shape grid = {shape[0], UpTo(9), UpTo(41), 2};
    if (OneIn(3)) {
      shape.push_back(UpTo(4));
      grid.back() = UpTo(2);
      grid.push_back(3);
    }
    check(attrs, {Values(shape), Values(grid, OneIn(2) ? 1.2 : 7)});
  }
  check(GridSampleAttrs{}, {Values({2, 9, 13, 11}), Values({2, 33, 37, 2}, 1.1)});
}

TEST_F(ResizeTest, GridSampleAtTiesEdgesAndWildCoordinates) {
  const std::vector<float> places = {-1,   -0.75, -0.5, -0.25,    0,         0.25, 0.5,
                                     0.75, 1,     3e9,  INFINITY, -INFINITY, NAN,  -1e30};
  std::vector<float> points;
  for (const float column : places) {
    for (const float row : places) points.insert(points.end(), {column, row});
  }
  const Tensor grid = F32(points, Shape{1, std::ssize(places), std::ssize(places), 2});
  const Tensor x = Iota({1, 2, 4, 5});
  // A point outside must not read the infinity at all.
  const Tensor poisoned = F32({INFINITY, 2, 3, 4, 5, 6}, Shape{1, 1, 2, 3});
  for (const char* mode : {"nearest", "bilinear"}) {
    for (const char* padding : {"zeros", "border", "reflection"}) {
      for (const bool align_corners : {false, true}) {
        check(GridSampleAttrs{mode, padding, align_corners}, {x, grid});
        check(GridSampleAttrs{mode, padding, align_corners}, {poisoned, grid});
      }
    }
  }
}

}  // namespace
}  // namespace proa::phi::cpu
