// Walks over tensors that are broadcast, sliced or permuted. Strides count elements.

#ifndef PROA_PHI_KERNELS_REFERENCE_SUPPORT_STRIDED_LOOP_H_
#define PROA_PHI_KERNELS_REFERENCE_SUPPORT_STRIDED_LOOP_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "proa/phi/core/dim.h"

namespace proa::phi::reference {

// Those of a row-major tensor.
Shape DenseStrides(absl::Span<const int64_t> shape);
// Those that read a row-major tensor as if it were broadcast to a shape of `rank`.
Shape BroadcastStrides(absl::Span<const int64_t> shape, size_t rank);

// Visits each position of a shape in row-major order, with its offsets in two tensors, a and b.
class StridedLoop {
 public:
  // Consecutive positions, over which both offsets move evenly.
  struct Row {
    int64_t a(int64_t i) const { return a_start + (i * a_stride); }
    int64_t b(int64_t i) const { return b_start + (i * b_stride); }

    int64_t first = 0;  // The row-major index of its first position.
    int64_t length = 1;
    int64_t a_start = 0;
    int64_t a_stride = 0;
    int64_t b_start = 0;
    int64_t b_stride = 0;
  };

  StridedLoop(absl::Span<const int64_t> shape, absl::Span<const int64_t> a_strides,
              absl::Span<const int64_t> b_strides);

  void ForEachRow(absl::FunctionRef<void(const Row&)> visit) const;

 private:
  struct Axis {
    int64_t size;
    int64_t a_stride;
    int64_t b_stride;
  };
  void Walk(size_t depth, Row& row, absl::FunctionRef<void(const Row&)> visit) const;

  absl::InlinedVector<Axis, 5> axes_;  // Never empty.
};

// Copies a block of `shape` between two tensors that do not overlap.
void CopyStrided(absl::Span<const int64_t> shape, size_t element_bytes, const void* from,
                 absl::Span<const int64_t> from_strides, void* to,
                 absl::Span<const int64_t> to_strides);

}  // namespace proa::phi::reference

#endif  // PROA_PHI_KERNELS_REFERENCE_SUPPORT_STRIDED_LOOP_H_
