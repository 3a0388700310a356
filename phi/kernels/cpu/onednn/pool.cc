#include "proa/phi/kernels/cpu/onednn/pool.h"

#include <algorithm>
#include <limits>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/onednn/primitive.h"
#include "proa/phi/ops/geometry/window.h"
#include "proa/phi/ops/pool_ops.h"

namespace proa::phi::cpu::onednn {
namespace {

// oneDNN unrolls its code over a window's width.
constexpr int64_t kMaxSize = 256;

dnnl::pooling_forward::primitive_desc Describe(const PoolGeometry& g) {
  using Format = dnnl::memory::format_tag;
  const Format format = g.layout == Layout::kNhwc ? Format::nhwc : Format::nchw;
  const WindowAxis& h = g.height;
  const WindowAxis& w = g.width;
  return {Engine(),
          dnnl::prop_kind::forward_inference,
          dnnl::algorithm::pooling_avg_exclude_padding,
          Floats({g.batch, g.channels, h.input, w.input}, format),
          Floats({g.batch, g.channels, h.output, w.output}, format),
          {h.stride, w.stride},
          {h.size, w.size},
          {0, 0},
          {h.pad_begin, w.pad_begin},
          {h.overhang(), w.overhang()},
          Attributes()};
}

class BoundPool final : public BoundKernel {
 public:
  explicit BoundPool(const PoolGeometry& geometry) : pool_(Describe(geometry)) {}

  absl::Status Run(const KernelArgs& args) const override {
    return Guarded(args.team, [&] {
      pool_.Run({{DNNL_ARG_SRC, args.inputs[Pool2dAttrs::kX].data},
                 {DNNL_ARG_DST, args.outputs[Pool2dAttrs::kOut].data}},
                args.scratch, args.team);
      return absl::OkStatus();
    });
  }

  size_t scratch_bytes() const override { return pool_.scratch_bytes(); }
  size_t retained_bytes() const override { return Primitive::kRetainedBytes; }
  std::string_view implementation() const override { return pool_.implementation(); }

 private:
  Primitive pool_;
};

// Of an input with no pixels, each window's average is 0 / 0.
class EmptyPool final : public BoundKernel {
 public:
  absl::Status Run(const KernelArgs& args) const override {
    const TensorView& out = args.outputs[Pool2dAttrs::kOut];
    std::fill_n(out.as<float>(), out.numel(), std::numeric_limits<float>::quiet_NaN());
    return absl::OkStatus();
  }
};

class Pool final : public Kernel {
 public:
  // Each window must meet the input, and be divided by how much of it does.
  static bool Accepts(const PrepareArgs& args) {
    const absl::StatusOr<PoolSpec> spec = PoolSpec::Of(args.op.as<Pool2dAttrs>());
    const auto sizes = args.inputs.list(Pool2dAttrs::kKernelSize);
    if (!spec.ok() || spec->max || spec->adaptive || spec->global || spec->ceil_mode ||
        sizes.size() != 1 || !sizes[0].constant.defined()) {
      return false;
    }
    for (int i = 0; i < 2; ++i) {
      const AxisSpec& axis = spec->axes[i];
      const auto size = sizes[0].constant.view().ScalarAt(i).as<int64_t>();
      const int64_t padding = std::max(axis.pad_begin, axis.pad_end);
      const bool padded = padding > 0 || axis.algorithm == PaddingAlgorithm::kSame;
      if (padding >= size || (padded && !spec->exclusive) ||
          std::max(size, axis.stride) > kMaxSize) {
        return false;
      }
    }
    return true;
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(const PoolSpec spec, PoolSpec::Of(args.op.as<Pool2dAttrs>()));
    return std::make_unique<Pool>(spec);
  }

  explicit Pool(const PoolSpec& spec) : spec_(spec) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    const TensorView& x = args.inputs[Pool2dAttrs::kX];
    if (x.numel() == 0) return std::make_shared<EmptyPool>();
    return Guarded(args.team, [&]() -> absl::StatusOr<std::shared_ptr<const BoundKernel>> {
      return std::make_shared<BoundPool>(
          spec_.Geometry(x.shape, args.ints(Pool2dAttrs::kKernelSize)));
    });
  }

 private:
  PoolSpec spec_;
};

}  // namespace

void RegisterPoolKernels(KernelRegistry& registry) {
  registry.Add(Pool2dAttrs::Def(), {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                                    .name = "onednn",
                                    .accepts = Pool::Accepts,
                                    .prepare = Pool::Prepare,
                                    .priority = Priority::kFallback});
}

}  // namespace proa::phi::cpu::onednn
