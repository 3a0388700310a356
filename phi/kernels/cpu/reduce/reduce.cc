#include <memory>
#include <optional>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/reduce/axis_run.h"
#include "proa/phi/kernels/cpu/reduce/axis_sum.h"
#include "proa/phi/kernels/cpu/reduce/register.h"
#include "proa/phi/ops/reduce_ops.h"

namespace proa::phi::cpu {
namespace {

using Prepared = absl::StatusOr<std::unique_ptr<Kernel>>;

constexpr KernelKey kKey = {.backend = Backend::kCpu, .dtype = DType::kFloat32};

class SumKernel final : public Kernel {
 public:
  SumKernel(AxisRun axes, bool mean) : axes_(axes), mean_(mean) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    return std::make_shared<AxisSum>(axes_.ExtentsOf(args.inputs[0].shape), mean_,
                                     args.team.size());
  }

 private:
  AxisRun axes_;
  bool mean_;
};

bool AcceptsSum(const PrepareArgs& args) {
  return args.outputs[0].meta.dtype == DType::kFloat32 && AxisRun::Of(args).has_value();
}

Prepared PrepareSum(const PrepareArgs& args) {
  const std::optional<AxisRun> axes = AxisRun::Of(args);
  if (!axes) return Unsupported("the axes must be constants that stand side by side");
  return std::make_unique<SumKernel>(*axes, args.op.is<MeanAttrs>());
}

}  // namespace

void RegisterReduceKernels(KernelRegistry& registry) {
  for (const OpDef* op : {&SumAttrs::kDef, &MeanAttrs::kDef}) {
    registry.Add(*op, {.key = kKey, .accepts = AcceptsSum, .prepare = PrepareSum});
  }
}

}  // namespace proa::phi::cpu
