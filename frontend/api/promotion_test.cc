#include "proa/frontend/api/promotion.h"

#include <cstdint>

#include "gtest/gtest.h"
#include "proa/frontend/api/testing.h"

namespace proa::api {
namespace {

using ::proa::phi::DType;
using ::proa::testing::Values;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Tensor Vector(DType dtype) { return Tensor::Full({2}, 3, dtype); }
Tensor Scalar(DType dtype) { return Tensor::Full({}, 2, dtype); }

TEST(PromoteTypes, GivesAThirdTypeWhereNeitherHoldsTheOther) {
  EXPECT_EQ(PromoteTypes(DType::kUint8, DType::kInt8), DType::kInt16);
  EXPECT_EQ(PromoteTypes(DType::kBFloat16, DType::kFloat16), DType::kFloat32);
  EXPECT_EQ(PromoteTypes(DType::kComplex64, DType::kFloat64), DType::kComplex128);
  EXPECT_EQ(PromoteTypes(DType::kInt64, DType::kFloat32), DType::kFloat32);
}

TEST(Promotion, ANumberCountsOnlyIfItsKindIsHigher) {
  EXPECT_EQ((Vector(DType::kInt32) + 1).dtype(), DType::kInt32);
  EXPECT_EQ((Vector(DType::kFloat64) * 0.5).dtype(), DType::kFloat64);
  EXPECT_EQ((Vector(DType::kBool) + 1).dtype(), DType::kInt64);
  const Tensor halves = 0.5 * Vector(DType::kInt64);
  EXPECT_EQ(halves.dtype(), DType::kFloat32);
  EXPECT_THAT(Values(halves), ElementsAre(1.5, 1.5));
}

TEST(Promotion, ATensorWithNoDimsCountsOnlyIfItIsOfAnotherKind) {
  EXPECT_EQ((Vector(DType::kFloat32) + Scalar(DType::kFloat64)).dtype(), DType::kFloat32);
  EXPECT_EQ((Scalar(DType::kInt64) + Vector(DType::kInt32)).dtype(), DType::kInt32);
  EXPECT_EQ((Vector(DType::kInt32) + Scalar(DType::kFloat64)).dtype(), DType::kFloat64);
}

TEST(Promotion, TensorsWithDimsMixOnlyAsFloats) {
  EXPECT_EQ((Vector(DType::kFloat32) + Vector(DType::kFloat64)).dtype(), DType::kFloat64);
  EXPECT_THAT([] { return Vector(DType::kInt32) * Vector(DType::kFloat32); },
              ThrowsMessage<PromotionError>(HasSubstr("multiply: type promotion is only among")));
}

TEST(Operators, IntegersDivideToFloats) {
  const Tensor quotient = Vector(DType::kInt64) / 2;
  EXPECT_EQ(quotient.dtype(), DType::kFloat32);
  EXPECT_THAT(Values(quotient), ElementsAre(1.5, 1.5));
}

TEST(Operators, DivisionByANumberIsExact) {
  EXPECT_THAT(Values(Tensor::Full({1}, 21) / 7), ElementsAre(3));
}

TEST(Operators, ANumberDoesNotWrapAroundInAComparison) {
  EXPECT_THAT(Values(Tensor::Of<uint8_t>({44, 200}, {2}) < 300), ElementsAre(1, 1));
}

TEST(Operators, TheGradientOfAPromotedTensorHasItsOwnDtype) {
  const Tensor x = testing::Trainable(Vector(DType::kFloat32));
  testing::Total(x * Vector(DType::kFloat64)).Backward();
  EXPECT_EQ(x.grad().dtype(), DType::kFloat32);
  EXPECT_THAT(Values(x.grad()), ElementsAre(3, 3));
}

}  // namespace
}  // namespace proa::api
