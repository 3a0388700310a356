#include "proa/phi/kernels/cpu/emulation/arithmetic.h"

#include <immintrin.h>

#include <bit>
#include <cstddef>

namespace proa::phi::cpu::emulation {
namespace {

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kExponent = 0x7f800000;
constexpr uint32_t kQuiet = 0x00400000;

[[gnu::target("avx2")]] __m256i Load(const Vector& vector, size_t lane) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&vector[lane]));
}

[[gnu::target("avx2")]] void Store(Vector& vector, size_t lane, __m256i value) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(&vector[lane]), value);
}

[[gnu::target("avx2")]] __m256 Widen(__m256i pairs, Half half) {
  if (half == Half::kHigh) pairs = _mm256_srli_epi32(pairs, 16);
  return _mm256_castsi256_ps(_mm256_slli_epi32(pairs, 16));
}

// The compiler may commute a product's operands, so the choice among NaNs is not left to the FMA.
[[gnu::target("avx2")]] __m256 NanOr(__m256 operand, __m256 otherwise) {
  const __m256 quieted = _mm256_or_ps(operand, _mm256_castsi256_ps(_mm256_set1_epi32(kQuiet)));
  return _mm256_blendv_ps(otherwise, quieted, _mm256_cmp_ps(operand, operand, _CMP_UNORD_Q));
}

uint16_t Narrow(uint32_t bits) {
  if ((bits & kExponent) == 0) return (bits & kSign) >> 16;
  if ((bits & ~kSign) > kExponent) return (bits | kQuiet) >> 16;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

}  // namespace

[[gnu::target("avx2")]] void AddByteProducts(Vector& sums, const Vector& a, const Vector& b) {
  for (size_t lane = 0; lane < sums.size(); lane += 8) {
    // In 16 bits, since vpmaddubsw would saturate.
    const __m256i u = Load(a, lane);
    const __m256i s = Load(b, lane);
    const __m256i even = _mm256_madd_epi16(_mm256_and_si256(u, _mm256_set1_epi16(0xff)),
                                           _mm256_srai_epi16(_mm256_slli_epi16(s, 8), 8));
    const __m256i odd = _mm256_madd_epi16(_mm256_srli_epi16(u, 8), _mm256_srai_epi16(s, 8));
    Store(sums, lane, _mm256_add_epi32(Load(sums, lane), _mm256_add_epi32(even, odd)));
  }
}

[[gnu::target("avx2,fma")]] void AddBfloat16Products(Vector& sums, const Vector& a, const Vector& b,
                                                     Half half) {
  for (size_t lane = 0; lane < sums.size(); lane += 8) {
    const __m256 x = Widen(Load(a, lane), half);
    const __m256 y = Widen(Load(b, lane), half);
    const __m256 sum = _mm256_fmadd_ps(x, y, _mm256_castsi256_ps(Load(sums, lane)));
    Store(sums, lane, _mm256_castps_si256(NanOr(x, NanOr(y, sum))));
  }
}

void AddFloats(Vector& sums, const Vector& addends) {
  for (size_t lane = 0; lane < sums.size(); ++lane) {
    const float sum = std::bit_cast<float>(sums[lane]) + std::bit_cast<float>(addends[lane]);
    sums[lane] = std::bit_cast<uint32_t>(sum);
  }
}

Vector ToBfloat16(const Vector& low, const Vector& high) {
  std::array<uint16_t, 32> result{};
  for (size_t lane = 0; lane < low.size(); ++lane) {
    result[lane] = Narrow(low[lane]);
    result[low.size() + lane] = Narrow(high[lane]);
  }
  return std::bit_cast<Vector>(result);
}

}  // namespace proa::phi::cpu::emulation
