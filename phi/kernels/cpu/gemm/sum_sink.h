// Finishes the sums of a product that reads or writes a narrow type. Its microkernels leave them in
// the first-level cache, and one pass takes them through the whole epilogue to the output.

#ifndef PROA_PHI_KERNELS_CPU_GEMM_SUM_SINK_H_
#define PROA_PHI_KERNELS_CPU_GEMM_SUM_SINK_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/kernels/cpu/elementwise/chain_engine.h"
#include "proa/phi/kernels/cpu/gemm/finishing_pass.h"
#include "proa/phi/kernels/cpu/simd/convert.h"
#include "proa/phi/kernels/op_views/fusion.h"

namespace proa::phi::cpu {

class SumSink;

// Where some sums go. A view.
struct SumTarget {
  // The same from `offset` elements on.
  SumTarget Advanced(int64_t offset) const;
  // Takes `rows` dense rows of `count` sums, which are followed by SumSink::kSlack readable floats.
  // The rows of the result are `stride` apart: `count`, or else a multiple of the channels.
  void Take(const float* sums, int64_t rows, int64_t count, int64_t stride) const;

  const SumSink* sink = nullptr;
  absl::Span<const TensorView> operands;  // The chain's.
  int64_t element = 0;                    // In the whole result.
  std::byte* data = nullptr;              // Where that element is stored.
};

// The passes that a sink may need, which no shape changes.
struct PreparedSink {
  // Null if the op neither reads nor writes a narrow type. Its bias must be a constant.
  static std::unique_ptr<const PreparedSink> Of(const Fusion& fusion, const PrepareArgs& args,
                                                int64_t channels);

  FinishingPass to_result;             // It gives float32, and leaves the chain to others.
  std::optional<FinishingPass> whole;  // If the chain folds.
};

// For one set of shapes. Immutable; the PreparedSink must outlive it.
class SumSink {
 public:
  static constexpr int64_t kSlack = FinishingPass::kSlack;

  // `shapes` has the result's, with the channels last, and then each operand's; none is larger.
  // `dtypes` is for the same.
  SumSink(const PreparedSink& prepared, const Chain& chain, absl::Span<const Shape> shapes,
          absl::Span<const DType> dtypes);
  // Gives the op's result in float32, and leaves the chain to the caller.
  explicit SumSink(const PreparedSink& prepared) : pass_(&prepared.to_result) {}

  DType dtype() const { return dtype_; }
  size_t retained_bytes() const { return engine_ ? engine_->retained_bytes() : 0; }

 private:
  friend SumTarget;

  void Take(const SumTarget& at, const float* sums, int64_t rows, int64_t count,
            int64_t stride) const;
  void TakeUnfolded(const ChainEngine& engine, const SumTarget& at, const float* sums,
                    int64_t count) const;

  const FinishingPass* pass_;
  DType dtype_ = DType::kFloat32;
  std::optional<ChainEngine> engine_;  // For a chain that the pass leaves.
};

inline SumTarget SumTarget::Advanced(int64_t offset) const {
  if (sink == nullptr) return {};
  return {sink, operands, element + offset, data + offset * BytesOf(sink->dtype())};
}

inline void SumTarget::Take(const float* sums, int64_t rows, int64_t count, int64_t stride) const {
  sink->Take(*this, sums, rows, count, stride);
}

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_SUM_SINK_H_
