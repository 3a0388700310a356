#include "proa/phi/kernels/reference/conv/kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/kernels.h"
#include "proa/phi/kernels/reference/linalg/kernels.h"
#include "proa/phi/ops/fused/chain.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::reference {
namespace {

double Softplus(double x, double threshold) {
  return x > threshold ? x : std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

double Apply(const Chain::Step& step, double a, double b) {
  constexpr double kSqrt2OverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  using enum Chain::Opcode;
  // clang-format off
  switch (step.opcode) {
    case kAdd: return a + b;
    case kSubtract: return a - b;
    case kMultiply: return a * b;
    case kDivide: return a / b;
    case kMaximum: return a < b || std::isnan(b) ? b : a;
    case kMinimum: return b < a || std::isnan(b) ? b : a;
    case kPrelu: return a > 0 ? a : a * b;
    case kAffine: return a * step.alpha + step.beta;
    case kClip: return std::min<double>(std::max<double>(a, step.alpha), step.beta);
    case kHardsigmoid: return std::clamp(a * step.alpha + step.beta, 0.0, 1.0);
    case kLeakyRelu: return a > 0 ? a : a * step.alpha;
    case kSoftplus: return Softplus(a * step.alpha, step.beta) / step.alpha;
    case kElu: return a > 0 ? a : step.alpha * std::expm1(a);
    case kMish: return a * std::tanh(Softplus(a, step.alpha));
    case kRelu: return a < 0 ? 0 : a;
    case kHardswish: return a * (std::clamp(a + 3, 0.0, 6.0) / 6);
    case kSigmoid: return 1 / (1 + std::exp(-a));
    case kSwish: return a / (1 + std::exp(-a));
    case kTanh: return std::tanh(a);
    case kGelu: return a / 2 * std::erfc(-a / std::numbers::sqrt2);
    case kGeluTanh: return a / 2 * (1 + std::tanh(kSqrt2OverPi * (a + 0.044715 * a * a * a)));
    case kAbs: return std::abs(a);
    case kExp: return std::exp(a);
    case kSqrt: return std::sqrt(a);
    case kRsqrt: return 1 / std::sqrt(a);
    case kLog: return std::log(a);
    case kErf: return std::erf(a);
    case kToBfloat16: return static_cast<float>(BFloat16(static_cast<float>(a)));
    case kToUint8: return a > 0 ? std::min(std::rint(a), 255.0) : 0;
  }
  // clang-format on
  return a;
}

float ElementOf(const TensorView& x, int64_t index) {
  if (x.dtype == DType::kFloat32) return x.as<const float>()[index];
  return x.ScalarAt(index).as<float>();
}

// The element of `input` that broadcasts to element `index` of `out`.
float BroadcastElement(const TensorView& input, const TensorView& out, int64_t index) {
  if (input.shape == out.shape) return ElementOf(input, index);
  int64_t offset = 0;
  int64_t stride = 1;
  for (int axis = -1; axis >= -input.rank(); --axis) {
    if (input.dim(axis) != 1) offset += index % out.dim(axis) * stride;
    stride *= input.dim(axis);
    index /= out.dim(axis);
  }
  return ElementOf(input, offset);
}

void RunChain(const Chain& chain, absl::Span<const TensorView> inputs, const TensorView& out) {
  std::array<float, Chain::kMaxInputs + Chain::kMaxSteps> registers{};
  const int64_t count = out.numel();
  for (int64_t i = 0; i < count; ++i) {
    float* next = registers.data();
    for (const TensorView& input : inputs) *next++ = BroadcastElement(input, out, i);
    for (const Chain::Step& step : chain.steps) {
      *next++ = static_cast<float>(Apply(step, registers[step.a], registers[step.b]));
    }
    const float result = registers[chain.result()];
    if (out.dtype == DType::kFloat32) out.as<float>()[i] = result;
    if (out.dtype == DType::kBFloat16) out.as<BFloat16>()[i] = BFloat16(result);
    if (out.dtype == DType::kUint8) out.as<uint8_t>()[i] = static_cast<uint8_t>(result);
  }
}

// The op's inputs, with its two factors in float32.
class Factors {
 public:
  // Each zero point serves `run` elements in a row.
  static absl::StatusOr<Factors> Of(const KernelArgs& args, absl::Span<const int64_t> zero_points,
                                    int64_t run) {
    Factors factors;
    factors.inputs_.assign(args.inputs.flat().begin(), args.inputs.flat().end());
    for (int i = 0; i < 2 && args.inputs[0].dtype != DType::kFloat32; ++i) {
      TensorView& x = factors.inputs_[i];
      PROA_ASSIGN_OR_RETURN(factors.widened_[i], Tensor::Allocate(DType::kFloat32, x.shape));
      int64_t at = 0;
      for (float& value : factors.widened_[i].values<float>()) {
        value = ElementOf(x, at);
        if (i == 0 && !zero_points.empty())
          value -= static_cast<float>(zero_points[at / run % zero_points.size()]);
        ++at;
      }
      x = {factors.widened_[i].raw(), x.shape, DType::kFloat32, x.layout};
    }
    return factors;
  }

  KernelArgs InPlaceOf(KernelArgs args) const {
    args.inputs = {args.inputs.arity(), inputs_.data()};
    return args;
  }

 private:
  std::vector<TensorView> inputs_;
  std::array<Tensor, 2> widened_;
};

// Applies the filter's scales and the bias, each of whose values serves `run` elements in a row,
// and runs the epilogue.
template <typename Attrs>
absl::Status Finish(const Attrs& attrs, const KernelArgs& args, const Tensor& result, int64_t run) {
  if (const std::vector<double>& scales = attrs.filter_scales; !scales.empty()) {
    int64_t i = 0;
    for (float& value : result.values<float>())
      value *= static_cast<float>(scales[i++ / run % scales.size()]);
  }
  if (const TensorView* bias = args.inputs.optional(Attrs::kBias)) {
    int64_t i = 0;
    for (float& value : result.values<float>()) {
      value += bias->as<const float>()[i++ / run % bias->dim(0)];
    }
  }
  std::vector<TensorView> inputs = {result.view()};
  for (const TensorView& operand : args.inputs.list(Attrs::kOperands)) inputs.push_back(operand);
  RunChain(attrs.epilogue, inputs, args.outputs[Attrs::kOut]);
  return absl::OkStatus();
}

absl::Status FusedElementwise(const FusedElementwiseAttrs& attrs, const KernelArgs& args) {
  RunChain(attrs.chain, args.inputs.list(FusedElementwiseAttrs::kOperands),
           args.outputs[FusedElementwiseAttrs::kOut]);
  return absl::OkStatus();
}

template <typename Attrs>
absl::Status FusedConv(const Attrs& attrs, const KernelArgs& args) {
  PROA_ASSIGN_OR_RETURN(const ConvSpec spec, ConvSpec::Of(attrs));
  const ConvGeometry geometry =
      spec.Geometry(args.inputs[0].shape, args.inputs[Attrs::kFilter].shape,
                    spec.transposed ? args.ints(FusedConv2dTransposeAttrs::kOutputSize) : Shape());
  PROA_ASSIGN_OR_RETURN(const Tensor result,
                        Tensor::Allocate(DType::kFloat32, geometry.OutputShape()));
  const int64_t pixels = geometry.height.input * geometry.width.input;
  PROA_ASSIGN_OR_RETURN(
      const Factors factors,
      Factors::Of(args, attrs.zero_points, spec.layout == Layout::kNhwc ? 1 : pixels));
  Convolve(spec, factors.InPlaceOf(args), result.data<float>());
  return Finish(attrs, args, result,
                spec.layout == Layout::kNhwc ? 1 : geometry.height.output * geometry.width.output);
}

absl::Status FusedMatmul(const FusedMatmulAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[FusedMatmulAttrs::kX];
  const TensorView& y = args.inputs[FusedMatmulAttrs::kY];
  const auto dims = MatmulDims::Of(x.shape, y.shape, attrs.transpose_x, attrs.transpose_y);
  PROA_ASSIGN_OR_RETURN(const Tensor result, Tensor::Allocate(DType::kFloat32, dims.OutputShape()));
  PROA_ASSIGN_OR_RETURN(const Factors factors,
                        Factors::Of(args, attrs.zero_points, dims.transpose_x ? dims.m : 1));
  const KernelArgs widened = factors.InPlaceOf(args);
  MultiplyMatrices(dims, widened.inputs[0].as<const float>(), widened.inputs[1].as<const float>(),
                   result.data<float>());
  return Finish(attrs, args, result, 1);
}

}  // namespace

void RegisterFusedKernels(KernelRegistry& registry) {
  const KernelKey key;
  registry.Add(key, FusedElementwise);
  registry.Add(key, FusedConv<FusedConv2dAttrs>);
  registry.Add(key, FusedConv<FusedConv2dTransposeAttrs>);
  registry.Add(key, FusedMatmul);
}

}  // namespace proa::phi::reference
