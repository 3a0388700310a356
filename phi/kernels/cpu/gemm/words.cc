#include "proa/phi/kernels/cpu/gemm/words.h"

#include <algorithm>
#include <cstdlib>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/convert.h"

namespace proa::phi::cpu {
namespace {

// From [outer, size, inner].
template <typename Bits>
void Interleave(const Bits* from, int64_t outer, int64_t size, int64_t inner, Bits* to) {
  constexpr int64_t kPerWord = 4 / sizeof(Bits);
  const int64_t padded = CeilDiv(size, kPerWord) * kPerWord;
  if (padded > size) std::fill_n(to, outer * padded * inner, 0);
  for (int64_t i = 0; i < outer; ++i, to += padded * inner) {
    if (inner == 1) {
      std::copy_n(from + i * size, size, to);
      continue;
    }
    for (int64_t k = 0; k < size; ++k) {
      const Bits* row = from + (i * size + k) * inner;
      Bits* lane = to + k / kPerWord * kPerWord * inner + k % kPerWord;
      for (int64_t j = 0; j < inner; ++j) lane[j * kPerWord] = row[j];
    }
  }
}

}  // namespace

absl::StatusOr<Tensor> InWords(const Tensor& weights, int axis) {
  if (weights.dtype() == DType::kFloat32) return weights;
  Shape shape(weights.shape().begin(), weights.shape().end());
  shape[axis] = CeilDiv(shape[axis], PerWord(weights.dtype()));
  PROA_ASSIGN_OR_RETURN(Tensor words, Tensor::Allocate(DType::kFloat32, shape));
  const auto interleave = [&]<typename Bits>(Bits) {
    Interleave(reinterpret_cast<const Bits*>(weights.raw()), Product(weights.shape().first(axis)),
               weights.dim(axis), Product(weights.shape().subspan(axis + 1)),
               reinterpret_cast<Bits*>(words.raw()));
  };
  weights.dtype() == DType::kInt8 ? interleave(uint8_t{}) : interleave(uint16_t{});
  return words;
}

bool HasSmallPairs(const Tensor& words) {
  const auto* bytes = reinterpret_cast<const int8_t*>(words.raw());
  const size_t count = words.bytes();
  for (size_t i = 0; i < count; i += 2) {
    if (std::abs(bytes[i] + bytes[i + 1]) > 128) return false;
  }
  return true;
}

std::vector<float> WordsOfZeroPoints(absl::Span<const int64_t> zero_points, int64_t copies) {
  const int64_t words = CeilDiv(std::ssize(zero_points), 4);
  std::vector<float> all(words * copies);
  for (int64_t copy = 0; copy < copies; ++copy) {
    std::ranges::transform(zero_points, reinterpret_cast<uint8_t*>(all.data() + copy * words),
                           [](int64_t point) { return static_cast<uint8_t>(point); });
  }
  return all;
}

}  // namespace proa::phi::cpu
