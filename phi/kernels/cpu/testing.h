// Checks tuned CPU kernels against the reference ones.

#ifndef PROA_PHI_KERNELS_CPU_TESTING_H_
#define PROA_PHI_KERNELS_CPU_TESTING_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op.h"
#include "proa/phi/testing/run_op.h"

namespace proa::phi::cpu {

// Calls `body` with Highway held to each instruction set that it is compiled for and the host has.
void ForEachTarget(absl::FunctionRef<void()> body);

struct CheckOptions {
  double tolerance = 1e-5;     // As in TensorNear.
  std::vector<bool> constant;  // Which inputs the kernel is told are constants.
  bool optional_outputs = true;
  bool each_target = true;     // False for a kernel that has no Highway code.
  std::string implementation;  // If given, what the bound kernel must call itself.
};

// A test of some kernels:
//
//   const KernelChecker check(RegisterSoftmaxKernels);
//   check(SoftmaxAttrs{}, {Random({3, 17}, 1)});
class KernelChecker {
 public:
  explicit KernelChecker(void (*register_kernels)(KernelRegistry&));

  // Fails the test unless a Backend::kCpu kernel takes this use and agrees with the reference, on
  // one thread and on three, on each instruction set. The three tasks must give the very same
  // answer when one thread runs them all.
  void operator()(const Op& op, const std::vector<TestOperand>& inputs,
                  const CheckOptions& options = {}) const;

  // The name of the kernel that takes this use: "reference" if no tuned one does.
  std::string Chosen(const Op& op, const std::vector<TestOperand>& inputs,
                     const CheckOptions& options = {}) const;

  // The reference kernels and those under test.
  const KernelRegistry& kernels() const { return kernels_; }

 private:
  KernelRegistry kernels_;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_TESTING_H_
