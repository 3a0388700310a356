#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/reduce/axis_sum.h"
#include "proa/phi/kernels/cpu/reduce/register.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/ops/reduce_ops.h"

namespace proa::phi::cpu {
namespace {

// One sum for each run of axes that `to` lacks, innermost first.
std::vector<AxisSum::Extents> Sums(absl::Span<const int64_t> from, absl::Span<const int64_t> to) {
  std::vector<AxisSum::Extents> sums;
  int64_t inner = 1;
  for (size_t back = 1; back <= from.size(); ++back) {
    const int64_t size = from[from.size() - back];
    if (size == (back <= to.size() ? to[to.size() - back] : 1)) {
      inner *= size;
      continue;
    }
    if (sums.empty() || sums.back().inner != inner) sums.push_back({.inner = inner});
    sums.back().length *= size;
    sums.back().outer = Product(from.first(from.size() - back));
  }
  return sums;
}

class SumTo final : public BoundKernel {
 public:
  SumTo(const SumToAttrs& /*attrs*/, const BindArgs& args) {
    single_.Append(1);
    if (args.inputs[0].numel() == 0) return;
    for (const AxisSum::Extents& extents : Sums(args.inputs[0].shape, args.outputs[0].shape)) {
      const size_t offset = scratch_bytes_;
      const Stage& stage = stages_.emplace_back(Stage{{extents, false, args.team.size()}, offset});
      scratch_bytes_ += AlignUp(stage.sum.scratch_bytes());
      const int64_t results = extents.outer * extents.inner;
      if (results != args.outputs[0].numel()) scratch_bytes_ += AlignUp(results * sizeof(float));
    }
  }

  absl::Status Run(const KernelArgs& args) const override {
    TensorView from = args.inputs[0];
    const TensorView& out = args.outputs[0];
    if (from.numel() == 0) {
      std::fill_n(out.as<float>(), out.numel(), 0.0F);
    } else if (stages_.empty()) {
      std::memcpy(out.data, from.data, out.bytes());
    }
    for (const Stage& stage : stages_) {
      std::byte* scratch = args.scratch + stage.offset;
      // A sum knows its sizes, and takes only the data from its operands.
      TensorView to = out;
      if (&stage != &stages_.back()) to.data = scratch + AlignUp(stage.sum.scratch_bytes());
      PROA_RETURN_IF_ERROR(stage.sum.Run({{{single_, &from}, {single_, &to}, args.team}, scratch}));
      from = to;
    }
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return scratch_bytes_; }

 private:
  struct Stage {
    AxisSum sum;
    size_t offset;  // Of its scratch space, which its result follows unless it is the last.
  };

  Arity single_;
  std::vector<Stage> stages_;
  size_t scratch_bytes_ = 0;
};

}  // namespace

void RegisterSumToKernels(KernelRegistry& registry) {
  registry.Add(SumToAttrs::kDef, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                  .prepare = PrepareShaped<SumTo, SumToAttrs>});
}

}  // namespace proa::phi::cpu
