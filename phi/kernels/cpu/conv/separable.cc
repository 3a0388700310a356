#include "proa/phi/kernels/cpu/conv/separable.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "proa/phi/kernels/cpu/conv/channel_sums.h"
#include "proa/phi/kernels/cpu/conv/conv_algorithms.h"
#include "proa/phi/kernels/cpu/conv/depthwise.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/parallel/work_stealing.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

using Attrs = FusedConvBlockAttrs;

// A task's bands share the second-level cache with the filters. Tensors that are no larger than
// this for each task stay there anyway.
constexpr int64_t kBandFloats = 64 << 10;
// Each band fetches the pointwise filters again, which with fewer pixels would take most of its
// time.
constexpr int64_t kLeastBandPixels = 96;
// The rest of the depthwise epilogue runs on about this much at a time, in the first-level cache.
constexpr int64_t kFinishedFloats = 4 << 10;

// A convolution, bound to the shape of its input.
struct Stage {
  Stage(const PackedConv& conv, const Shape& input, const TensorView& filter, const BindArgs& args)
      : conv(conv),
        geometry(conv.op.spec.Geometry(input, filter.shape)),
        epilogue(conv.op.fusion, geometry.OutputShape(), args, /*tiled=*/true) {}

  int64_t pixels() const { return geometry.batch * geometry.height.output * geometry.width.output; }
  // In one line of the result.
  int64_t line_floats() const { return geometry.width.output * geometry.out_channels; }

  // For lines from `first_line` on, which go to `band`.
  GemmOutput Output(const KernelArgs& args, int64_t first_line, float* band) const {
    return {band, epilogue.Residual(args, first_line * line_floats()), epilogue.tile()};
  }
  void FinishLines(const KernelArgs& args, Interval lines, float* band) const {
    epilogue.FinishBand(args, {lines.begin * line_floats(), lines.end * line_floats()}, band);
  }

  const PackedConv& conv;
  ConvGeometry geometry;
  Epilogue epilogue;
};

std::optional<Stage> ExpandStage(absl::Span<const PackedConv> stages, const ConvInput& input,
                                 const BindArgs& args) {
  if (stages.front().method == ConvMethod::kDepthwise) return std::nullopt;
  return Stage(stages.front(), input.shape(), args.inputs.list(Attrs::kFilters).front(), args);
}

std::optional<Stage> ProjectStage(absl::Span<const PackedConv> stages, const Stage& depthwise,
                                  const BindArgs& args) {
  if (stages.back().method == ConvMethod::kDepthwise) return std::nullopt;
  return Stage(stages.back(), depthwise.epilogue.output_shape(),
               args.inputs.list(Attrs::kFilters).back(), args);
}

class Separable final : public BoundKernel {
 public:
  Separable(absl::Span<const PackedConv> stages, absl::Span<const int64_t> scales,
            bool sums_channels, const BindArgs& args)
      : scales_(scales),
        expand_(ExpandStage(stages, InputOf(args, scales), args)),
        depthwise_(stages[expand_ ? 1 : 0],
                   expand_ ? expand_->epilogue.output_shape() : InputOf(args, scales).shape(),
                   args.inputs.list(Attrs::kFilters)[expand_ ? 1 : 0], args),
        project_(ProjectStage(stages, depthwise_, args)),
        lines_(depthwise_.geometry.batch * depthwise_.geometry.height.output),
        threads_(args.team.size()),
        source_bytes_(PointwiseBandBytes(InputOf(args, scales))) {
    if (sums_channels) {
      const TensorView& out = args.outputs[Attrs::kOut];
      sums_ = ChannelSums{out.dim(0), out.dim(1), out.dim(2), out.dim(3)};
    }
    bool enlarges = false;
    for (const Stage* stage :
         {expand_ ? &*expand_ : nullptr, &depthwise_, project_ ? &*project_ : nullptr}) {
      if (stage == nullptr) continue;
      enlarges |= stage->epilogue.enlarges();
      epilogue_bytes_ = std::max(epilogue_bytes_, stage->epilogue.scratch_bytes());
      retained_bytes_ += stage->epilogue.retained_bytes();
    }
    if (expand_) expanded_floats_ = Product(expand_->epilogue.output_shape());
    if (project_) filtered_floats_ = Product(depthwise_.epilogue.output_shape());
    // With few lines, the tasks' shares would be uneven, or mostly the rows that they both expand.
    if (!enlarges && expanded_floats_ + filtered_floats_ > 2 * kBandFloats * threads_ &&
        lines_ >= int64_t{6} * threads_) {
      ChooseBands();
    }
  }

  absl::Status Run(const KernelArgs& args) const override {
    const FlushDenormals flush;
    if (band_lines_ == 0) {
      RunWhole(args);
    } else {
      WorkStealer stealer(lines_, threads_, band_lines_);
      args.team.Run(threads_, [&](int task) {
        Interval held;
        while (const auto lines = stealer.Take(task)) RunBands(args, *lines, task, held);
      });
    }
    if (sums_ && args.outputs[Attrs::kMeans].data != nullptr)
      sums_->WriteMeans(PartialSums(args), args.outputs[Attrs::kMeans].as<float>());
    return absl::OkStatus();
  }

