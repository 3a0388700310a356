// Matmul, ours and oneDNN's, against the reference kernel.

#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/kernels/cpu/gemm/register.h"
#include "proa/phi/kernels/cpu/gemm/sliced_matmul.h"
#include "proa/phi/kernels/cpu/onednn/kernels.h"
#include "proa/phi/kernels/cpu/random_fixture.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/geometry/interval.h"
#include "proa/phi/ops/linalg_ops.h"

namespace proa::phi::cpu {
namespace {

// The sliced matmul, for every size.
class Sliced final : public Kernel {
 public:
  static void Register(KernelRegistry& registry) {
    const auto prepare = [](const PrepareArgs& args) -> absl::StatusOr<std::unique_ptr<Kernel>> {
      return std::make_unique<Sliced>(Ok(MatmulOp::Of(args)));
    };
    MatmulOp::Register(registry, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                  .prepare = prepare});
  }

  explicit Sliced(MatmulOp op) : op_(std::move(op)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    return BindSlicedMatmul(op_, args);
  }

 private:
  MatmulOp op_;
};

class MatmulTest : public RandomTest {
 protected:
  // Any ranks, with batches that broadcast both ways.
  std::vector<TestOperand> RandomFactors(const FusedMatmulAttrs& attrs, int64_t x_rank,
                                         int64_t y_rank, Interval depths = {0, 71}) {
    const int64_t m = Pick(1, 40);
    const int64_t n = y_rank == 1 ? 1 : Pick(1, 150);
    const int64_t k = Pick(depths.begin, depths.end - 1);
    const auto shape = [&](int64_t rank, int64_t rows, int64_t columns, bool transposed) {
      if (rank == 1) return Shape{k};
      Shape dims = transposed ? Shape{columns, rows} : Shape{rows, columns};
      for (int64_t size = 2; std::ssize(dims) < rank; ++size)
        dims.insert(dims.begin(), Coin() ? size : 1);
      return dims;
    };
    return {Values(shape(x_rank, m, k, attrs.transpose_x)),
            Weights(shape(y_rank, k, n, attrs.transpose_y), k), MaybeBias(n)};
  }

  const KernelChecker ours_{RegisterMatmulKernels};
  const KernelChecker onednn_{RegisterOneDnnKernels};
  const CheckOptions constant_{.constant = {false, true, true}};
};

TEST_F(MatmulTest, MatmulWithWeights) {
  for (int i = 0; i < 40; ++i) {
    const FusedMatmulAttrs attrs{.transpose_x = Coin(), .transpose_y = Coin()};
    CheckFused(ours_, attrs, RandomFactors(attrs, Pick(1, 4), 2), constant_);
  }
  ours_(MatmulAttrs{}, {Values({1, 1600}), Weights({1600, 333}, 1600)}, constant_);
  ours_(MatmulAttrs{}, {Values({700, 9}), Weights({9, 70}, 9)}, constant_);
}

TEST_F(MatmulTest, MatmulOfBatches) {
  for (int i = 0; i < 40; ++i) {
    const FusedMatmulAttrs attrs{.transpose_x = Coin(), .transpose_y = Coin()};
    CheckFused(ours_, attrs, RandomFactors(attrs, Pick(1, 4), Pick(3, 4)), {});
  }
}

TEST_F(MatmulTest, MatmulInSlices) {
  const KernelChecker sliced(Sliced::Register);
  for (int i = 0; i < 24; ++i) {
    const FusedMatmulAttrs attrs{.transpose_x = Coin(), .transpose_y = Coin()};
    CheckFused(sliced, attrs, RandomFactors(attrs, Pick(1, 4), Pick(1, 3), {1, 2000}), {});
  }
}

TEST_F(MatmulTest, MatmulOfVeryLongRows) {
  constexpr int64_t kDepth = 600001;
  // Whole numbers, whose sums are exact in any order.
  const auto counts = [&](const Shape& shape) {
    Tensor tensor = Values(shape);
    for (float& value : tensor.values<float>()) value = std::round(value);
    return tensor;
  };
  const MatmulAttrs gram{.transpose_y = true};
  onednn_(gram, {counts({2, kDepth}), counts({3, kDepth})}, {.each_target = false});
  ours_(gram, {counts({1, 2, kDepth}), counts({1, 4, kDepth})},
        {.each_target = false, .implementation = "sliced"});
}

TEST_F(MatmulTest, OneDnnMatmul) {
  for (int i = 0; i < 100; ++i) {
    const FusedMatmulAttrs attrs{.transpose_x = Coin(), .transpose_y = Coin()};
    const int64_t x_rank = Pick(1, 4);
    CheckFused(onednn_, attrs, RandomFactors(attrs, x_rank, Pick(1, 4)), {.each_target = false});
  }
}

}  // namespace
}  // namespace proa::phi::cpu
