#ifndef PROA_PHI_KERNELS_CPU_RANDOM_FIXTURE_H_
#define PROA_PHI_KERNELS_CPU_RANDOM_FIXTURE_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/kernels/cpu/testing.h"
#include "proa/phi/testing/chains.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {

// A fixture that draws seeded sizes and operands, for tests of kernels that take products.
class RandomTest : public ::testing::Test {
 protected:
  static Shape ShapeOf(const Tensor& tensor) {
    return {tensor.shape().begin(), tensor.shape().end()};
  }

  int64_t Pick(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(bits_);
  }
  bool Coin() { return Pick(0, 1) == 1; }
  Tensor Values(const Shape& shape) { return Random(shape, bits_()); }
  // Scaled so that sums of `depth` terms stay near 1.
  Tensor Weights(const Shape& shape, int64_t depth) {
    const double limit = 2 / std::sqrt(depth + 1);
    return Random(shape, bits_(), -limit, limit);
  }

  Tensor Filter(const Shape& shape) { return Weights(shape, shape[1] * shape[2] * shape[3]); }

  // Gives the fused op a random epilogue, and checks it. `inputs` ends with the bias.
  template <typename Attrs>
  void CheckFused(const KernelChecker& check, Attrs attrs, std::vector<TestOperand> inputs,
                  const CheckOptions& options) {
    constexpr auto kEpilogues = std::to_array<const char*>(
        {"", "relu $0", "clip $0 -0.5 0.25", "hardswish $0; affine $2 0.5 -1", "add $0 $1; relu $2",
         "add $1 $0; clip $2 0 1; hardswish $3; affine $4 2 1; gelu $5", "relu $0; add $2 $0",
         "relu $0; multiply $2 $2; add $3 $1", "affine $0 2 1; relu $2; prelu $3 $1", "add $0 $0",
         "relu $1"});
    Shape operand = ShapeOf(Ok(Evaluate(check.kernels(), attrs, ToLists(inputs)))[0][0]);
    const int64_t kind = Pick(0, 5);
    if (kind == 0 && !operand.empty()) operand = {operand.back()};
    if (kind == 1) operand.insert(operand.begin(), 2);
    attrs.epilogue = ParseChain(std::string("2: ") + kEpilogues[Pick(0, kEpilogues.size() - 1)]);
    inputs.emplace_back(Values(operand));
    SCOPED_TRACE(attrs.epilogue.ToString());
    check(attrs, inputs, options);
  }

  TestOperand MaybeBias(int64_t channels) { return Coin() ? Values({channels}) : TestOperand(); }

 private:
  std::mt19937 bits_{7};
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_RANDOM_FIXTURE_H_
