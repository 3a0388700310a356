#include "gtest/gtest.h"
#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/core/op_registry.h"
#include "proa/phi/kernels/cpu/kernels.h"
#include "proa/phi/kernels/cpu/training.h"
#include "proa/phi/kernels/cuda/kernels.h"
#include "proa/phi/ops/register.h"
#include "proa/phi/testing/taped_emitter.h"

namespace proa::phi {
namespace {

bool Overlap(const KernelKey& a, const KernelKey& b) {
  return a.backend == b.backend &&
         (a.layout == b.layout || a.layout == Layout::kAny || b.layout == Layout::kAny) &&
         (a.dtype == b.dtype || a.dtype == DType::kUndefined || b.dtype == DType::kUndefined);
}

TEST(Priorities, LeaveNothingToTheOrderOfRegistrationAndLetAHostOverride) {
  OpRegistry ops;
  RegisterOps(ops);
  KernelRegistry registry = AllReferenceKernels();
  cpu::RegisterKernels(registry);
  cpu::RegisterTrainingKernels(registry);
  cuda::RegisterKernels(registry);
  for (const OpDef* op : ops.ops()) {
    const absl::Span<const KernelDef> kernels = registry.KernelsOf(*op);
    for (size_t i = 0; i < kernels.size(); ++i) {
      EXPECT_LE(kernels[i].priority, Priority::kDefault) << op->name;
      for (const KernelDef& other : kernels.first(i)) {
        EXPECT_FALSE(kernels[i].priority == other.priority && Overlap(kernels[i].key, other.key))
            << op->name << " has two kernels of one priority: " << kernels[i].name << " and "
            << other.name;
      }
    }
  }
}

}  // namespace
}  // namespace proa::phi
