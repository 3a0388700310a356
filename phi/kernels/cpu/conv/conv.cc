#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/conv_input.h"
#include "proa/phi/kernels/cpu/conv/depthwise.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/conv/winograd.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/kernels/cpu/simd/transpose.h"
#include "proa/phi/kernels/op_views/conv_op.h"
#include "proa/phi/ops/conv_ops.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

using Gathering = FusedGatheringConv2dAttrs;
static_assert(Gathering::kImages == ConvOp::kImage && Gathering::kFilter == ConvOp::kFilter);

// Padding is written out, so a larger reach could take far more memory than the tensors do.
constexpr int64_t kMaxReach = 32;
// A band of the input shares the second-level cache with a slice of the filter.
constexpr int64_t kBandFloats = int64_t{72} * 1024;

// The floats in a window of a transposed convolution that is one vector at most.
constexpr int64_t kNarrowWindow = 16;

enum class Method : uint8_t { kWindows, kDepthwise, kUpsample, kNarrowUpsample };

struct Prepared {
  Mosaic Input(const BindArgs& args) const {
    return {args.inputs.list(ConvOp::kImage), factors,
            factors.empty() ? nullptr : args.inputs.optional(Gathering::kGate)};
  }
  ConvGeometry Geometry(const BindArgs& args) const {
    return factors.empty()
               ? op.Geometry(args)
               : op.spec.Geometry(Input(args).shape(), args.inputs[ConvOp::kFilter].shape);
  }

  ConvOp op;
  Method method;
  Gemm gemm;  // Not for kDepthwise.
  std::vector<Tensor> packed;
  std::optional<WinogradFilter> winograd;
  std::vector<int64_t> factors;  // Only for Gathering, which is always kWindows.
};

// What all methods do around their sums.
class BoundConv : public BoundKernel {
 public:
  BoundConv(const Prepared& conv, const BindArgs& args, bool tiled = true)
      : conv_(conv),
        geometry_(conv.Geometry(args)),
        epilogue_(conv.op.fusion, geometry_.OutputShape(), args, tiled) {}

  absl::Status Run(const KernelArgs& args) const final {
    const FlushDenormals flush;
    Convolve(conv_.Input(args),
             {epilogue_.Result(args), epilogue_.Residual(args), epilogue_.tile()},
             reinterpret_cast<float*>(args.scratch + epilogue_.scratch_bytes()), args.team);
    epilogue_.Finish(args);
    return absl::OkStatus();
  }

  size_t scratch_bytes() const final { return epilogue_.scratch_bytes() + own_scratch_bytes(); }
  size_t retained_bytes() const final { return sizeof(*this) + epilogue_.retained_bytes(); }

 protected:
  const Gemm& gemm() const { return conv_.gemm; }
  const float* packed(int64_t index = 0) const { return conv_.packed[index].data<const float>(); }
  const ConvGeometry& geometry() const { return geometry_; }

 private:
  virtual void Convolve(const Mosaic& input, const GemmOutput& out, float* scratch,
                        Team& team) const = 0;
  virtual size_t own_scratch_bytes() const { return 0; }

  const Prepared& conv_;
  ConvGeometry geometry_;
  Epilogue epilogue_;
};

// The image is already a matrix with a row for each pixel.
class Pointwise final : public BoundConv {
 public:
  Pointwise(const Prepared& conv, const BindArgs& args)
      : BoundConv(conv, args),
        pixels_(geometry().batch * geometry().height.input * geometry().width.input),
        split_(gemm(), pixels_, 1, args.team.size()) {
    if (!conv.Input(args).is_whole())
      band_bytes_ = AlignUp(std::min(pixels_, Gemm::kBlockRows) * gemm().depth() * sizeof(float));
  }

  std::string_view implementation() const override { return "pointwise"; }

 private:
  size_t own_scratch_bytes() const override { return band_bytes_ * split_.tasks(); }

  void Convolve(const Mosaic& input, const GemmOutput& out, float* scratch,
                Team& team) const override {
    if (input.is_whole()) return split_.Multiply(gemm(), input.data(), packed(), out, team);
    const size_t band_floats = band_bytes_ / sizeof(float);
    split_.Run(team, [&](Interval share, Interval panels, int task) {
      float* band = scratch + task * band_floats;
      for (int64_t row = share.begin, count = 0; row < share.end; row += count) {
        const int64_t left = share.end - row;
        count = CeilDiv(left, CeilDiv(left, Gemm::kBlockRows));
        input.ReadPixels({row, row + count}, band);
        gemm().Multiply(GemmRows::Dense(band, count, gemm().depth()), packed(), panels,
                        Advanced(out, row * gemm().columns()));
      }
    });
  }

