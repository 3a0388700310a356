#include <cstdint>
#include <random>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/norm/register.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/norm_ops.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

TEST(GroupNorm, RandomShapes) {
  const KernelChecker check(RegisterGroupNormKernels);
  std::mt19937 bits(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(bits() % most); };
  for (int round = 0; round < 120; ++round) {
    SCOPED_TRACE(round);
    const bool last = round % 2 == 0;
    const int groups = up_to(5);
    const int64_t channels = int64_t{groups} * up_to(9);
    Shape shape = {up_to(3)};
    for (int axes = up_to(4) - 1; axes > 0; --axes) shape.push_back(up_to(axes == 2 ? 19 : 7));
    shape.insert(last ? shape.end() : shape.begin() + 1, channels);
    const auto each_channel = [&] {
      return up_to(4) == 1 ? TestOperand() : TestOperand(Random({channels}, bits()));
    };
    check(GroupNormAttrs{.groups = groups, .data_format = last ? "NHWC" : "NCHW"},
          {Random(shape, bits()), each_channel(), each_channel()},
          {.optional_outputs = round % 3 > 0});
  }
}

TEST(GroupNorm, LargeImagesWhoseMeanDwarfsTheirSpread) {
  const KernelChecker check(RegisterGroupNormKernels);
  check(GroupNormAttrs{.groups = 3}, {Random({2, 18, 37, 41}, 1, 9999, 10001)});
  check(GroupNormAttrs{.groups = 3, .data_format = "NHWC"},
        {Random({2, 37, 41, 18}, 1, 9999, 10001)});
}

}  // namespace
}  // namespace proa::phi::cpu
