#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/elementwise/chain_engine.h"
#include "proa/phi/kernels/cpu/elementwise/register.h"
#include "proa/phi/ops/activation_ops.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/fused/chain.h"
#include "proa/phi/ops/fused_ops.h"
#include "proa/phi/ops/norm_ops.h"

namespace proa::phi::cpu {
namespace {

using Opcode = Chain::Opcode;
using Prepared = absl::StatusOr<std::unique_ptr<Kernel>>;
using Bound = absl::StatusOr<std::shared_ptr<const BoundKernel>>;

constexpr KernelKey kKey = {.backend = Backend::kCpu, .dtype = DType::kFloat32};

Shape ShapeOf(const TensorView& tensor) { return {tensor.shape.begin(), tensor.shape.end()}; }

// The shape under which one value for each channel broadcasts against x, of rank 2 or more.
Shape ChannelShape(const TensorView& x, bool channels_last) {
  Shape shape(x.rank(), 1);
  const int axis = channels_last ? x.rank() - 1 : 1;
  shape[axis] = x.dim(axis);
  return shape;
}

// The chain's inputs are the op's first ones.
class BoundChain final : public BoundKernel {
 public:
  BoundChain(const Chain& chain, absl::Span<const Shape> shapes, const BindArgs& args)
      : engine_(chain, shapes, args.outputs[0].shape, DTypesOf(args.inputs.flat())),
        inputs_(shapes.size()) {}

  absl::Status Run(const KernelArgs& args) const override {
    std::array<const void*, Chain::kMaxInputs> inputs{};
    for (size_t i = 0; i < inputs_; ++i) inputs[i] = args.inputs.flat()[i].data;
    engine_.Run({inputs.data(), inputs_}, args.outputs[0].data, args.team);
    return absl::OkStatus();
  }

  size_t retained_bytes() const override { return engine_.retained_bytes(); }

 private:
  ChainEngine engine_;
  size_t inputs_;
};

class ChainKernel final : public Kernel {
 public:
  explicit ChainKernel(Chain chain) : chain_(std::move(chain)) {}

  Bound Bind(const BindArgs& args) const override {
    absl::InlinedVector<Shape, Chain::kMaxInputs> shapes;
    for (int i = 0; i < chain_.inputs; ++i) shapes.push_back(ShapeOf(args.inputs.flat()[i]));
    return std::make_shared<BoundChain>(chain_, shapes, args);
  }

 private:
  Chain chain_;
};

Prepared PrepareFused(const PrepareArgs& args) {
  return std::make_unique<ChainKernel>(args.op.as<FusedElementwiseAttrs>().chain);
}

std::optional<Chain> ChainOfUse(const PrepareArgs& args) {
  return ChainOf(args.op, [&](int input) -> std::optional<double> {
    const Tensor& constant = args.inputs[input].constant;
    if (!constant.defined() || constant.numel() != 1) return std::nullopt;
    return constant.view().ScalarAt(0).as<double>();
  });
}

bool AcceptsSingle(const PrepareArgs& args) { return ChainOfUse(args).has_value(); }

Prepared PrepareSingle(const PrepareArgs& args) {
  std::optional<Chain> chain = ChainOfUse(args);
  if (!chain) return Unsupported("this use of ", args.op.name(), " is not a chain");
  return std::make_unique<ChainKernel>(*std::move(chain));
}

class PreluKernel final : public Kernel {
 public:
  explicit PreluKernel(PreluAttrs attrs) : attrs_(std::move(attrs)) {}

  Bound Bind(const BindArgs& args) const override {
    const TensorView& x = args.inputs[PreluAttrs::kX];
    Shape alpha;
    if (attrs_.mode == "channel") alpha = ChannelShape(x, !attrs_.data_format.starts_with("NC"));
    if (attrs_.mode == "element") alpha.assign(x.shape.begin() + 1, x.shape.end());
    return std::make_shared<BoundChain>(Chain{2, {{Opcode::kPrelu, 0, 1}}},
                                        std::array{ShapeOf(x), alpha}, args);
  }

