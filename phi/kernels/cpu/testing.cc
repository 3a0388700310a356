#include "proa/phi/kernels/cpu/testing.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "proa/phi/core/evaluate.h"
#include "proa/phi/core/status.h"
#include "proa/phi/core/thread_pool.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/ops/support/evaluator.h"
#include "proa/phi/testing/tensors.h"

namespace proa::phi::cpu {
namespace {

std::string Describe(const Op& op, const TensorLists& inputs) {
  std::string text(op.name());
  for (const std::vector<Tensor>& list : inputs) {
    for (const Tensor& tensor : list) {
      absl::StrAppend(&text, " ", ShortName(tensor.dtype()), ToString(tensor.shape()));
    }
  }
  return text;
}

void ExpectNear(const absl::StatusOr<TensorLists>& got, const TensorLists& wanted,
                double tolerance) {
  ASSERT_TRUE(got.ok()) << got.status();
  for (size_t i = 0; i < wanted.size(); ++i) {
    for (size_t j = 0; j < wanted[i].size(); ++j) {
      if (!wanted[i][j].defined()) continue;
      EXPECT_THAT((*got)[i][j], TensorNear(wanted[i][j], tolerance)) << "output " << i << "." << j;
    }
  }
}

// Checks which of its implementations a kernel binds.
class Expecting final : public Kernel {
 public:
  Expecting(std::unique_ptr<Kernel> kernel, std::string implementation)
      : kernel_(std::move(kernel)), implementation_(std::move(implementation)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    absl::StatusOr<std::shared_ptr<const BoundKernel>> bound = kernel_->Bind(args);
    if (bound.ok() && !implementation_.empty()) {
      EXPECT_EQ((*bound)->implementation(), implementation_);
    }
    return bound;
  }
  bool Absorbed(int input) const override { return kernel_->Absorbed(input); }

 private:
  std::unique_ptr<Kernel> kernel_;
  std::string implementation_;
};

KernelRegistry Watched(const KernelRegistry& kernels, const OpDef& def,
                       const std::string& implementation, std::string& chosen) {
  KernelRegistry watched;
  for (const KernelDef& kernel : kernels.KernelsOf(def)) {
    KernelDef copy = kernel;
    copy.prepare = [&](const PrepareArgs& args) -> absl::StatusOr<std::unique_ptr<Kernel>> {
      chosen = kernel.name;
      PROA_ASSIGN_OR_RETURN(std::unique_ptr<Kernel> prepared, kernel.prepare(args));
      return std::make_unique<Expecting>(std::move(prepared), implementation);
    };
    watched.Add(def, std::move(copy));
  }
  return watched;
}

}  // namespace

void ForEachTarget(absl::FunctionRef<void()> body) {
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
}

KernelChecker::KernelChecker(void (*register_kernels)(KernelRegistry&)) {
  reference::RegisterKernels(kernels_);
  register_kernels(kernels_);
}

void KernelChecker::operator()(const Op& op, const std::vector<TestOperand>& inputs,
                               const CheckOptions& options) const {
  const TensorLists lists = ToLists(inputs);
  SCOPED_TRACE(Describe(op, lists));
  const absl::StatusOr<TensorLists> wanted =
      EvaluateOrDecompose(kernels_, op, lists, {.optional_outputs = options.optional_outputs});
  ASSERT_TRUE(wanted.ok()) << "in the reference: " << wanted.status();
  std::string chosen;
  const KernelRegistry watched = Watched(kernels_, op.def(), options.implementation, chosen);
  const auto compare = [&] {
    const auto run = [&](int threads) {
      return Evaluate(watched, op, lists,
                      {{Backend::kCpu}, threads, options.constant, options.optional_outputs});
    };
    ExpectNear(run(1), *wanted, options.tolerance);
    SCOPED_TRACE("3 threads");
    const absl::StatusOr<TensorLists> shared = run(3);
    ExpectNear(shared, *wanted, options.tolerance);
    if (!shared.ok()) return;
    SCOPED_TRACE("with every core taken");
    std::deque<Team> rivals;
    for (int i = 0; i < std::max(DefaultThreadCount(), 3); ++i)
      rivals.emplace_back(2).Run(2, [](int) {});
    ExpectNear(run(3), *shared, 0);
  };
  if (options.each_target) return ForEachTarget(compare);
  compare();
}

std::string KernelChecker::Chosen(const Op& op, const std::vector<TestOperand>& inputs,
                                  const CheckOptions& options) const {
  std::string chosen;
  const KernelRegistry watched = Watched(kernels_, op.def(), options.implementation, chosen);
  Ok(Evaluate(
      watched, op, ToLists(inputs),
      {{Backend::kCpu, Backend::kReference}, 1, options.constant, options.optional_outputs}));
  return chosen;
}

}  // namespace proa::phi::cpu