  int64_t pixels_;
  GemmSplit split_;
  size_t band_bytes_ = 0;
};

// Each window is a row of the matrix, read in place. If the input is padded or in pieces, it is
// first copied a band at a time, which leaves the band in the cache.
class Windows final : public BoundConv {
 public:
  Windows(const Prepared& conv, const BindArgs& args)
      : BoundConv(conv, args),
        split_(gemm(), geometry().batch * geometry().height.output, geometry().width.output,
               args.team.size()),
        copies_(!conv.Input(args).is_whole() || IsPadded(geometry().height) ||
                IsPadded(geometry().width)) {
    const ConvGeometry& g = geometry();
    row_floats_ = (copies_ ? Span(g.width, g.width.output) : g.width.input) * g.in_channels;
    // Rows shared by two bands are copied twice, which two lines to a band already make cheap.
    const int64_t spare = kBandFloats / std::max<int64_t>(row_floats_, 1) - g.height.extent();
    const int64_t fit = std::max<int64_t>(spare / g.height.stride + 1, 2);
    band_lines_ = copies_ ? std::min(fit, g.height.output) : g.height.output;
    if (copies_) band_bytes_ = AlignUp(Span(g.height, band_lines_) * row_floats_ * sizeof(float));
    if (conv.winograd && Winograd::Suits(g))
      winograd_.emplace(*conv.winograd, g, conv.Input(args).is_whole(), args.team.size());
  }

  std::string_view implementation() const override { return winograd_ ? "winograd" : "windows"; }

 private:
  // The inputs that this many neighbouring windows cover.
  static int64_t Span(const WindowAxis& axis, int64_t steps) {
    return (steps - 1) * axis.stride + axis.extent();
  }
  static bool IsPadded(const WindowAxis& axis) { return axis.pad_begin > 0 || axis.overhang() > 0; }

  size_t own_scratch_bytes() const override {
    const size_t bands = band_bytes_ * split_.tasks();
    return winograd_ ? AlignUp(LineCount()) + std::max(bands, winograd_->scratch_bytes()) : bands;
  }

  size_t LineCount() const { return geometry().batch * geometry().height.output; }

  void CopyBand(const Mosaic& input, int64_t image, int64_t y, int64_t lines, float* band) const {
    const ConvGeometry& g = geometry();
    const int64_t input_floats = g.width.input * g.in_channels;
    const int64_t before = std::min(g.width.pad_begin * g.in_channels, row_floats_);
    const int64_t copied = std::min(input_floats, row_floats_ - before);
    for (int64_t i = 0; i < Span(g.height, lines); ++i, band += row_floats_) {
      const int64_t row = g.height.Position(y, 0) + i;
      float* next = band;
      if (row >= 0 && row < g.height.input) {
        next = std::fill_n(band, before, 0.0F);
        input.ReadRow(image * g.height.input + row, {0, copied / g.in_channels}, next);
        next += copied;
      }
      std::fill(next, band + row_floats_, 0.0F);
    }
  }

  void Convolve(const Mosaic& input, const GemmOutput& out, float* scratch,
                Team& team) const override {
    const size_t band_floats = band_bytes_ / sizeof(float);
    if (!winograd_) {
      return split_.Run(team, [&](Interval share, Interval panels, int task) {
        SumWindows(input, share, panels, scratch + task * band_floats, out);
      });
    }
    const absl::Span<bool> spoiled(reinterpret_cast<bool*>(scratch), LineCount());
    const size_t flag_floats = AlignUp(LineCount()) / sizeof(float);
    scratch += flag_floats;
    winograd_->Run(input, out, spoiled, scratch, team);
    if (std::ranges::count(spoiled, true) == 0) return;
    split_.Run(team, [&](Interval share, Interval panels, int task) {
      for (int64_t line = share.begin; line < share.end; ++line) {
        const int64_t first = line;
        while (line < share.end && spoiled[line]) ++line;
        SumWindows(input, {first, line}, panels, scratch + task * band_floats, out);
      }
    });
  }

