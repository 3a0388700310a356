// Gathers a strided view of a tensor into a dense one, for transposes and slices of any dtype.

#ifndef PROA_PHI_KERNELS_CPU_MOVEMENT_STRIDED_COPY_H_
#define PROA_PHI_KERNELS_CPU_MOVEMENT_STRIDED_COPY_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/core/kernel.h"

namespace proa::phi::cpu {

// The strides of a row-major tensor, in elements.
Shape DenseStrides(absl::Span<const int64_t> shape);

// Fills the first output with a view of the first input.
class StridedCopy final : public BoundKernel {
 public:
  // `strides` and `offset` place the view in the input, in elements.
  StridedCopy(DType dtype, absl::Span<const int64_t> shape, absl::Span<const int64_t> strides,
              int64_t offset = 0);

  absl::Status Run(const KernelArgs& args) const override;

 private:
  struct Axis {
    int64_t size = 1;
    int64_t from = 0;  // Strides, in bytes.
    int64_t to = 0;
  };

  // Where the matrix of that index starts, as an Axis's two strides.
  Axis Locate(int64_t matrix) const;
  void CopyInOrder(const std::byte* from, std::byte* to, Team& team) const;
  void CopyByTiles(const Axis& rows, const std::byte* from, std::byte* to, Team& team) const;

  int64_t element_;  // In bytes, as are the next two.
  int64_t offset_;
  int64_t cell_;  // Elements that stay together.
  Axis columns_;  // The output's innermost axis of cells.
  // The input's innermost axis of cells, if they are so small that the copy must go by tiles.
  std::optional<Axis> rows_;
  absl::InlinedVector<Axis, 4> batch_;  // The other axes, innermost first.
  int64_t matrices_ = 1;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_MOVEMENT_STRIDED_COPY_H_