 private:
  PreluAttrs attrs_;
};

Prepared PreparePrelu(const PrepareArgs& args) {
  return std::make_unique<PreluKernel>(args.op.as<PreluAttrs>());
}

class BoundBatchNorm final : public BoundKernel {
 public:
  // The mean is subtracted first: folding it into the bias would lose digits when it is large.
  BoundBatchNorm(const Shape& x, const Shape& channel, float epsilon)
      : engine_({4, {{Opcode::kSubtract, 0, 1}, {Opcode::kMultiply, 4, 2}, {Opcode::kAdd, 5, 3}}},
                {x, channel, channel, channel}, x),
        channels_(Product(channel)),
        epsilon_(epsilon) {}

  absl::Status Run(const KernelArgs& args) const override {
    using Attrs = BatchNormAttrs;
    const float* variance = args.inputs[Attrs::kVariance].as<float>();
    const TensorView* scale = args.inputs.optional(Attrs::kScale);
    const TensorView* bias = args.inputs.optional(Attrs::kBias);
    auto* factors = reinterpret_cast<float*>(args.scratch);
    float* shifts = factors + channels_;
    for (int64_t c = 0; c < channels_; ++c) {
      factors[c] = (scale ? scale->as<float>()[c] : 1) / std::sqrt(variance[c] + epsilon_);
      shifts[c] = bias ? bias->as<float>()[c] : 0;
    }
    engine_.Run({args.inputs[Attrs::kX].as<float>(), args.inputs[Attrs::kMean].as<float>(), factors,
                 shifts},
                args.outputs[Attrs::kOut].as<float>(), args.team);
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return 2 * channels_ * sizeof(float); }
  size_t retained_bytes() const override { return engine_.retained_bytes(); }

 private:
  ChainEngine engine_;
  int64_t channels_;
  float epsilon_;
};

class BatchNormKernel final : public Kernel {
 public:
  explicit BatchNormKernel(float epsilon) : epsilon_(epsilon) {}

  Bound Bind(const BindArgs& args) const override {
    const TensorView& x = args.inputs[BatchNormAttrs::kX];
    return std::make_shared<BoundBatchNorm>(
        ShapeOf(x), ChannelShape(x, args.outputs[0].layout == Layout::kNhwc), epsilon_);
  }

 private:
  float epsilon_;
};

bool AcceptsBatchNorm(const PrepareArgs& args) {
  const auto& attrs = args.op.as<BatchNormAttrs>();
  return (attrs.use_global_stats || (attrs.is_test && !attrs.trainable_statistics)) &&
         std::ranges::none_of(args.outputs.flat().subspan(1), &StaticOperand::used);
}

Prepared PrepareBatchNorm(const PrepareArgs& args) {
  return std::make_unique<BatchNormKernel>(args.op.as<BatchNormAttrs>().epsilon);
}

}  // namespace

void RegisterElementwiseKernels(KernelRegistry& registry) {
  for (const OpDef* op :
       {&AddAttrs::kDef,     &SubtractAttrs::kDef, &MultiplyAttrs::kDef,    &DivideAttrs::kDef,
        &MaximumAttrs::kDef, &MinimumAttrs::kDef,  &AbsAttrs::kDef,         &ExpAttrs::kDef,
        &SqrtAttrs::kDef,    &ErfAttrs::kDef,      &PowAttrs::kDef,         &ScaleAttrs::kDef,
        &ClipAttrs::kDef,    &ReluAttrs::kDef,     &Relu6Attrs::kDef,       &LeakyReluAttrs::kDef,
        &SigmoidAttrs::kDef, &TanhAttrs::kDef,     &HardsigmoidAttrs::kDef, &HardswishAttrs::kDef,
        &SwishAttrs::kDef,   &SiluAttrs::kDef,     &GeluAttrs::kDef,        &EluAttrs::kDef,
        &MishAttrs::kDef,    &SoftplusAttrs::kDef, &LogAttrs::kDef,         &RsqrtAttrs::kDef,
        &SquareAttrs::kDef}) {
    registry.Add(*op, {kKey, "chain", AcceptsSingle, PrepareSingle});
  }
  registry.Add(FusedElementwiseAttrs::kDef, {{Backend::kCpu}, "chain", nullptr, PrepareFused});
  registry.Add(PreluAttrs::kDef, {kKey, "chain", nullptr, PreparePrelu});
  registry.Add(BatchNormAttrs::kDef, {kKey, "chain", AcceptsBatchNorm, PrepareBatchNorm});
}

}  // namespace proa::phi::cpu
