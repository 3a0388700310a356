#include "proa/phi/kernels/reference/kernels.h"

#include <limits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/ops/factorization_ops.h"
#include "proa/phi/testing/gradient_check.h"
#include "proa/phi/testing/run_op.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::reference {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Inverse, InvertsEachMatrixOrNamesASingularOne) {
  const OpRunner run(RegisterFactorizationKernels);
  EXPECT_THAT(run(InverseAttrs{}, {F32({1, 2, 3, 4, 0, 2, 4, 0}, Shape{2, 2, 2})}),
              TensorNear(F32({-2, 1, 1.5, -0.5, 0, 0.25, 0.5, 0}, Shape{2, 2, 2})));
  EXPECT_THAT(run.Error(InverseAttrs{}, {F32({1, 0}, Shape{2, 1, 1})}),
              HasSubstr("matrix 1 is singular"));
  EXPECT_THAT(InferText(InverseAttrs{}, "f32[2,3]"), HasSubstr("square"));
  EXPECT_EQ(InferText(InverseAttrs{}, "f32[b,n,3]"), "f32[b,3,3]");
}

TEST(Inverse, HasGradients) {
  CheckGradient(InverseAttrs{}, {F32({3, 1, -1, 2, 1, 2, 3, 4}, Shape{2, 2, 2})}, {.orders = 2});
}

TEST(Svd, GivesTheSingularValuesInFallingOrder) {
  const OpRunner run(RegisterFactorizationKernels);
  const auto values = [&](const Tensor& x) { return Ok(run.All(SvdAttrs{}, {x}))[SvdAttrs::kS]; };
  EXPECT_THAT(values(F32({0, -2, 0, 3, 0, 4}, Shape{2, 3})), ElementsAre(TensorNear(F32({5, 2}))));
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(values(F32({kNan, 1, 3, 4}, Shape{2, 1, 2})),
              ElementsAre(TensorNear(F32({kNan, 5}, Shape{2, 1}))));
}

TEST(Svd, HasGradientsForAllThreeFactors) {
  for (const Shape& shape : {Shape{3, 3}, Shape{2, 4, 2}, Shape{2, 2, 4}}) {
    CheckGradient(SvdAttrs{}, {Random(shape, 1)}, {.orders = 2});
    CheckGradient(SvdAttrs{.full_matrices = true}, {Random(shape, 2)},
                  {.outputs = 1 << SvdAttrs::kS});
  }
  CheckGradient(SvdAttrs{.full_matrices = true}, {Random({3, 3}, 3)});
}

TEST(Lu, SwapsRowsAndTellsOfAZeroPivot) {
  const OpRunner run(RegisterFactorizationKernels);
  const TensorLists lu = Ok(run.All(LuAttrs{}, {F32({1, 2, 2, 4}, Shape{2, 2})}));
  EXPECT_THAT(lu[LuAttrs::kOut], ElementsAre(TensorEq(F32({2, 4, 0.5, 0}, Shape{2, 2}))));
  EXPECT_THAT(lu[LuAttrs::kPivots], ElementsAre(TensorEq(I32({2, 2}))));
  EXPECT_THAT(lu[LuAttrs::kInfos], ElementsAre(TensorEq(I32({2}, Shape{}))));
  EXPECT_THAT(run(LuAttrs{.pivot = false}, {F32({1, 2, 3, 4}, Shape{2, 2})}),
              TensorEq(F32({1, 2, 3, -2}, Shape{2, 2})));
}

TEST(Factorizations, HaveGradientsUnderUnknownDims) {
  for (const Shape& shape : {Shape{4, 2}, Shape{2, 2, 3}}) {
    CheckGradient(QrAttrs{}, {Random(shape, 1)});
    CheckGradient(LuAttrs{}, {Random(shape, 2)}, {.outputs = 1 << LuAttrs::kOut});
  }
  const Tensor square = Random({2, 3, 3}, 3);
  CheckGradient(DetAttrs{}, {square});
  CheckGradient(MatrixExpAttrs{}, {square});
  CheckGradient(SolveMatricesAttrs{}, {square, Random({3, 2}, 4)});
}

TEST(Factorizations, DecomposeForExport) {
  const Tensor square = F64({2, -9, 1, 3, 0.1, 0, 0.2, -0.3}, Shape{2, 2, 2});
  CheckDecomposition(MatrixExpAttrs{}, {square});
  CheckDecomposition(CofactorsAttrs{}, {square});
  CheckDecomposition(SolveMatricesAttrs{}, {square, F64({1, 2}, Shape{2, 1})});
}

TEST(Solve, TakesAnUnknownBatchForOneOfVectors) {
  EXPECT_EQ(InferText(SolveAttrs{}, "f32[a,3,3] f32[a,3]"), "f32[a,3]");
  EXPECT_EQ(InferText(SolveAttrs{}, "f32[a,3,3] f32[3,3]"), "f32[a,3,3]");
}

}  // namespace
}  // namespace proa::phi::reference
