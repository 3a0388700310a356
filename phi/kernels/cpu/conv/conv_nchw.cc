#include <algorithm>
#include <memory>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/conv_im2col.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/shaped_kernel.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"
#include "proa/phi/kernels/op_views/conv_op.h"
#include "proa/phi/ops/conv_ops.h"

namespace proa::phi::cpu {
namespace {

using Prepared = absl::StatusOr<std::unique_ptr<Kernel>>;

constexpr KernelKey kKey = {.backend = Backend::kCpu, .dtype = DType::kFloat32};

// Padding costs scratch space, which the tensors' own sizes must bound.
bool IsModest(const ConvSpec& spec) {
  constexpr int64_t kMaxPadding = 256;
  return std::ranges::all_of(spec.axes, [](const AxisSpec& axis) {
    return std::max(axis.pad_begin, axis.pad_end) <= kMaxPadding;
  });
}

class NchwConv final : public BoundKernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const absl::StatusOr<ConvOp> op = ConvOp::Of(args);
    return op.ok() && op->spec.layout == Layout::kNchw && IsModest(op->spec) &&
           !(op->spec.transposed && op->fusion.bias) &&
           !args.inputs[ConvOp::kFilter].constant.defined();
  }

  static Prepared Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(ConvOp op, ConvOp::Of(args));
    return std::make_unique<ShapedKernel<NchwConv, ConvOp>>(std::move(op));
  }

  NchwConv(const ConvOp& op, const BindArgs& args) : NchwConv(op, op.Geometry(args), args) {}

  absl::Status Run(const KernelArgs& args) const override {
    const auto* x = args.inputs[ConvOp::kImage].as<const float>();
    const auto* filter = args.inputs[ConvOp::kFilter].as<const float>();
    std::byte* scratch = args.scratch + epilogue_.scratch_bytes();
    if (op_.spec.transposed) {
      conv_.InputGrad(filter, x, epilogue_.Result(args), args.team, scratch);
    } else {
      conv_.Forward(x, filter, op_.fusion.Bias(args), epilogue_.Result(args), args.team, scratch);
    }
    epilogue_.Finish(args);
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override {
    return epilogue_.scratch_bytes() + conv_.scratch_bytes();
  }
  size_t retained_bytes() const override { return sizeof(*this) + epilogue_.retained_bytes(); }

 private:
  NchwConv(const ConvOp& op, const ConvGeometry& g, const BindArgs& args)
      : op_(op),
        conv_(op.spec.transposed ? Untransposed(g) : g, args.team.size()),
        epilogue_(op.fusion, g.OutputShape(), args, /*tiled=*/false) {}

  const ConvOp& op_;
  Im2colConv conv_;
  Epilogue epilogue_;
};

// Turns each image of a batch from [rows, columns] to [columns, rows].
void TransposeImages(const float* from, int64_t images, int64_t rows, int64_t columns, float* to,
                     Team& team) {
  team.ParallelFor(images, 1, [&](int64_t begin, int64_t end, int) {
    for (int64_t at = begin * rows * columns; at < end * rows * columns; at += rows * columns) {
      TransposeMatrix(from + at, columns, to + at, rows, columns, rows);
    }
  });
}

// Of either convolution, whose operands come in one order. Channels-last images are copied to
// channels-first in the scratch space: the input, and later its gradient, and then out_grad.
class ConvGrad final : public BoundKernel {
 public:
  using A = Conv2dGradAttrs;

  static absl::StatusOr<ConvSpec> SpecOf(const Op& op) {
    return op.is<A>() ? ConvSpec::Of(op.as<A>()) : ConvSpec::Of(op.as<Conv2dTransposeGradAttrs>());
  }

  static bool Accepts(const PrepareArgs& args) {
    const absl::StatusOr<ConvSpec> spec = SpecOf(args.op);
    return spec.ok() && IsModest(*spec);
  }

  static Prepared Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(const ConvSpec spec, SpecOf(args.op));
    return std::make_unique<ShapedKernel<ConvGrad, ConvSpec>>(spec);
  }

  ConvGrad(const ConvSpec& spec, const BindArgs& args)
      : transposed_(spec.transposed),
        channels_last_(spec.layout == Layout::kNhwc),
        conv_(GeometryOf(spec, args), args.team.size()),
        input_bytes_(channels_last_ ? AlignUp(args.inputs[A::kInput].bytes()) : 0),
        output_bytes_(channels_last_ ? AlignUp(args.inputs[A::kOutGrad].bytes()) : 0) {}

  absl::Status Run(const KernelArgs& args) const override {
    std::byte* scratch = args.scratch + input_bytes_ + output_bytes_;
    const float* out_grad =
        ChannelsFirst(args.inputs[A::kOutGrad], args.scratch + input_bytes_, args.team);
    if (auto* filter_grad = args.outputs[A::kFilterGrad].as<float>()) {
      const float* x = ChannelsFirst(args.inputs[A::kInput], args.scratch, args.team);
      conv_.FilterGrad(transposed_ ? out_grad : x, transposed_ ? x : out_grad, filter_grad,
                       args.team, scratch);
    }
    const TensorView& x_grad = args.outputs[A::kInputGrad];
    if (x_grad.data == nullptr) return absl::OkStatus();
    const auto* filter = args.inputs[A::kFilter].as<const float>();
    float* nchw = channels_last_ ? reinterpret_cast<float*>(args.scratch) : x_grad.as<float>();
    if (transposed_) {
      conv_.Forward(out_grad, filter, nullptr, nchw, args.team, scratch);
    } else {
      conv_.InputGrad(filter, out_grad, nchw, args.team, scratch);
    }
    if (channels_last_) {
      TransposeImages(nchw, x_grad.dim(0), x_grad.dim(3), x_grad.dim(1) * x_grad.dim(2),
                      x_grad.as<float>(), args.team);
    }
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override {
    return input_bytes_ + output_bytes_ + conv_.scratch_bytes();
  }

 private:
  static ConvGeometry GeometryOf(const ConvSpec& spec, const BindArgs& args) {
    const auto input = args.inputs[A::kInput].shape;
    const auto filter = args.inputs[A::kFilter].shape;
    if (!spec.transposed) return spec.Geometry(input, filter);
    return Untransposed(
        spec.Geometry(input, filter, args.ints(Conv2dTransposeGradAttrs::kOutputSize)));
  }

  const float* ChannelsFirst(const TensorView& images, std::byte* space, Team& team) const {
    if (!channels_last_) return images.as<const float>();
    auto* copy = reinterpret_cast<float*>(space);
    TransposeImages(images.as<const float>(), images.dim(0), images.dim(1) * images.dim(2),
                    images.dim(3), copy, team);
    return copy;
  }

  bool transposed_;
  bool channels_last_;
  Im2colConv conv_;
  size_t input_bytes_;
  size_t output_bytes_;
};

}  // namespace

void RegisterNchwConvKernels(KernelRegistry& registry) {
  ConvOp::Register(registry,
                   {kKey, "im2col", NchwConv::Accepts, NchwConv::Prepare, Priority::kGeneral});
  for (const OpDef* op : {&Conv2dGradAttrs::kDef, &Conv2dTransposeGradAttrs::kDef}) {
    registry.Add(*op, {kKey, "im2col", ConvGrad::Accepts, ConvGrad::Prepare});
  }
}

}  // namespace proa::phi::cpu
