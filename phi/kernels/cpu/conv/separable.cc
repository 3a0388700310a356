// A depthwise convolution with the pointwise ones around it, a band of lines at a time, so that the
// tensors between them never leave the cache.

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/depthwise.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/parallel/work_stealing.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

using Attrs = FusedSeparableConv2dAttrs;
// One kernel serves both ops, since the inputs of this one are the first five of the other.
using Squeezed = FusedSqueezedConv2dAttrs;
static_assert(int{Squeezed::kDepthwiseBias} == int{Attrs::kDepthwiseBias});

// A task's bands share the second-level cache with the filters. Tensors that are no larger than
// this for each task stay there anyway.
constexpr int64_t kBandFloats = 64 << 10;
// Fewer rows would not repay fetching a pointwise filter for each band.
constexpr int64_t kLeastBandPixels = 96;
constexpr int64_t kMaxReach = 32;

struct Pointwise {
  void Multiply(const float* from, int64_t pixels, const GemmOutput& out) const {
    gemm.Multiply(GemmRows::Dense(from, pixels, gemm.depth()), packed.data<const float>(),
                  {0, gemm.panels()}, out);
  }
  void Multiply(const float* from, int64_t pixels, const GemmOutput& out, Team& team) const {
    GemmSplit(gemm, pixels, 1, team.size())
        .Multiply(gemm, from, packed.data<const float>(), out, team);
  }

  Gemm gemm;
  Tensor packed;
};

struct Stages {
  ConvSpec spec;
  std::optional<Pointwise> expand;
  TileEpilogue after_expand;
  Tensor depthwise;
  TileEpilogue after_depthwise;  // If `project` follows.
  std::optional<Pointwise> project;
  Fusion last;
  bool squeezes = false;
};

class BoundSeparable final : public BoundKernel {
 public:
  BoundSeparable(const Stages& stages, const BindArgs& args)
      : stages_(stages),
        g_(GeometryOf(stages, args)),
        epilogue_(stages.last, ResultShape(), args, /*tiled=*/true),
        in_line_(g_.width.input * g_.in_channels),
        out_line_(g_.width.output * g_.in_channels),
        lines_(g_.batch * g_.height.output),
        tasks_(args.team.size()) {
    const int64_t expanded = stages.expand ? in_line_ : 0;
    const int64_t filtered = stages.project ? out_line_ : 0;
    expanded_floats_ = g_.batch * g_.height.input * expanded;
    filtered_floats_ = lines_ * filtered;
    // With few lines, the tasks' shares would be uneven, or mostly the rows that they both expand.
    if (expanded_floats_ + filtered_floats_ <= 2 * kBandFloats * tasks_ ||
        lines_ < int64_t{6} * tasks_) {
      tasks_ = 1;
      return;
    }
    const int64_t halo = (g_.height.extent() - g_.height.stride) * expanded;
    const int64_t fit = (kBandFloats - halo) / (g_.height.stride * expanded + filtered);
    band_ = std::min(std::max(fit, CeilDiv(kLeastBandPixels, g_.width.output)), g_.height.output);
    expanded_floats_ = ((band_ - 1) * g_.height.stride + g_.height.extent()) * expanded;
    filtered_floats_ = band_ * filtered;
  }

  absl::Status Run(const KernelArgs& args) const override {
    const FlushDenormals flush;
    const auto* input = args.inputs[Attrs::kInput].as<const float>();
    const GemmOutput out{epilogue_.Result(args), epilogue_.Residual(args), epilogue_.tile()};
    if (band_ == 0) {
      RunWhole(input, out, SpaceOf(args, 0), args.team);
    } else {
      Shares shares(lines_, tasks_, band_);
      args.team.Run(tasks_, [&](int task) {
        Interval held;
        while (const auto lines = shares.Take(task))
          RunBands(input, *lines, out, SpaceOf(args, task), held);
      });
    }
    epilogue_.Finish(args);
    if (stages_.squeezes) {
      MeansOfPartialSums(g_, SpaceOf(args, 0).partial_sums,
                         args.outputs[Squeezed::kMeans].as<float>());
    }
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return SharedBytes() + tasks_ * TaskBytes(); }
  size_t retained_bytes() const override { return sizeof(*this) + epilogue_.retained_bytes(); }
  std::string_view implementation() const override { return band_ == 0 ? "stages" : "bands"; }

 private:
  struct Space {
    float* expanded;
    float* filtered;
    float* partial_sums;  // Of all tasks.
  };

