// Narrow weights and zero points, gathered into words (simd/dot-inl.h) for packing.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_WORDS_H_
#define PROA_PHI_KERNELS_CPU_GEMM_WORDS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi::cpu {

// The most products of bytes whose sum surely fits an int32.
inline constexpr int64_t kMaxIntegerDepth = 65536;

// A float32 tensor, whose bits are those of `weights` with neighbours along `axis` in one word. The
// last word is padded with zeros. Weights of float32 are given back as they are.
absl::StatusOr<Tensor> InWords(const Tensor& weights, int axis);

// Whether words of int8 suit a BytePairDot.
bool HasSmallPairs(const Tensor& words);

// One pixel of uint8, `copies` times. Each is padded to whole words.
std::vector<float> WordsOfZeroPoints(absl::Span<const int64_t> zero_points, int64_t copies = 1);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_WORDS_H_
