// Runs of elements, between float32 and the types that a Chain reads.

#ifndef PROA_PHI_KERNELS_CPU_SIMD_CONVERT_H_
#define PROA_PHI_KERNELS_CPU_SIMD_CONVERT_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "proa/phi/core/dtype.h"

namespace proa::phi::cpu {

// SizeOf for float32, bfloat16, uint8 and int8, inline and signed.
constexpr int64_t BytesOf(DType dtype) {
  return dtype == DType::kFloat32 ? 4 : dtype == DType::kBFloat16 ? 2 : 1;
}
// How many of them a word holds; see dot-inl.h.
constexpr int64_t PerWord(DType dtype) { return 4 / BytesOf(dtype); }

// How the name of an implementation starts, if it multiplies this type.
constexpr std::string_view PrefixOf(DType dtype) {
  return dtype == DType::kFloat32 ? "" : dtype == DType::kBFloat16 ? "bfloat16 " : "int8 ";
}

// The two sides must not overlap.
void Widen(const void* from, DType dtype, int64_t count, float* to);
void Narrow(const float* from, int64_t count, DType dtype, void* to);

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_SIMD_CONVERT_H_
