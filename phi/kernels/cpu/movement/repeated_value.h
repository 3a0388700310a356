#ifndef PROA_PHI_KERNELS_CPU_MOVEMENT_REPEATED_VALUE_H_
#define PROA_PHI_KERNELS_CPU_MOVEMENT_REPEATED_VALUE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "proa/phi/core/dtype.h"
#include "proa/phi/core/kernel.h"

namespace proa::phi::cpu {

// One element of any dtype, repeated so that it can be written a cache line at a time.
class RepeatedValue {
 public:
  RepeatedValue(const Scalar& value, DType dtype) {
    VisitDType(dtype, [&]<typename T>() {
      const T element = value.as<T>();
      for (size_t at = 0; at < line_.size(); at += sizeof(T))
        std::memcpy(&line_[at], &element, sizeof(T));
    });
  }

  // `bytes` are those of whole elements.
  void Fill(std::byte* to, int64_t bytes) const {
    for (; bytes >= std::ssize(line_); bytes -= std::ssize(line_), to += line_.size())
      std::memcpy(to, line_.data(), line_.size());
    std::memcpy(to, line_.data(), bytes);
  }

 private:
  std::array<std::byte, 64> line_{};  // A multiple of every dtype's size.
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_MOVEMENT_REPEATED_VALUE_H_
