#ifndef PROA_PHI_KERNELS_CUDA_TESTING_H_
#define PROA_PHI_KERNELS_CUDA_TESTING_H_

#include <memory>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/core/accelerator.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/testing/run_op.h"

namespace proa::phi::cuda {

// The parameter is "emulator" or "gpu". Without a GPU, the tests for one are skipped.
class KernelTest : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override;

  // Runs the op's Backend::kCuda kernel. In a model its inputs are constants, and it is replayed.
  absl::StatusOr<TensorLists> OnGpu(const Op& op, const std::vector<TestOperand>& inputs,
                                    const TensorLists& like, bool as_in_a_model = false) const;
  // Expects it to agree with the reference kernel, both in a model and not.
  void Check(const Op& op, const std::vector<TestOperand>& inputs, double tolerance = 1e-5) const;
  TensorLists Reference(const Op& op, const std::vector<TestOperand>& inputs) const;

 private:
  KernelRegistry kernels_;
  std::shared_ptr<Stream> stream_;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_TESTING_H_