  size_t scratch_bytes() const override { return BandsOffset(band_lines_ == 0 ? 1 : threads_); }
  size_t retained_bytes() const override { return retained_bytes_; }
  std::string_view implementation() const override { return band_lines_ == 0 ? "stages" : "bands"; }

 private:
  void ChooseBands() {
    const ConvGeometry& g = depthwise_.geometry;
    const int64_t expanded = expand_ ? expand_->line_floats() : 0;
    const int64_t filtered = project_ ? depthwise_.line_floats() : 0;
    const int64_t halo = (g.height.extent() - g.height.stride) * expanded;
    const int64_t fit = (kBandFloats - halo) / (g.height.stride * expanded + filtered);
    band_lines_ =
        std::min(std::max(fit, CeilDiv(kLeastBandPixels, g.width.output)), g.height.output);
    expanded_floats_ = ((band_lines_ - 1) * g.height.stride + g.height.extent()) * expanded;
    filtered_floats_ = band_lines_ * filtered;
  }

  // The scratch space has the epilogues' part, the partial sums, a band of the source for each
  // task, and then each task's results of the expanding and the depthwise stage.
  size_t SourceOffset(int task) const {
    return epilogue_bytes_ + (sums_ ? sums_->bytes() : 0) + task * source_bytes_;
  }
  size_t ExpandedBytes() const { return AlignUp(expanded_floats_ * sizeof(float)); }
  size_t BandsOffset(int task) const {
    return SourceOffset(threads_) +
           task * (ExpandedBytes() + AlignUp(filtered_floats_ * sizeof(float)));
  }
  static float* At(const KernelArgs& args, size_t offset) {
    return reinterpret_cast<float*>(args.scratch + offset);
  }
  float* PartialSums(const KernelArgs& args) const { return At(args, epilogue_bytes_); }
  float* Expanded(const KernelArgs& args, int task) const { return At(args, BandsOffset(task)); }
  // Where the depthwise stage's results go: the output, if it is the last stage.
  float* Filtered(const KernelArgs& args, int task) const {
    return project_ ? At(args, BandsOffset(task) + ExpandedBytes())
                    : args.outputs[Attrs::kOut].as<float>();
  }

  // Computes some lines of the depthwise stage, and finishes and sums them unless its epilogue
  // enlarges them. `input` holds its rows from `first_row` on, and `out` its lines from
  // `first_line`.
  void Filter(const KernelArgs& args, const float* input, int64_t first_row, float* out,
              int64_t first_line, Interval lines) const {
    const Epilogue& epilogue = depthwise_.epilogue;
    const int64_t line_floats = depthwise_.line_floats();
    DepthwiseArgs depthwise{.geometry = depthwise_.geometry,
                            .input = input,
                            .packed = depthwise_.conv.weights(),
                            .residual = epilogue.Residual(args, first_line * line_floats),
                            .epilogue = epilogue.tile(),
                            .out = out,
                            .first_row = first_row,
                            .first_line = first_line,
                            .input_is_band = expand_ && band_lines_ > 0};
    const bool sums = sums_ && !project_;
    if (sums && !epilogue.has_rest()) depthwise.partial_sums = PartialSums(args);
    if (!epilogue.has_rest() || epilogue.enlarges()) return ConvolveDepthwise(depthwise, lines);
    const int64_t step = 1 + kFinishedFloats / std::max<int64_t>(line_floats, 1);
    for (int64_t line = lines.begin; line < lines.end; line += step) {
      const Interval part = {line, std::min(line + step, lines.end)};
      float* band = out + (line - first_line) * line_floats;
      ConvolveDepthwise(depthwise, part);
      depthwise_.FinishLines(args, part, band);
      if (sums) sums_->SumLines(band, part, PartialSums(args));
    }
  }

