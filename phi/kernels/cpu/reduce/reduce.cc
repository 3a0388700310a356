#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/reduce/axis_sum.h"
#include "proa/phi/kernels/cpu/reduce/register.h"
#include "proa/phi/ops/reduce_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/reduce/reduce.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// The index of the first greatest number, or 0 if all are NaN. The row is not empty.
int64_t ArgmaxOfRow(const float* x, int64_t length) {
  const Floats greatest = Splat(Greatest(x, length));
  int64_t best = -1;
  ForEachVector(length, [&](int64_t i, auto lanes) HWY_ATTR {
    const auto found = hn::Eq(lanes.LoadOr(Splat(x[0]), x + i), greatest);
    if (HWY_UNLIKELY(!hn::AllFalse(kFloats, found)) && best < 0)
      best = i + hn::FindFirstTrue(kFloats, found);
  });
  return std::max<int64_t>(best, 0);
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(ArgmaxOfRow);

using Prepared = absl::StatusOr<std::unique_ptr<Kernel>>;

constexpr KernelKey kKey = {.backend = Backend::kCpu, .dtype = DType::kFloat32};
constexpr int64_t kWorkPerRow = 256;

// Of each of these ops.
constexpr int kX = 0;
constexpr int kAxis = 1;

// The axes [begin, end).
struct AxisRun {
  int64_t begin;
  int64_t end;
};

// Nothing unless the op's axes are constants, and stand side by side. The shape rule has checked
// that they are distinct.
std::optional<AxisRun> ReducedAxes(const PrepareArgs& args) {
  const TensorMeta& x = args.inputs[kX].meta;
  if (!x.ranked || x.rank() == 0) return std::nullopt;
  Shape axes;
  for (const StaticOperand& operand : args.inputs.list(kAxis)) {
    if (!operand.constant.defined()) return std::nullopt;
    for (int64_t i = 0; i < operand.constant.numel(); ++i) {
      const auto axis = operand.constant.view().ScalarAt(i).as<int64_t>();
      if (axis < -x.rank() || axis >= x.rank()) return std::nullopt;
      axes.push_back(axis < 0 ? axis + x.rank() : axis);
    }
  }
  if (axes.empty()) return AxisRun{0, x.rank()};
  const auto [first, last] = std::ranges::minmax(axes);
  if (last - first + 1 != std::ssize(axes)) return std::nullopt;
  return AxisRun{first, last + 1};
}

class SumKernel final : public Kernel {
 public:
  SumKernel(AxisRun axes, bool mean) : axes_(axes), mean_(mean) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    const absl::Span<const int64_t> shape = args.inputs[kX].shape;
    const AxisSum::Extents extents = {Product(shape.first(axes_.begin)),
                                      Product(shape.subspan(axes_.begin, axes_.end - axes_.begin)),
                                      Product(shape.subspan(axes_.end))};
    return std::make_shared<AxisSum>(extents, mean_, args.team.size());
  }

 private:
  AxisRun axes_;
  bool mean_;
};

bool AcceptsSum(const PrepareArgs& args) {
  return args.outputs[0].meta.dtype == DType::kFloat32 && ReducedAxes(args).has_value();
}

Prepared PrepareSum(const PrepareArgs& args) {
  const std::optional<AxisRun> axes = ReducedAxes(args);
  if (!axes) return Unsupported("the axes must be constants that stand side by side");
  return std::make_unique<SumKernel>(*axes, args.op.is<MeanAttrs>());
}

class ArgmaxKernel final : public UnshapedKernel {
 public:
  absl::Status Run(const KernelArgs& args) const override {
    const float* x = args.inputs[kX].as<float>();
    const TensorView& out = args.outputs[ArgmaxAttrs::kOut];
    const int64_t length = args.inputs[kX].numel() / out.numel();
    const auto argmax = HWY_DYNAMIC_POINTER(ArgmaxOfRow);
    const auto search = [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t index = argmax(x + row * length, length);
        if (out.dtype == DType::kInt64) {
          out.as<int64_t>()[row] = index;
        } else {
          out.as<int32_t>()[row] = static_cast<int32_t>(index);
        }
      }
    };
    args.team.ParallelFor(out.numel(), GrainFor(kWorkPerRow + 2 * length), search);
    return absl::OkStatus();
  }
};

bool AcceptsArgmax(const PrepareArgs& args) {
  const DType dtype = args.outputs[ArgmaxAttrs::kOut].meta.dtype;
  if (dtype != DType::kInt64 && dtype != DType::kInt32) return false;
  if (args.op.as<ArgmaxAttrs>().flatten) return true;
  const std::optional<AxisRun> axes = ReducedAxes(args);
  return axes && axes->end == args.inputs[kX].meta.rank();
}

Prepared PrepareArgmax(const PrepareArgs& /*args*/) { return std::make_unique<ArgmaxKernel>(); }

}  // namespace

void RegisterReduceKernels(KernelRegistry& registry) {
  for (const OpDef* op : {&SumAttrs::kDef, &MeanAttrs::kDef}) {
    registry.Add(*op, {.key = kKey, .accepts = AcceptsSum, .prepare = PrepareSum});
  }
  registry.Add(ArgmaxAttrs::kDef,
               {.key = kKey, .accepts = AcceptsArgmax, .prepare = PrepareArgmax});
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
