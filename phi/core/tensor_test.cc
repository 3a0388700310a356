// Tensors, and what they are made of: dims, element types and metas.

#include "proa/phi/core/tensor.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <optional>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/phi/core/dim.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/core/half.h"
#include "proa/phi/core/tensor_meta.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kMin = std::numeric_limits<int64_t>::min();
constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr Dim kN = Dim::Symbol(0);
constexpr Dim kM = Dim::Symbol(1);

template <typename Half>
float Widen(uint32_t bits) {
  Half half{};
  half.bits = static_cast<uint16_t>(bits);
  return static_cast<float>(half);
}

// Every finite value comes back, and what lies between it and the next goes to the nearer.
template <typename Half>
void ExpectRoundsToNearestEven(uint32_t infinity) {
  for (uint32_t bits = 0; bits + 1 < infinity; ++bits) {
    const float value = Widen<Half>(bits);
    const float middle = value + ((Widen<Half>(bits + 1) - value) / 2);
    ASSERT_EQ(Half(value).bits, bits);
    ASSERT_EQ(Half(-value).bits, bits | 0x8000);
    ASSERT_EQ(Half(std::nextafter(middle, 0.0F)).bits, bits);
    ASSERT_EQ(Half(middle).bits, bits + (bits & 1));
    ASSERT_EQ(Half(std::nextafter(middle, kInf)).bits, bits + 1);
  }
  EXPECT_EQ(Half(std::numeric_limits<float>::max()).bits, infinity);
  EXPECT_EQ(static_cast<float>(Half(-kInf)), -kInf);
  EXPECT_TRUE(std::isnan(static_cast<float>(Half(std::nanf("")))));
}

TEST(HalfTest, Float16) {
  EXPECT_EQ(Widen<Float16>(0x3c00), 1);
  EXPECT_EQ(Widen<Float16>(0x0001), 0x1p-24F);
  EXPECT_EQ(Widen<Float16>(0xfbff), -65504);
  EXPECT_EQ(Float16(65519).bits, 0x7bff);
  EXPECT_EQ(Float16(65520).bits, 0x7c00);
  ExpectRoundsToNearestEven<Float16>(0x7c00);
}

TEST(HalfTest, BFloat16) {
  EXPECT_EQ(Widen<BFloat16>(0xc040), -3);
  ExpectRoundsToNearestEven<BFloat16>(0x7f80);
}

TEST(DTypeTest, NamesAndSizesMatchTheTypes) {
  ForEachType(AllTypes{}, []<typename T>() {
    EXPECT_EQ(SizeOf(kDTypeOf<T>), sizeof(T));
    EXPECT_EQ(ParseDType(Name(kDTypeOf<T>)), kDTypeOf<T>);
    EXPECT_EQ(ParseDType(ShortName(kDTypeOf<T>)), kDTypeOf<T>);
  });
  EXPECT_EQ(Name(kDTypeOf<const BFloat16>), "bfloat16");
  EXPECT_EQ(ParseDType("float"), std::nullopt);
  EXPECT_FALSE(IsInteger(DType::kBool) || IsFloat(DType::kComplex64));
}

TEST(DTypeTest, ConvertIsDefinedForEveryValue) {
  EXPECT_EQ(Convert<int32_t>(-2.9), -2);
  EXPECT_EQ(Convert<int32_t>(std::nan("")), 0);
  EXPECT_EQ(Convert<uint8_t>(-1.0F), 255);
  EXPECT_EQ(Convert<int32_t>(0x1p32 + 5), 5);
  EXPECT_EQ(Convert<int32_t>(kInf), std::numeric_limits<int32_t>::max());
  EXPECT_EQ(Convert<int64_t>(0x1p63), kMax);
  EXPECT_EQ(Convert<int64_t>(-kInf), kMin);
  EXPECT_EQ(Convert<int8_t>(int64_t{200}), -56);
  EXPECT_EQ(Convert<int16_t>(Float16(-7.5)), -7);
  EXPECT_TRUE(Convert<bool>(0.25) && Convert<bool>(std::complex<float>(0, 1)));
  EXPECT_FALSE(Convert<bool>(Float16(-0.0F)));
  EXPECT_EQ(Convert<double>(std::complex<float>(2, 3)), 2);
  EXPECT_EQ(Convert<std::complex<double>>(std::complex<float>(2, 3)), std::complex<double>(2, 3));
  EXPECT_EQ(Scalar(kMax - 1).as<int64_t>(), kMax - 1);
}

TEST(TensorMetaTest, BoundsSizes) {
  EXPECT_EQ(Ok(CheckedBytes(DType::kFloat32, {2, 3})), 24);
  EXPECT_EQ(Ok(CheckedBytes(DType::kFloat32, {0, 3})), 0);
  EXPECT_EQ(Ok(CheckedBytes(DType::kBool, {kMaxTensorBytes})), kMaxTensorBytes);
  EXPECT_THAT(ErrorOf(CheckedBytes(DType::kInt16, {kMaxTensorBytes})), HasSubstr("past the limit"));
  EXPECT_THAT(ErrorOf(CheckedBytes(DType::kBool, {0, kMax, kMax})), HasSubstr("past the limit"));
  EXPECT_THAT(ErrorOf(CheckedBytes(DType::kBool, {-1})), HasSubstr("negative dim"));
  EXPECT_THAT(ErrorOf(CheckedBytes(DType::kBool, Shape(33, 1))), HasSubstr("rank 33"));
}

TEST(TensorMetaTest, CompatibleUnlessSurelyDifferent) {
  const TensorMeta meta(DType::kFloat32, {kN, 3});
  EXPECT_TRUE(Compatible(meta, {DType::kFloat32, {2, kM}}));
  EXPECT_TRUE(Compatible(meta, TensorMeta::Unranked(DType::kFloat32)));
  EXPECT_FALSE(Compatible(meta, {DType::kFloat32, {kN, 4}}));
  EXPECT_FALSE(Compatible(meta, {DType::kFloat32, {kN}}));
  EXPECT_FALSE(Compatible(meta, {DType::kInt32, {kN, 3}}));
  EXPECT_FALSE(SameShape(meta, {DType::kFloat32, {kM, 3}}));
}

TEST(TensorTest, HandlesShareStorageAndCopiesDoNot) {
  const Tensor x = F32({1, 2});
  const Tensor copy = Ok(Tensor::CopyOf(x.view()));
  EXPECT_EQ(copy, x);
  EXPECT_TRUE(x.unique());
  const Tensor column = x.Reshaped({2, 1});
  EXPECT_FALSE(x.unique());
  column.data<float>()[1] = 5;
  EXPECT_EQ(x, F32({1, 5}));
  EXPECT_NE(x, copy);
  EXPECT_NE(x, column);
}

TEST(TensorTest, InfoHasTheElementsOfSmallIntegerTensors) {
  EXPECT_EQ(I32({4, -1}).view().info().contents, Dims({4, -1}));
  EXPECT_FALSE(F32({4}).view().info().contents);
  EXPECT_FALSE(Iota({kMaxIntArray + 1}, DType::kInt32).view().info().contents);
}

}  // namespace
}  // namespace proa::phi
