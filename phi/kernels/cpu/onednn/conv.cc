#include "proa/phi/kernels/cpu/onednn/conv.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/conv_im2col.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/onednn/empty_sum.h"
#include "proa/phi/kernels/cpu/onednn/primitive.h"
#include "proa/phi/kernels/op_views/conv_op.h"

namespace proa::phi::cpu::onednn {
namespace {

using Desc = dnnl::memory::desc;
using Format = dnnl::memory::format_tag;

// oneDNN's kernels keep offsets in 32 bits.
constexpr int64_t kMaxReach = 256;
// Stands for an unknown height or width while the filter's format is chosen.
constexpr int64_t kUsualSize = 56;

// Paddle's filter, in oneDNN's terms: [groups, out, in, h, w], without the groups if there is one.
Desc PlainFilter(const ConvGeometry& g, bool transposed) {
  const int64_t outs = g.out_channels / g.groups;
  const int64_t ins = g.in_channels / g.groups;
  const int64_t taps = g.height.size * g.width.size;
  dnnl::memory::dims dims = {outs, ins, g.height.size, g.width.size};
  dnnl::memory::dims strides = {transposed ? taps : ins * taps, transposed ? outs * taps : taps,
                                g.width.size, 1};
  if (g.groups > 1) {
    dims.insert(dims.begin(), g.groups);
    strides.insert(strides.begin(), outs * ins * taps);
  }
  return StridedFloats(dims, strides);
}

Desc Input(const ConvGeometry& g, Format format) {
  return Floats({g.batch, g.in_channels, g.height.input, g.width.input}, format);
}

Desc Output(const ConvGeometry& g, Format format) {
  return Floats({g.batch, g.out_channels, g.height.output, g.width.output}, format);
}

// Always channels-last, which is where oneDNN's fast kernels are. It chooses the filter's format.
dnnl::primitive_desc Candidates(const ConvOp& op, const ConvGeometry& g) {
  const WindowAxis& h = g.height;
  const WindowAxis& w = g.width;
  const Desc filter = Floats(PlainFilter(g, op.spec.transposed).get_dims(), Format::any);
  const Desc bias = op.fusion.bias ? Floats({g.out_channels}, Format::x) : Desc();
  if (op.spec.transposed) {
    return dnnl::deconvolution_forward::primitive_desc(
        Engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::deconvolution_direct,
        Input(g, Format::nhwc), filter, bias, Output(g, Format::nhwc), {h.stride, w.stride},
        {h.dilation - 1, w.dilation - 1}, {h.pad_begin, w.pad_begin}, {h.pad_end, w.pad_end},
        Attributes());
  }
  return dnnl::convolution_forward::primitive_desc(
      Engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
      Input(g, Format::nhwc), filter, bias, Output(g, Format::nhwc), {h.stride, w.stride},
      {h.dilation - 1, w.dilation - 1}, {h.pad_begin, w.pad_begin}, {h.overhang(), w.overhang()},
      Attributes());
}

// oneDNN may run a filter as large as the image as an inner product, with "ip:" in the name of the
// implementation. With one output channel, that pairs the image's elements with the wrong weights.
dnnl::primitive_desc Describe(const ConvOp& op, const ConvGeometry& g) {
  dnnl::primitive_desc description = Candidates(op, g);
  while (absl::StrContains(description.impl_info_str(), "ip:")) {
    if (!description.next_impl()) throw dnnl::error(dnnl_unimplemented, "no sound convolution");
  }
  return description;
}

struct PackedFilter {
  Desc format;
  std::shared_ptr<Storage> storage;
};

// A copy in another format, kept in scratch space for the length of a run.
struct Staging {
  Primitive reorder;
  size_t offset;
};

// If this shape's kernel wants the filter in another format than it has, as always when it is not
// a constant, each run reorders it. That costs time, but keeps no second copy.
// Where oneDNN has no fast kernel, as for some dilations and strides, Im2colConv takes its place.
class BoundConv final : public BoundKernel {
 public:
  BoundConv(const ConvOp& op, const PackedFilter* packed, const ConvGeometry& g,
            const dnnl::primitive_desc& description, const BindArgs& args)
      : op_(op),
        packed_(packed),
        geometry_(g),
        epilogue_(op.fusion, g.OutputShape(), args, /*tiled=*/false),
        staged_bytes_(epilogue_.scratch_bytes()) {
    Desc weights = PlainFilter(g, op.spec.transposed);
    Desc source = Input(g, Format::nchw);
    Desc sums = Output(g, Format::nchw);
    if (IsReference(description)) {
      planar_.emplace(op.spec.transposed ? Untransposed(g) : g, args.team.size());
      scratchpad_bytes_ = planar_->scratch_bytes();
    } else {
      scratchpad_bytes_ = conv_.emplace(description).scratch_bytes();
      weights = description.weights_desc(0);
      source = description.src_desc(0);
      sums = description.dst_desc(0);
    }
    const Desc filter = packed != nullptr ? packed->format : PlainFilter(g, op.spec.transposed);
    const Format format = g.layout == Layout::kNhwc ? Format::nhwc : Format::nchw;
    filter_ = Stage(filter, weights, weights);
    input_ = Stage(Input(g, format), source, source);
    output_ = Stage(sums, Output(g, format), sums);
  }