  // Computes some lines directly.
  void SumWindows(const Mosaic& input, Interval share, Interval panels, float* band,
                  const GemmOutput& out) const {
    const ConvGeometry& g = geometry();
    for (int64_t line = share.begin; line < share.end;) {
      const int64_t y = line % g.height.output;
      const int64_t left = std::min(share.end - line, g.height.output - y);
      const int64_t lines = CeilDiv(left, CeilDiv(left, band_lines_));
      const int64_t image = line / g.height.output;
      const int64_t row = image * g.height.input + y * g.height.stride;
      if (copies_) CopyBand(input, image, y, lines, band);
      const GemmRows rows{.data = copies_ ? band : input.data() + row * row_floats_,
                          .count = lines * g.width.output,
                          .stride = g.width.stride * g.in_channels,
                          .line_length = g.width.output,
                          .line_stride = g.height.stride * row_floats_,
                          .segment_length = g.width.size * g.in_channels,
                          .segment_stride = g.height.dilation * row_floats_};
      gemm().Multiply(rows, packed(), panels,
                      Advanced(out, line * g.width.output * g.out_channels));
      line += lines;
    }
  }

  GemmSplit split_;
  bool copies_;
  int64_t row_floats_ = 0;
  int64_t band_lines_ = 0;
  size_t band_bytes_ = 0;
  std::optional<Winograd> winograd_;  // Tried first.
};

class Depthwise final : public BoundConv {
 public:
  using BoundConv::BoundConv;

  std::string_view implementation() const override { return "depthwise"; }

 private:
  void Convolve(const Mosaic& input, const GemmOutput& out, float*, Team& team) const override {
    const ConvGeometry& g = geometry();
    const DepthwiseArgs args{g, input.data(), packed(), out.residual, out.epilogue, out.data};
    team.ParallelFor(
        g.batch * g.height.output, GrainFor(g.width.output * g.in_channels * (g.height.size + 1)),
        [&](int64_t begin, int64_t end, int) { ConvolveDepthwise(args, {begin, end}); });
  }
};

// A transposed convolution whose windows tile the output. A line of the input, times one row of the
// filter, is a whole line of the output.
class Upsample final : public BoundConv {
 public:
  Upsample(const Prepared& conv, const BindArgs& args)
      : BoundConv(conv, args),
        split_(gemm(), geometry().batch * geometry().height.output, geometry().width.input,
               args.team.size()) {}

  std::string_view implementation() const override { return "upsample"; }

 private:
  void Convolve(const Mosaic& input, const GemmOutput& out, float*, Team& team) const override {
    const int64_t size = geometry().height.size;
    const int64_t width = geometry().width.input;
    split_.Run(team, [&](Interval share, Interval panels, int) {
      for (int64_t line = share.begin; line < share.end; ++line) {
        const float* row = input.data() + line / size * width * gemm().depth();
        gemm().Multiply(GemmRows::Dense(row, width, gemm().depth()), packed(line % size), panels,
                        Advanced(out, line * width * gemm().columns()));
      }
    });
  }

  GemmSplit split_;
};

// The same where a row of the filter would fill little of a vector. Each pixel is multiplied once,
// by the whole filter, and its window is then dealt out to the lines of the output.
class NarrowUpsample final : public BoundConv {
 public:
  NarrowUpsample(const Prepared& conv, const BindArgs& args)
      : BoundConv(conv, args, /*tiled=*/false), tasks_(args.team.size()) {}

  std::string_view implementation() const override { return "narrow upsample"; }

 private:
  int64_t BandFloats() const { return Gemm::kBlockRows * gemm().columns(); }
  size_t own_scratch_bytes() const override { return BandFloats() * tasks_ * sizeof(float); }

  // `out` is at the first of the lines that the row gives.
  void ConvolveRow(const float* row, float* band, float* out) const {
    const ConvGeometry& g = geometry();
    const int64_t part = g.width.size * g.out_channels;
    const auto bytes = [](int64_t floats) { return floats * int64_t{sizeof(float)}; };
    for (int64_t x = 0; x < g.width.input; x += Gemm::kBlockRows) {
      const int64_t count = std::min(g.width.input - x, Gemm::kBlockRows);
      gemm().Multiply(GemmRows::Dense(row + x * g.in_channels, count, g.in_channels), packed(),
                      {0, gemm().panels()}, {band});
      for (int64_t i = 0; i < g.height.size; ++i) {
        float* to = out + (i * g.width.input + x) * part;
        CopyRows(reinterpret_cast<const std::byte*>(band + i * part), bytes(gemm().columns()),
                 reinterpret_cast<std::byte*>(to), bytes(part), count, bytes(part));
      }
    }
  }

