// Runs an op's shape rule and reference kernel in a test.

#ifndef PROA_PHI_TESTING_RUN_OP_H_
#define PROA_PHI_TESTING_RUN_OP_H_

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor.h"

namespace proa::phi {

// A tensor, a braced list of them, or {} for an absent input.
struct TestOperand {
  TestOperand() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  TestOperand(const Tensor& tensor) : tensors{tensor} {}
  TestOperand(std::initializer_list<Tensor> tensors) : tensors(tensors) {}
  TestOperand(std::vector<Tensor> tensors) : tensors(std::move(tensors)) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<Tensor> tensors;
};

TensorLists ToLists(const std::vector<TestOperand>& operands);

// A test of one family: `const OpRunner run(RegisterActivationKernels);`. A composite op runs
// as its parts, which may be of any family.
class OpRunner {
 public:
  explicit OpRunner(void (*register_kernels)(KernelRegistry&));

  // On success it also checks the shape rule: given less to go on (symbols for dims, no rank, no
  // elements), it must still accept the inputs, and say nothing that the real outputs contradict.
  absl::StatusOr<TensorLists> All(const Op& op, const std::vector<TestOperand>& inputs) const;
  // The first output. An error fails the test.
  Tensor operator()(const Op& op, const std::vector<TestOperand>& inputs) const;
  std::string Error(const Op& op, const std::vector<TestOperand>& inputs) const;

 private:
  KernelRegistry kernels_;
  KernelRegistry with_parts_;  // Those and every reference kernel.
};

// Runs a shape rule on types as text, and returns the outputs' in the same form, or the error.
// Inputs are parted by spaces, and a list's members by "+". "_" is an absent input, a letter is a
// symbol, "?" is unknown, and braces give elements:
//
//   InferText(ReshapeAttrs{}, "f32[n,4,5] i64[2]{0,-1}") == "f32[n,20]"
//   InferText(SplitWithNumAttrs{.num = 2}, "f32[*] i32[]{0}") == "f32[*]+f32[*]"
std::string InferText(const Op& op, std::string_view inputs);

}  // namespace proa::phi

#endif  // PROA_PHI_TESTING_RUN_OP_H_