  void RunWhole(const KernelArgs& args) const {
    const ConvInput source = InputOf(args, scales_);
    auto* out = args.outputs[Attrs::kOut].as<float>();
    if (expand_) {
      const PackedConv& conv = expand_->conv;
      const GemmOutput result =
          expand_->Output(args, 0, expand_->epilogue.Result(args, Expanded(args, 0)));
      GemmSplit(conv.gemm, expand_->pixels(), 1, threads_)
          .Run(args.team, [&](Interval pixels, Interval panels, int task) {
            ConvolvePointwise(conv, source, pixels, panels,
                              Advanced(result, pixels.begin * conv.gemm.columns()),
                              At(args, SourceOffset(task)));
          });
      expand_->epilogue.Finish(args, Expanded(args, 0));
    }

    const float* input = expand_ ? Expanded(args, 0) : source.data();
    float* filtered = Filtered(args, 0);
    args.team.ParallelFor(
        lines_, GrainFor(depthwise_.line_floats() * (depthwise_.geometry.height.size + 1)),
        [&](int64_t begin, int64_t end, int) {
          Filter(args, input, 0, depthwise_.epilogue.Result(args, filtered), 0, {begin, end});
        });
    if (depthwise_.epilogue.enlarges()) depthwise_.epilogue.Finish(args, filtered);

    if (project_) {
      const Gemm& gemm = project_->conv.gemm;
      GemmSplit(gemm, project_->pixels(), 1, threads_)
          .Multiply(gemm, filtered, project_->conv.weights(),
                    project_->Output(args, 0, project_->epilogue.Result(args)), args.team);
      project_->epilogue.Finish(args);
    }

    if (sums_ && (project_ || depthwise_.epilogue.enlarges())) {
      const ChannelSums& sums = *sums_;
      const int64_t line_floats = sums.width * sums.channels;
      args.team.ParallelFor(
          sums.batch * sums.height, GrainFor(line_floats), [&](int64_t begin, int64_t end, int) {
            sums.SumLines(out + begin * line_floats, {begin, end}, PartialSums(args));
          });
    }
  }

  // Makes the task's band, which holds the rows `held` of the expanded images, hold `needed`.
  void ExpandBand(const Stage& expand, const KernelArgs& args, int task, Interval held,
                  Interval needed) const {
    float* band = Expanded(args, task);
    const int64_t row_floats = expand.line_floats();
    const int64_t kept = needed.begin < held.begin
                             ? 0
                             : std::clamp<int64_t>(held.end - needed.begin, 0, needed.size());
    if (kept > 0)
      std::memmove(band, band + (needed.begin - held.begin) * row_floats,
                   kept * row_floats * sizeof(float));
    const Interval rows = {needed.begin + kept, needed.end};
    const int64_t width = expand.geometry.width.output;
    band += kept * row_floats;
    ConvolvePointwise(expand.conv, InputOf(args, scales_), {rows.begin * width, rows.end * width},
                      {0, expand.conv.gemm.panels()}, expand.Output(args, rows.begin, band),
                      At(args, SourceOffset(task)));
    expand.FinishLines(args, rows, band);
  }

  void ProjectBand(const Stage& project, const KernelArgs& args, int task, Interval lines) const {
    const Gemm& gemm = project.conv.gemm;
    float* band = args.outputs[Attrs::kOut].as<float>() + lines.begin * project.line_floats();
    gemm.Multiply(GemmRows::Dense(Filtered(args, task),
                                  lines.size() * project.geometry.width.output, gemm.depth()),
                  project.conv.weights(), {0, gemm.panels()},
                  project.Output(args, lines.begin, band));
    project.FinishLines(args, lines, band);
    if (sums_) sums_->SumLines(band, lines, PartialSums(args));
  }

  void RunBands(const KernelArgs& args, Interval share, int task, Interval& held) const {
    const WindowAxis& height = depthwise_.geometry.height;
    const float* input =
        expand_ ? Expanded(args, task) : args.inputs[Attrs::kPieces].as<const float>();
    for (int64_t line = share.begin, count = 0; line < share.end; line += count) {
      const int64_t y = line % height.output;
      const int64_t left = std::min(share.end - line, height.output - y);
      count = CeilDiv(left, CeilDiv(left, band_lines_));
      if (expand_) {
        const auto row = [&](int64_t position) {
          return line / height.output * height.input +
                 std::clamp<int64_t>(position, 0, height.input);
        };
        const Interval needed = {row(height.Position(y, 0)),
                                 row(height.Position(y + count - 1, height.size - 1) + 1)};
        ExpandBand(*expand_, args, task, std::exchange(held, needed), needed);
      }
      Filter(args, input, held.begin, Filtered(args, task), project_ ? line : 0,
             {line, line + count});
      if (project_) ProjectBand(*project_, args, task, {line, line + count});
    }
  }

  absl::Span<const int64_t> scales_;
  const std::optional<Stage> expand_;
  const Stage depthwise_;
  const std::optional<Stage> project_;
  std::optional<ChannelSums> sums_;
  int64_t lines_;  // Of the depthwise stage's result, in all images.
  int threads_;
  size_t source_bytes_;
  size_t epilogue_bytes_ = 0;
  size_t retained_bytes_ = sizeof(*this);
  int64_t band_lines_ = 0;  // 0 if each stage is done whole.
  int64_t expanded_floats_ = 0;
  int64_t filtered_floats_ = 0;
};

}  // namespace

std::shared_ptr<const BoundKernel> BindSeparable(absl::Span<const PackedConv> stages,
                                                 absl::Span<const int64_t> scales,
                                                 bool sums_channels, const BindArgs& args) {
  return std::make_shared<Separable>(stages, scales, sums_channels, args);
}

}  // namespace proa::phi::cpu