  static ConvGeometry GeometryOf(const Stages& stages, const BindArgs& args) {
    const TensorView& x = args.inputs[Attrs::kInput];
    const TensorView& filter = args.inputs[Attrs::kDepthwiseFilter];
    return stages.spec.Geometry({x.dim(0), x.dim(1), x.dim(2), filter.dim(0)}, filter.shape);
  }

  Shape ResultShape() const {
    Shape shape = g_.OutputShape();
    if (stages_.project) shape.back() = stages_.project->gemm.columns();
    return shape;
  }

  size_t SharedBytes() const {
    return epilogue_.scratch_bytes() + (stages_.squeezes ? PartialSumsBytes(g_) : 0);
  }
  size_t ExpandedBytes() const { return AlignUp(expanded_floats_ * sizeof(float)); }
  size_t TaskBytes() const { return ExpandedBytes() + AlignUp(filtered_floats_ * sizeof(float)); }

  Space SpaceOf(const KernelArgs& args, int task) const {
    std::byte* first = args.scratch + SharedBytes() + task * TaskBytes();
    std::byte* sums = stages_.squeezes ? args.scratch + epilogue_.scratch_bytes() : nullptr;
    return {reinterpret_cast<float*>(first), reinterpret_cast<float*>(first + ExpandedBytes()),
            reinterpret_cast<float*>(sums)};
  }

  DepthwiseArgs Depthwise(const float* input, const GemmOutput& out, const Space& space) const {
    const float* from = stages_.expand ? space.expanded : input;
    const auto* packed = stages_.depthwise.data<const float>();
    if (stages_.project)
      return {g_, from, packed, nullptr, stages_.after_depthwise, space.filtered};
    DepthwiseArgs last{g_, from, packed, out.residual, out.epilogue, out.data};
    last.partial_sums = space.partial_sums;
    return last;
  }

  void RunWhole(const float* input, const GemmOutput& out, const Space& space, Team& team) const {
    if (stages_.expand) {
      stages_.expand->Multiply(input, g_.batch * g_.height.input * g_.width.input,
                               {space.expanded, nullptr, stages_.after_expand}, team);
    }
    const DepthwiseArgs depthwise = Depthwise(input, out, space);
    team.ParallelFor(
        lines_, GrainFor(out_line_ * (g_.height.size + 1)),
        [&](int64_t begin, int64_t end, int) { ConvolveDepthwise(depthwise, {begin, end}); });
    if (stages_.project)
      stages_.project->Multiply(space.filtered, lines_ * g_.width.output, out, team);
  }

  // Makes `band`, which holds the rows `held` of the expanded images, hold `needed`.
  void Expand(const Pointwise& expand, const float* input, Interval held, Interval needed,
              float* band) const {
    const int64_t kept = needed.begin < held.begin
                             ? 0
                             : std::clamp<int64_t>(held.end - needed.begin, 0, needed.size());
    if (kept > 0)
      std::memmove(band, band + (needed.begin - held.begin) * in_line_,
                   kept * in_line_ * sizeof(float));
    expand.Multiply(input + (needed.begin + kept) * g_.width.input * expand.gemm.depth(),
                    (needed.size() - kept) * g_.width.input,
                    {band + kept * in_line_, nullptr, stages_.after_expand});
  }

  void RunBands(const float* input, Interval share, const GemmOutput& out, const Space& space,
                Interval& held) const {
    const WindowAxis& height = g_.height;
    DepthwiseArgs depthwise = Depthwise(input, out, space);
    for (int64_t line = share.begin, count = 0; line < share.end; line += count) {
      const int64_t y = line % height.output;
      const int64_t left = std::min(share.end - line, height.output - y);
      count = CeilDiv(left, CeilDiv(left, band_));
      if (stages_.expand) {
        const auto row = [&](int64_t position) {
          return line / height.output * height.input +
                 std::clamp<int64_t>(position, 0, height.input);
        };
        const Interval needed = {row(height.Position(y, 0)),
                                 row(height.Position(y + count - 1, height.size - 1) + 1)};
        Expand(*stages_.expand, input, std::exchange(held, needed), needed, space.expanded);
        depthwise.first_row = needed.begin;
        depthwise.input_is_band = true;
      }
      if (stages_.project) depthwise.first_line = line;
      ConvolveDepthwise(depthwise, {line, line + count});
      if (!stages_.project) continue;
      stages_.project->Multiply(
          space.filtered, count * g_.width.output,
          Advanced(out, line * g_.width.output * stages_.project->gemm.columns()));
    }
  }

  const Stages& stages_;
  ConvGeometry g_;  // Of the depthwise stage.
  Epilogue epilogue_;
  int64_t in_line_;  // In floats.
  int64_t out_line_;
  int64_t lines_;
  int tasks_;
  int64_t band_ = 0;  // In lines of the output; 0 if each stage is done whole.
  int64_t expanded_floats_;
  int64_t filtered_floats_;
};

