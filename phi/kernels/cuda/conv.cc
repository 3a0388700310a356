#include <memory>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cuda/convolver.h"
#include "proa/phi/kernels/cuda/epilogue.h"
#include "proa/phi/kernels/cuda/families.h"
#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/kernels/cuda/matmul.h"
#include "proa/phi/kernels/op_views/conv_op.h"
#include "proa/phi/ops/conv_ops.h"

namespace proa::phi::cuda {
namespace {

using Result = Convolution::Result;

// For one set of shapes.
struct Forward {
  Forward(const ConvOp& op, bool packed, const BindArgs& args, Scratch& scratch)
      : g(op.Geometry(args)),
        epilogue(op.fusion, g.OutputShape(), g.layout == Layout::kNhwc ? -1 : -3, args, scratch),
        convolver(g, op.spec.transposed, packed, scratch) {}

  ConvGeometry g;
  Epilogue epilogue;
  Convolver convolver;
};

bool IsDepthwise(const ConvSpec& spec, absl::Span<const int64_t> filter) {
  return !spec.transposed && filter[0] == spec.groups && filter[1] == 1;
}

bool IsPointwise(const ConvGeometry& g) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.output == axis.input && axis.pad_begin == 0;
  };
  return g.layout == Layout::kNhwc && g.groups == 1 && is_plain(g.height) && is_plain(g.width);
}

absl::Status Depthwise(const Forward& conv, const TensorView& input, const TensorView& filter) {
  const auto axis = [](const WindowAxis& a) {
    return DepthwiseJob::Axis{a.size, a.stride, a.dilation, a.pad_begin};
  };
  const auto& [g, epilogue, convolver] = conv;
  const TensorView out = epilogue.result();
  PROA_RETURN_IF_ERROR(
      Launch(DepthwiseJob{out.numel(), axis(g.height), axis(g.width), ImagesOf(input, g.layout),
                          ImagesOf(out, g.layout), g.out_channels, ArrayOf(input), ArrayOf(filter),
                          ArrayOf(out), epilogue.enlarges() ? BoundChain() : epilogue.Bound()}));
  return epilogue.enlarges() ? epilogue.Finish() : absl::OkStatus();
}

absl::Status Convolve(const ConvOp& op, const Tensor& packed, const KernelArgs& args) {
  Scratch scratch(args.scratch);
  const Forward conv(op, packed.defined(), args, scratch);
  const auto& [g, epilogue, convolver] = conv;
  const TensorView& input = args.inputs[ConvOp::kImage];
  const TensorView filter = packed.defined() ? packed.view() : args.inputs[ConvOp::kFilter];
  if (op.spec.transposed) {
    PROA_RETURN_IF_ERROR(convolver.Run(Result::kInput, epilogue.result(), filter, input));
    return epilogue.Finish();
  }
  if (IsDepthwise(op.spec, filter.shape)) return Depthwise(conv, input, filter);
  if (IsPointwise(g)) {
    return MultiplyAndFinish({.m = g.batch * g.height.input * g.width.input,
                              .n = g.out_channels,
                              .k = g.in_channels,
                              .transpose_y = true},
                             ArrayOf(input), ArrayOf(filter), epilogue);
  }
  const std::optional<Epilogue::Simple> simple = epilogue.AsSimple();
  if (simple && simple->relu && epilogue.bias() && input.numel() > 0 && filter.numel() > 0) {
    PROA_ASSIGN_OR_RETURN(const Convolution staged,
                          convolver.Stage(Result::kOutput, input, filter, epilogue.result()));
    PROA_ASSIGN_OR_RETURN(const bool done, GpuStream::Current().ConvolveAndRectify(
                                               staged, epilogue.bias(), simple->residual));
    if (done) return absl::OkStatus();
  }
  PROA_RETURN_IF_ERROR(convolver.Run(Result::kOutput, input, filter, epilogue.result()));
  return epilogue.Finish();
}

