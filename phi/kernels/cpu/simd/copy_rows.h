// Copies of many short rows, for which a call of memcpy would cost more than the row.

#ifndef PROA_PHI_KERNELS_CPU_SIMD_COPY_ROWS_H_
#define PROA_PHI_KERNELS_CPU_SIMD_COPY_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace proa::phi::cpu {

// Calls body(copy) once, where copy(to, from) copies `bytes` bytes in the way that suits that size.
template <typename Body>
void WithCopyOf(int64_t bytes, Body body) {
  constexpr int64_t kPiece = 16;
  constexpr int64_t kLongestInline = 256;
  if (bytes == 1) return body([](std::byte* to, const std::byte* from) { *to = *from; });
  if (bytes == 4)
    return body([](std::byte* to, const std::byte* from) { std::memcpy(to, from, 4); });
  if (bytes == 8)
    return body([](std::byte* to, const std::byte* from) { std::memcpy(to, from, 8); });
  // Two copies of a fixed size, which may overlap.
  const auto from_both_ends = [&]<int64_t kSize>() {
    body([last = bytes - kSize](std::byte* to, const std::byte* from) {
      std::memcpy(to, from, kSize);
      std::memcpy(to + last, from + last, kSize);
    });
  };
  if (bytes == 2 || bytes == 3) return from_both_ends.template operator()<2>();
  if (bytes > 4 && bytes < 8) return from_both_ends.template operator()<4>();
  if (bytes > 8 && bytes < kPiece) return from_both_ends.template operator()<8>();
  if (bytes < kPiece || bytes > kLongestInline) {
    return body([=](std::byte* to, const std::byte* from) { std::memcpy(to, from, bytes); });
  }
  body([last = bytes - kPiece](std::byte* to, const std::byte* from) {
    for (int64_t i = 0; i < last; i += kPiece) std::memcpy(to + i, from + i, kPiece);
    std::memcpy(to + last, from + last, kPiece);
  });
}

// Copies `rows` rows of `bytes` each, between buffers that do not overlap. Strides are in bytes.
inline void CopyRows(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
                     int64_t rows, int64_t bytes) {
  WithCopyOf(bytes, [=](auto copy) {
    for (int64_t row = 0; row < rows; ++row) copy(to + row * to_stride, from + row * from_stride);
  });
}

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_SIMD_COPY_ROWS_H_