const float* BiasOf(const PrepareArgs& args, int input) {
  return args.inputs.has(input) ? args.inputs[input].constant.data<const float>() : nullptr;
}

absl::StatusOr<std::optional<Pointwise>> PointwiseOf(const PrepareArgs& args, int filter,
                                                     int bias) {
  if (filter >= args.inputs.size() || !args.inputs.has(filter)) return std::nullopt;
  const Tensor& weights = args.inputs[filter].constant;
  const Gemm gemm(weights.dim(1), weights.dim(0));
  PROA_ASSIGN_OR_RETURN(Tensor packed,
                        gemm.Packed(weights.data<const float>(), true, BiasOf(args, bias)));
  return Pointwise{gemm, std::move(packed)};
}

std::optional<TileEpilogue> InnerEpilogue(std::string_view text) {
  const absl::StatusOr<Chain> chain = Chain::Parse(absl::StrCat(1, ":", text));
  return chain.ok() ? AsTileEpilogue(*chain) : std::nullopt;
}

Attrs AttrsOf(const Op& op) {
  if (op.is<Attrs>()) return op.as<Attrs>();
  const auto& own = op.as<Squeezed>();
  return {own.strides,         own.paddings, own.padding_algorithm, own.dilations,
          own.expand_epilogue, "",           own.epilogue};
}

class Separable final : public Kernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const Attrs attrs = AttrsOf(args.op);
    // The sums are taken in registers, so the epilogue must be done by then.
    if (args.op.is<Squeezed>() && !InnerEpilogue(attrs.epilogue)) return false;
    for (int input = Attrs::kInput + 1; input < std::min<int>(Attrs::kOperands, args.inputs.size());
         ++input) {
      const StaticOperand* weights = args.inputs.optional(input);
      if (weights != nullptr && (!weights->constant.defined() || weights->constant.numel() == 0))
        return false;
    }
    const auto is_near = [](const std::vector<int64_t>& sizes) {
      return std::ranges::all_of(sizes, [](int64_t size) { return size <= kMaxReach; });
    };
    return InnerEpilogue(attrs.expand_epilogue) && InnerEpilogue(attrs.depthwise_epilogue) &&
           is_near(attrs.strides) && is_near(attrs.paddings) && is_near(attrs.dilations);
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    const Attrs attrs = AttrsOf(args.op);
    const Tensor& filter = args.inputs[Attrs::kDepthwiseFilter].constant;
    Stages stages{
        .after_expand = InnerEpilogue(attrs.expand_epilogue).value_or(TileEpilogue()),
        .after_depthwise = InnerEpilogue(attrs.depthwise_epilogue).value_or(TileEpilogue()),
        .squeezes = args.op.is<Squeezed>()};
    PROA_ASSIGN_OR_RETURN(stages.spec,
                          ConvSpec::Parse({attrs.strides, attrs.paddings, attrs.dilations,
                                           attrs.padding_algorithm, "NHWC", filter.dim(0)}));
    PROA_ASSIGN_OR_RETURN(stages.expand,
                          PointwiseOf(args, Attrs::kExpandFilter, Attrs::kExpandBias));
    PROA_ASSIGN_OR_RETURN(stages.depthwise,
                          PackDepthwise(filter, BiasOf(args, Attrs::kDepthwiseBias)));
    PROA_ASSIGN_OR_RETURN(stages.project,
                          PointwiseOf(args, Attrs::kProjectFilter, Attrs::kProjectBias));
    const int operands = stages.squeezes ? 0 : args.inputs.arity().count(Attrs::kOperands);
    PROA_ASSIGN_OR_RETURN(stages.last.chain,
                          Chain::Parse(absl::StrCat(1 + operands, ":", attrs.epilogue)));
    if (operands > 0) stages.last.operands = Attrs::kOperands;
    return std::make_unique<Separable>(std::move(stages));
  }

  explicit Separable(Stages stages) : stages_(std::move(stages)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    return std::make_shared<BoundSeparable>(stages_, args);
  }
  bool Absorbed(int input) const override {
    return input != Attrs::kInput && input != Attrs::kOperands;
  }

 private:
  Stages stages_;
};

}  // namespace

void RegisterSeparableKernels(KernelRegistry& registry) {
  for (const OpDef* def : {&Attrs::kDef, &Squeezed::kDef}) {
    registry.Add(*def, {.key = {.backend = Backend::kCpu, .dtype = DType::kFloat32},
                        .accepts = Separable::Accepts,
                        .prepare = Separable::Prepare});
  }
}

}  // namespace proa::phi::cpu