  void Convolve(const Mosaic& input, const GemmOutput& out, float* scratch,
                Team& team) const override {
    const ConvGeometry& g = geometry();
    const int64_t in_row = g.width.input * g.in_channels;
    const int64_t out_lines = g.height.size * g.width.output * g.out_channels;
    const auto convolve = [&](int64_t begin, int64_t end, int task) {
      float* band = scratch + task * BandFloats();
      for (int64_t row = begin; row < end; ++row)
        ConvolveRow(input.data() + row * in_row, band, out.data + row * out_lines);
    };
    team.ParallelFor(g.batch * g.height.input, GrainFor(in_row), convolve);
  }

  int tasks_;
};

bool WindowsTile(const ConvOp& op, const PrepareArgs& args) {
  const Tensor& filter = args.inputs[ConvOp::kFilter].constant;
  for (int i = 0; i < 2; ++i) {
    const AxisSpec& axis = op.spec.axes[i];
    if (axis.algorithm != PaddingAlgorithm::kExplicit || axis.stride != filter.dim(2 + i) ||
        axis.dilation != 1 || axis.pad_begin + axis.pad_end + axis.output_padding != 0) {
      return false;
    }
  }
  return std::ranges::all_of(args.inputs.list(Conv2dTransposeAttrs::kOutputSize),
                             [](const StaticOperand& size) { return size.meta.numel() == 0; });
}

absl::StatusOr<ConvOp> OpOf(const PrepareArgs& args) {
  if (!args.op.is<Gathering>()) return ConvOp::Of(args);
  const auto& attrs = args.op.as<Gathering>();
  PROA_ASSIGN_OR_RETURN(
      const ConvSpec spec,
      ConvSpec::Parse({attrs.strides, attrs.paddings, {1, 1}, attrs.padding_algorithm, "NHWC"}));
  PROA_ASSIGN_OR_RETURN(Fusion fusion, Fusion::Of(args));
  return ConvOp{spec, std::move(fusion)};
}

std::optional<Method> MethodFor(const ConvOp& op, const PrepareArgs& args) {
  const Tensor& filter = args.inputs[ConvOp::kFilter].constant;
  if (op.spec.layout != Layout::kNhwc || !filter.defined() || filter.numel() == 0 ||
      !op.fusion.BiasIsKnown(args) || op.Reach() > kMaxReach) {
    return std::nullopt;
  }
  if (args.op.is<Gathering>()) return Method::kWindows;
  if (op.spec.transposed) {
    if (op.spec.groups == 1 && WindowsTile(op, args))
      return filter.numel() / filter.dim(0) <= kNarrowWindow ? Method::kNarrowUpsample
                                                             : Method::kUpsample;
  } else if (filter.dim(0) == op.spec.groups && filter.dim(1) == 1) {
    return Method::kDepthwise;
  } else if (op.spec.groups == 1 && op.spec.axes[1].dilation == 1) {
    return Method::kWindows;
  }
  return std::nullopt;
}

// The filter with its second axis moved last: [a, b, h, w] to [a, h, w, b].
absl::StatusOr<Tensor> ChannelsLast(const Tensor& filter) {
  const int64_t channels = filter.dim(1);
  const int64_t taps = filter.dim(2) * filter.dim(3);
  if (taps == 1) return filter;
  PROA_ASSIGN_OR_RETURN(Tensor moved, Tensor::Allocate(DType::kFloat32, filter.shape()));
  const auto* from = filter.data<const float>();
  auto* to = moved.data<float>();
  for (int64_t a = 0; a < filter.dim(0); ++a, from += channels * taps) {
    TransposeMatrix(from, taps, to + a * channels * taps, channels, taps, channels);
  }
  return moved;
}

