#include "proa/phi/kernels/reference/kernels.h"

#include <limits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/quantization_ops.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::HasSubstr;

class QuantizationTest : public ::testing::Test {
 protected:
  const OpRunner run{RegisterQuantizationKernels};
  const Tensor ties = F32({-200, -2.5, -0.75, 0.5, 1.5, 2.5, 200});
  const Tensor matrix = F32({1, -127, 254, 8}, Shape{2, 2});
  const Tensor unit = F32({127});
};

TEST_F(QuantizationTest, RoundsWithinARange) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  EXPECT_THAT(run(RoundToRangeAttrs{-3, 2}, {F32({-kInfinity, -2.5, 1.5, kInfinity})}),
              TensorEq(F32({-3, -2, 2, 2})));
}

TEST_F(QuantizationTest, TheRoundTypeDecidesTiesAndTheLeastLevel) {
  EXPECT_THAT(run(QuantizeLinearAttrs{.quant_axis = -1}, {ties, unit}),
              TensorNear(F32({-128, -2, -1, 0, 2, 2, 127}), 0));
  EXPECT_THAT(run(QuantizeLinearAttrs{.quant_axis = -1, .round_type = 1}, {ties, unit}),
              TensorEq(F32({-127, -3, -1, 1, 2, 3, 127})));
  EXPECT_THAT(run(QuantizeLinearAttrs{.quant_axis = -1, .bit_length = 4}, {ties, F32({7})}),
              TensorNear(F32({-8, -2, -1, 0, 2, 2, 7}), 0));
}

TEST_F(QuantizationTest, ScalesLieAlongAnAxis) {
  const Tensor scales = F32({127, 254});
  EXPECT_THAT(run(QuantizeLinearAttrs{.quant_axis = 0}, {matrix, scales}),
              TensorEq(F32({1, -127, 127, 4}, Shape{2, 2})));
  EXPECT_THAT(run(DequantizeLinearAttrs{.quant_axis = 1}, {matrix, scales}),
              TensorNear(F32({1, -254, 254, 16}, Shape{2, 2}), 1e-6));
  EXPECT_THAT(run(FakeChannelWiseDequantizeMaxAbsAttrs{.quant_bits = {8, 8}},
                  {matrix, {scales, F32({63.5})}}),
              TensorNear(F32({0.5, -127, 127, 8}, Shape{2, 2}), 1e-6));
  EXPECT_THAT(run.Error(DequantizeLinearAttrs{.quant_axis = 1}, {matrix, F32({1, 2, 3})}),
              HasSubstr("a scale for each of the 2 indices of axis 1"));
}

TEST_F(QuantizationTest, TheOlderFormsTakeTheGreatestMagnitudeAsTheScale) {
  const TensorLists whole = Ok(run.All(FakeQuantizeAbsMaxAttrs{}, {matrix}));
  EXPECT_THAT(whole[0][0], TensorEq(F32({1, -64, 127, 4}, Shape{2, 2})));
  EXPECT_THAT(whole[1][0], TensorEq(F32({254})));
  EXPECT_THAT(run(FakeChannelWiseQuantizeDequantizeAbsMaxAttrs{}, {matrix}),
              TensorNear(matrix, 1e-6));
  EXPECT_THAT(run(FakeQuantizeDequantizeAbsMaxAttrs{}, {F32({0, 0})}), TensorEq(F32({0, 0})));
}

TEST_F(QuantizationTest, AnObserverChangesNothing) {
  EXPECT_THAT(run(QuantizeLinearAttrs{.only_observer = true}, {ties, unit}), TensorEq(ties));
  EXPECT_THAT(run(MovingAverageAbsMaxScaleAttrs{.is_test = true}, {ties}), TensorEq(ties));
}

TEST_F(QuantizationTest, RefusesTrainingAndEightBitFloats) {
  EXPECT_THAT(run.Error(FakeQuantizeMovingAverageAbsMaxAttrs{}, {ties, unit}),
              HasSubstr("export the model in eval mode"));
  EXPECT_THAT(run.Error(QuantizeLinearAttrs{.quant_axis = -1, .qmax = 448}, {ties, unit}),
              HasSubstr("no 8-bit floats"));
}

}  // namespace
}  // namespace proa::phi::reference