// On the GPU, with its elements in the order [a, height, width, b], but under its own shape.
absl::StatusOr<Tensor> Packed(const Tensor& filter) {
  PROA_ASSIGN_OR_RETURN(const Tensor moved, Tensor::Allocate(DType::kFloat32, filter.shape()));
  const int64_t channels = filter.dim(1);
  const int64_t taps = filter.dim(2) * filter.dim(3);
  const auto* from = filter.data<const float>();
  auto* to = moved.data<float>();
  for (int64_t a = 0; a < filter.dim(0); ++a, from += channels * taps) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t b = 0; b < channels; ++b) *to++ = from[b * taps + tap];
    }
  }
  return Stream::Current().CopyTo(DeviceKind::kGpu, moved);
}

absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
  PROA_ASSIGN_OR_RETURN(const ConvOp op, ConvOp::Of(args));
  const Tensor& filter = args.inputs[ConvOp::kFilter].constant;
  Tensor packed;
  if (filter.defined() && op.spec.layout == Layout::kNhwc) {
    PROA_ASSIGN_OR_RETURN(packed, Packed(filter));
  }
  const auto scratch_bytes = [op, is_packed = packed.defined()](const BindArgs& bind) {
    Scratch scratch;
    const Forward conv(op, is_packed, bind, scratch);
    return scratch.bytes();
  };
  return KernelOf({std::bind_front(Convolve, op, packed), scratch_bytes,
                   packed.defined() ? ConvOp::kFilter : -1});
}

// The two gradient ops list their operands alike.
template <typename Attrs>
Convolver BackwardOf(const Attrs& attrs, const BindArgs& args, Scratch& scratch) {
  using A = Conv2dGradAttrs;
  const ConvSpec spec = ConvSpec::Of(attrs).value();
  ConvGeometry g = spec.Geometry(args.inputs[A::kInput].shape, args.inputs[A::kFilter].shape);
  const auto result = Image<int64_t>::Of(args.inputs[A::kOutGrad].shape, g.layout);
  g.height.output = result.height;
  g.width.output = result.width;
  return {g, spec.transposed, /*packed=*/false, scratch};
}

template <typename Attrs>
size_t BackwardScratch(const Attrs& attrs, const BindArgs& args) {
  Scratch scratch;
  BackwardOf(attrs, args, scratch);
  return scratch.bytes();
}

template <typename Attrs>
absl::Status Backward(const Attrs& attrs, const KernelArgs& args) {
  using A = Conv2dGradAttrs;
  constexpr bool kTransposed = !std::is_same_v<Attrs, A>;
  Scratch scratch(args.scratch);
  const Convolver convolver = BackwardOf(attrs, args, scratch);
  const TensorView& out_grad = args.inputs[A::kOutGrad];
  const auto run = [&](Result result, const TensorView& x, const TensorView& filter) {
    return kTransposed ? convolver.Run(result, out_grad, filter, x)
                       : convolver.Run(result, x, filter, out_grad);
  };
  if (const TensorView& x_grad = args.outputs[A::kInputGrad]; x_grad.data != nullptr) {
    PROA_RETURN_IF_ERROR(
        run(kTransposed ? Result::kOutput : Result::kInput, x_grad, args.inputs[A::kFilter]));
  }
  const TensorView& filter_grad = args.outputs[A::kFilterGrad];
  if (filter_grad.data == nullptr) return absl::OkStatus();
  return run(Result::kFilter, args.inputs[A::kInput], filter_grad);
}

}  // namespace

void RegisterConvKernels(KernelRegistry& registry) {
  ConvOp::Register(registry, {kFloatKey, {}, TakesFused, Prepare});
  Add(registry, kFloatKey, Backward<Conv2dGradAttrs>, BackwardScratch<Conv2dGradAttrs>);
  Add(registry, kFloatKey, Backward<Conv2dTransposeGradAttrs>,
      BackwardScratch<Conv2dTransposeGradAttrs>);
}

}  // namespace proa::phi::cuda