// A matrix for each row of the filter, or one for all of them.
absl::StatusOr<Prepared> PrepareUpsample(ConvOp op, Method method, const Tensor& filter,
                                         const float* bias) {
  const int64_t depth = filter.dim(0);
  const int64_t matrices = method == Method::kUpsample ? filter.dim(2) : 1;
  const int64_t used = filter.numel() / depth / matrices;
  // A band has room for whole vectors, which AVX2 stores much faster.
  const int64_t columns = method == Method::kUpsample ? used : CeilDiv(used, 8) * 8;
  Prepared conv{std::move(op), method, Gemm(depth, columns)};
  PROA_ASSIGN_OR_RETURN(const Tensor moved, ChannelsLast(filter));
  PROA_ASSIGN_OR_RETURN(const Tensor buffer,
                        Tensor::Allocate(DType::kFloat32, {depth + 1, columns}));
  std::ranges::fill(buffer.values<float>(), 0.0F);
  auto* matrix = buffer.data<float>();
  float* biases = matrix + depth * columns;
  for (int64_t j = 0; j < used && bias != nullptr; ++j) biases[j] = bias[j % filter.dim(1)];
  for (int64_t i = 0; i < matrices; ++i) {
    for (int64_t k = 0; k < depth; ++k)
      std::copy_n(moved.data<const float>() + (k * matrices + i) * used, used,
                  matrix + k * columns);
    PROA_ASSIGN_OR_RETURN(conv.packed.emplace_back(), conv.gemm.Packed(matrix, false, biases));
  }
  return conv;
}

absl::StatusOr<Prepared> PackFilter(const PrepareArgs& args) {
  PROA_ASSIGN_OR_RETURN(ConvOp op, OpOf(args));
  const Method method = MethodFor(op, args).value_or(Method::kWindows);
  const Tensor& filter = args.inputs[ConvOp::kFilter].constant;
  const float* bias = op.fusion.ConstantBias(args);
  if (op.spec.transposed) return PrepareUpsample(std::move(op), method, filter, bias);
  Prepared conv{std::move(op), method, Gemm(filter.numel() / filter.dim(0), filter.dim(0))};
  if (method == Method::kDepthwise) {
    PROA_ASSIGN_OR_RETURN(conv.packed.emplace_back(), PackDepthwise(filter, bias));
  } else {
    PROA_ASSIGN_OR_RETURN(const Tensor moved, ChannelsLast(filter));
    PROA_ASSIGN_OR_RETURN(conv.packed.emplace_back(),
                          conv.gemm.Packed(moved.data<const float>(), true, bias));
    if (conv.op.spec.axes[0].stride == 1 && conv.op.spec.axes[1].stride == 1 &&
        conv.op.spec.axes[0].dilation == 1 && WinogradFilter::Suits(filter)) {
      PROA_ASSIGN_OR_RETURN(conv.winograd, WinogradFilter::Of(filter, bias, args.team));
    }
  }
  return conv;
}

class Conv final : public Kernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const absl::StatusOr<ConvOp> op = OpOf(args);
    return op.ok() && MethodFor(*op, args).has_value();
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(Prepared conv, PackFilter(args));
    if (args.op.is<Gathering>()) conv.factors = args.op.as<Gathering>().factors;
    return std::make_unique<Conv>(std::move(conv));
  }

  explicit Conv(Prepared conv) : conv_(std::move(conv)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    if (conv_.method == Method::kDepthwise) return std::make_shared<Depthwise>(conv_, args);
    if (conv_.method == Method::kUpsample) return std::make_shared<Upsample>(conv_, args);
    if (conv_.method == Method::kNarrowUpsample)
      return std::make_shared<NarrowUpsample>(conv_, args);
    const ConvGeometry g = conv_.Geometry(args);
    const auto is_plain = [](const WindowAxis& axis) {
      return axis.size == 1 && axis.stride == 1 && axis.output == axis.input;
    };
    if (is_plain(g.height) && is_plain(g.width)) return std::make_shared<Pointwise>(conv_, args);
    return std::make_shared<Windows>(conv_, args);
  }

  bool Absorbed(int input) const override {
    return input == ConvOp::kFilter || input == conv_.op.fusion.bias;
  }

 private:
  Prepared conv_;
};

}  // namespace

void RegisterConvKernels(KernelRegistry& registry) {
  const KernelDef kernel{.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                         .accepts = Conv::Accepts,
                         .prepare = Conv::Prepare};
  ConvOp::Register(registry, kernel);
  registry.Add(Gathering::kDef, kernel);
}

}  // namespace proa::phi::cpu