  absl::Status Run(const KernelArgs& args) const override {
    return Guarded(args.team, [&] {
      std::byte* scratchpad = args.scratch + staged_bytes_;
      const auto staged = [&](const std::optional<Staging>& staging,
                              const void* data) -> const void* {
        if (!staging) return data;
        std::byte* copy = args.scratch + staging->offset;
        staging->reorder.Run({{DNNL_ARG_FROM, data}, {DNNL_ARG_TO, copy}}, scratchpad, args.team);
        return copy;
      };
      const void* filter =
          packed_ != nullptr ? packed_->storage->data() : args.inputs[ConvOp::kFilter].data;
      void* result = epilogue_.Result(args);
      void* sums = output_ ? args.scratch + output_->offset : result;
      Convolve(static_cast<const float*>(staged(input_, args.inputs[ConvOp::kImage].data)),
               static_cast<const float*>(staged(filter_, filter)), op_.fusion.Bias(args),
               static_cast<float*>(sums), scratchpad, args.team);
      if (output_) {
        output_->reorder.Run({{DNNL_ARG_FROM, sums}, {DNNL_ARG_TO, result}}, scratchpad, args.team);
      }
      epilogue_.Finish(args);
      return absl::OkStatus();
    });
  }

  size_t scratch_bytes() const override { return staged_bytes_ + scratchpad_bytes_; }
  size_t retained_bytes() const override { return Primitive::kRetainedBytes; }
  std::string_view implementation() const override {
    return conv_ ? conv_->implementation() : "im2col";
  }

 private:
  void Convolve(const float* x, const float* filter, const float* bias, float* sums,
                std::byte* scratch, Team& team) const {
    if (conv_) {
      conv_->Run({{DNNL_ARG_SRC, x},
                  {DNNL_ARG_WEIGHTS, filter},
                  {DNNL_ARG_BIAS, bias},
                  {DNNL_ARG_DST, sums}},
                 scratch, team);
    }
    if (!planar_) return;
    if (!op_.spec.transposed) return planar_->Forward(x, filter, bias, sums, team, scratch);
    planar_->InputGrad(filter, x, sums, team, scratch);
    const ConvGeometry& g = geometry_;
    const int64_t pixels = g.height.output * g.width.output;
    for (int64_t plane = 0; bias != nullptr && plane < g.batch * g.out_channels; ++plane) {
      const float shift = bias[plane % g.out_channels];
      for (float& sum : absl::MakeSpan(sums + plane * pixels, pixels)) sum += shift;
    }
  }

  std::optional<Staging> Stage(const Desc& from, const Desc& to, const Desc& copy) {
    if (from == to) return std::nullopt;
    Staging staging{Primitive::Reorder(from, to), staged_bytes_};
    staged_bytes_ += AlignUp(copy.get_size());
    scratchpad_bytes_ = std::max(scratchpad_bytes_, staging.reorder.scratch_bytes());
    return staging;
  }

  const ConvOp& op_;
  const PackedFilter* packed_;
  ConvGeometry geometry_;
  std::optional<Primitive> conv_;
  std::optional<Im2colConv> planar_;  // Instead.
  Epilogue epilogue_;
  size_t staged_bytes_;
  size_t scratchpad_bytes_ = 0;
  std::optional<Staging> filter_;
  std::optional<Staging> input_;
  std::optional<Staging> output_;
};

// The geometry of a likely input. Sizes that the model fixes are kept, if the filter fits in them.
ConvGeometry LikelyGeometry(const ConvSpec& spec, const TensorMeta& input, const Tensor& filter) {
  const Image<Dim> known = ImageOf(input, spec.layout);
  const auto size = [&](int axis, Dim dim) {
    const AxisSpec& own = spec.axes[axis];
    const int64_t least =
        spec.transposed ? own.pad_begin + own.pad_end + 1 : filter.dim(2 + axis) * own.dilation;
    return std::max(dim.is_number() ? dim.number() : kUsualSize, least);
  };
  ConvSpec channels_first = spec;
  channels_first.layout = Layout::kNchw;
  const int64_t channels = spec.transposed ? filter.dim(0) : filter.dim(1) * spec.groups;
  return channels_first.Geometry({1, channels, size(0, known.height), size(1, known.width)},
                                 filter.shape());
}

absl::StatusOr<PackedFilter> Pack(const ConvOp& op, const PrepareArgs& args) {
  const Tensor& filter = args.inputs[ConvOp::kFilter].constant;
  const ConvGeometry g = LikelyGeometry(op.spec, args.inputs[ConvOp::kImage].meta, filter);
  PackedFilter packed{Describe(op, g).weights_desc(0)};
  const Primitive reorder = Primitive::Reorder(PlainFilter(g, op.spec.transposed), packed.format);
  const auto& allocator = HostAllocator::Default();
  PROA_ASSIGN_OR_RETURN(packed.storage, Storage::Allocate(allocator, packed.format.get_size()));
  PROA_ASSIGN_OR_RETURN(const auto scratch, Storage::Allocate(allocator, reorder.scratch_bytes()));
  reorder.Run({{DNNL_ARG_FROM, filter.raw()}, {DNNL_ARG_TO, packed.storage->data()}},
              scratch->data(), args.team);
  return packed;
}

class Conv final : public Kernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const absl::StatusOr<ConvOp> op = ConvOp::Of(args);
    const auto fits = [](const AxisSpec& axis) { return axis.output_padding < axis.stride; };
    return op.ok() && op->Reach() <= kMaxReach && std::ranges::all_of(op->spec.axes, fits);
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(ConvOp op, ConvOp::Of(args));
    const Tensor& filter = args.inputs[ConvOp::kFilter].constant;
    std::optional<PackedFilter> packed;
    if (filter.defined() && filter.numel() > 0) {
      PROA_ASSIGN_OR_RETURN(packed, Guarded(args.team, [&] { return Pack(op, args); }));
    }
    return std::make_unique<Conv>(std::move(op), std::move(packed));
  }

  Conv(ConvOp op, std::optional<PackedFilter> packed)
      : op_(std::move(op)), packed_(std::move(packed)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    const ConvGeometry g = op_.Geometry(args);
    if (args.inputs[ConvOp::kImage].numel() == 0 || args.outputs[0].numel() == 0) {
      const int64_t run = g.layout == Layout::kNhwc ? 1 : g.height.output * g.width.output;
      return std::make_shared<EmptySum>(op_.fusion, g.OutputShape(), g.out_channels, run, args);
    }
    return Guarded(args.team, [&]() -> absl::StatusOr<std::shared_ptr<const BoundKernel>> {
      return std::make_shared<BoundConv>(op_, packed_ ? &*packed_ : nullptr, g, Describe(op_, g),
                                         args);
    });
  }

  bool Absorbed(int input) const override { return packed_ && input == ConvOp::kFilter; }

 private:
  ConvOp op_;
  std::optional<PackedFilter> packed_;
};

}  // namespace

void RegisterConvKernels(KernelRegistry& registry) {
  ConvOp::Register(registry, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                              .name = "onednn",
                              .accepts = Conv::Accepts,
                              .prepare = Conv::Prepare,
                              .priority = Priority::kFallback});
}

}  // namespace proa::phi::cpu::onednn
