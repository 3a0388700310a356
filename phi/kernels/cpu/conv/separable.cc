#include "proa/phi/kernels/cpu/conv/separable.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proa/phi/kernels/cpu/conv/channel_sums.h"
#include "proa/phi/kernels/cpu/conv/conv_algorithms.h"
#include "proa/phi/kernels/cpu/conv/depthwise.h"
#include "proa/phi/kernels/cpu/conv/narrow_depthwise.h"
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
constexpr int64_t kBandBytes = 256 << 10;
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
        epilogue(conv.op.fusion, geometry.OutputShape(), args, /*tiled=*/true, conv.sink.get()) {}

  int64_t pixels() const { return geometry.batch * geometry.height.output * geometry.width.output; }
  int64_t element_bytes() const { return BytesOf(conv.op.fusion.chain.result_dtype()); }
  int64_t bytes() const { return Product(epilogue.output_shape()) * element_bytes(); }
  // In one line of the result.
  int64_t line_elements() const { return geometry.width.output * geometry.out_channels; }
  int64_t line_bytes() const { return line_elements() * element_bytes(); }

  // For lines from `first_line` on, which go to `band`.
  GemmOutput Output(const KernelArgs& args, int64_t first_line, void* band) const {
    return epilogue.Output(args, first_line * line_elements(), band);
  }
  void FinishLines(const KernelArgs& args, Interval lines, void* band) const {
    epilogue.FinishBand(args, {lines.begin * line_elements(), lines.end * line_elements()}, band);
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
        source_bytes_(expand_ ? PointwiseBandBytes(InputOf(args, scales)) : 0) {
    if (depthwise_.epilogue.has_sink()) {
      narrow_.emplace(depthwise_.conv, depthwise_.geometry);
      retained_bytes_ += narrow_->retained_bytes();
      source_bytes_ = std::max(source_bytes_, narrow_->scratch_bytes());
    }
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
    if (expand_) expanded_bytes_ = expand_->bytes();
    if (project_) {
      filtered_bytes_ = depthwise_.bytes();
      const Shape& shape = depthwise_.epilogue.output_shape();
      const TensorView filtered{nullptr, shape, project_->conv.gemm.dtype()};
      source_bytes_ = std::max(source_bytes_, PointwiseBandBytes({{&filtered, 1}, {}, nullptr}));
    }
    // With few lines, the tasks' shares would be uneven, or mostly the rows that they both expand.
    if (!enlarges && expanded_bytes_ + filtered_bytes_ > 2 * kBandBytes * threads_ &&
        lines_ >= int64_t{6} * threads_) {
      ChooseBands();
    }
    const auto narrowest = std::ranges::min_element(stages, {}, [](const PackedConv& stage) {
                             return BytesOf(stage.gemm.dtype());
                           })->gemm.dtype();
    name_ = absl::StrCat(PrefixOf(narrowest), band_lines_ == 0 ? "stages" : "bands");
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
  std::string_view implementation() const override { return name_; }

 private:
  void ChooseBands() {
    const ConvGeometry& g = depthwise_.geometry;
    const int64_t expanded = expand_ ? expand_->line_bytes() : 0;
    const int64_t filtered = project_ ? depthwise_.line_bytes() : 0;
    const int64_t halo = (g.height.extent() - g.height.stride) * expanded;
    const int64_t fit = (kBandBytes - halo) / (g.height.stride * expanded + filtered);
    band_lines_ =
        std::min(std::max(fit, CeilDiv(kLeastBandPixels, g.width.output)), g.height.output);
    expanded_bytes_ = ((band_lines_ - 1) * g.height.stride + g.height.extent()) * expanded;
    filtered_bytes_ = band_lines_ * filtered;
  }

  // The scratch space has the epilogues' part, the partial sums, what each task's stages need while
  // they read their inputs, and then each task's results of the expanding and the depthwise stage.
  size_t SourceOffset(int task) const {
    return epilogue_bytes_ + (sums_ ? sums_->bytes() : 0) + task * source_bytes_;
  }
  size_t BandsOffset(int task) const {
    return SourceOffset(threads_) + task * (AlignUp(expanded_bytes_) + AlignUp(filtered_bytes_));
  }
  float* PartialSums(const KernelArgs& args) const {
    return reinterpret_cast<float*>(args.scratch + epilogue_bytes_);
  }
  float* Source(const KernelArgs& args, int task) const {
    return reinterpret_cast<float*>(args.scratch + SourceOffset(task));
  }
  std::byte* Expanded(const KernelArgs& args, int task) const {
    return args.scratch + BandsOffset(task);
  }
  // Where the depthwise stage's results go: the output, if it is the last stage.
  std::byte* Filtered(const KernelArgs& args, int task) const {
    return project_ ? Expanded(args, task) + AlignUp(expanded_bytes_)
                    : static_cast<std::byte*>(args.outputs[Attrs::kOut].data);
  }

  // Computes some lines of the depthwise stage, and finishes and sums them unless its epilogue
  // enlarges them. `input` holds its rows from `first_row` on, and `result` its lines from
  // `first_line`.
  void Filter(const KernelArgs& args, const void* input, int64_t first_row, void* result,
              int64_t first_line, Interval lines, int task) const {
    const Epilogue& epilogue = depthwise_.epilogue;
    const int64_t line_elements = depthwise_.line_elements();
    const GemmOutput out = depthwise_.Output(args, first_line, result);
    DepthwiseArgs depthwise{.geometry = depthwise_.geometry,
                            .input = static_cast<const float*>(input),
                            .packed = depthwise_.conv.weights(),
                            .residual = out.residual,
                            .epilogue = out.epilogue,
                            .out = out.data,
                            .first_row = first_row,
                            .first_line = first_line,
                            .input_is_band = expand_ && band_lines_ > 0};
    const bool sums = sums_ && !project_ && !epilogue.enlarges();
    const bool finishes = epilogue.has_rest() && !epilogue.enlarges();
    if (!narrow_ && !finishes) {
      if (sums) depthwise.partial_sums = PartialSums(args);
      return ConvolveDepthwise(depthwise, lines);
    }
    const int64_t step = 1 + kFinishedFloats / std::max<int64_t>(line_elements, 1);
    for (int64_t line = lines.begin; line < lines.end; line += step) {
      const Interval part = {line, std::min(line + step, lines.end)};
      const int64_t offset = (line - first_line) * line_elements;
      if (narrow_) {
        narrow_->Run(input, first_row, part, out.target.Advanced(offset),
                     args.scratch + SourceOffset(task));
      } else {
        ConvolveDepthwise(depthwise, part);
        depthwise_.FinishLines(args, part, out.data + offset);
      }
      if (sums)
        sums_->SumLines(static_cast<const float*>(result) + offset, part, PartialSums(args));
    }
  }

  // Runs a pointwise stage whole, on all threads.
  void RunPointwise(const Stage& stage, const KernelArgs& args, const ConvInput& input,
                    void* out) const {
    const Gemm& gemm = stage.conv.gemm;
    const GemmOutput result = stage.Output(args, 0, stage.epilogue.Result(args, out));
    GemmSplit(gemm, stage.pixels(), 1, threads_)
        .Run(args.team, [&](Interval pixels, Interval panels, int task) {
          ConvolvePointwise(stage.conv, input, pixels, panels,
                            Advanced(result, pixels.begin * gemm.columns()), Source(args, task));
        });
    stage.epilogue.Finish(args, out);
  }

  // The depthwise stage's results from some line on, as the input of the next.
  TensorView FilteredView(const Stage& project, const KernelArgs& args, int task) const {
    return {Filtered(args, task), depthwise_.epilogue.output_shape(), project.conv.gemm.dtype()};
  }

  void RunWhole(const KernelArgs& args) const {
    const ConvInput source = InputOf(args, scales_);
    void* out = args.outputs[Attrs::kOut].data;
    if (expand_) RunPointwise(*expand_, args, source, Expanded(args, 0));

    const void* input = expand_ ? static_cast<const void*>(Expanded(args, 0)) : source.data();
    void* filtered = Filtered(args, 0);
    args.team.ParallelFor(
        lines_, GrainFor(depthwise_.line_elements() * (depthwise_.geometry.height.size + 1)),
        [&](int64_t begin, int64_t end, int task) {
          Filter(args, input, 0, depthwise_.epilogue.Result(args, filtered), 0, {begin, end}, task);
        });
    if (depthwise_.epilogue.enlarges()) depthwise_.epilogue.Finish(args, filtered);

    if (project_) {
      const TensorView view = FilteredView(*project_, args, 0);
      RunPointwise(*project_, args, {{&view, 1}, {}, nullptr}, out);
    }

    if (sums_ && (project_ || depthwise_.epilogue.enlarges())) {
      const ChannelSums& sums = *sums_;
      const int64_t line_floats = sums.width * sums.channels;
      args.team.ParallelFor(sums.batch * sums.height, GrainFor(line_floats),
                            [&](int64_t begin, int64_t end, int) {
                              sums.SumLines(static_cast<const float*>(out) + begin * line_floats,
                                            {begin, end}, PartialSums(args));
                            });
    }
  }

  // Makes the task's band, which holds the rows `held` of the expanded images, hold `needed`.
  void ExpandBand(const Stage& expand, const KernelArgs& args, int task, Interval held,
                  Interval needed) const {
    std::byte* band = Expanded(args, task);
    const int64_t row_bytes = expand.line_bytes();
    const int64_t kept = needed.begin < held.begin
                             ? 0
                             : std::clamp<int64_t>(held.end - needed.begin, 0, needed.size());
    if (kept > 0)
      std::memmove(band, band + (needed.begin - held.begin) * row_bytes, kept * row_bytes);
    const Interval rows = {needed.begin + kept, needed.end};
    const int64_t width = expand.geometry.width.output;
    band += kept * row_bytes;
    ConvolvePointwise(expand.conv, InputOf(args, scales_), {rows.begin * width, rows.end * width},
                      {0, expand.conv.gemm.panels()}, expand.Output(args, rows.begin, band),
                      Source(args, task));
    expand.FinishLines(args, rows, band);
  }

  void ProjectBand(const Stage& project, const KernelArgs& args, int task, Interval lines) const {
    void* band = static_cast<std::byte*>(args.outputs[Attrs::kOut].data) +
                 lines.begin * project.line_bytes();
    const TensorView view = FilteredView(project, args, task);
    ConvolvePointwise(project.conv, {{&view, 1}, {}, nullptr},
                      {0, lines.size() * project.geometry.width.output},
                      {0, project.conv.gemm.panels()}, project.Output(args, lines.begin, band),
                      Source(args, task));
    project.FinishLines(args, lines, band);
    if (sums_) sums_->SumLines(static_cast<const float*>(band), lines, PartialSums(args));
  }

  void RunBands(const KernelArgs& args, Interval share, int task, Interval& held) const {
    const WindowAxis& height = depthwise_.geometry.height;
    const void* input = expand_ ? Expanded(args, task) : args.inputs[Attrs::kPieces].data;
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
             {line, line + count}, task);
      if (project_) ProjectBand(*project_, args, task, {line, line + count});
    }
  }

  absl::Span<const int64_t> scales_;
  const std::optional<Stage> expand_;
  const Stage depthwise_;
  const std::optional<Stage> project_;
  std::optional<NarrowDepthwise> narrow_;  // If the depthwise stage has a sink.
  std::optional<ChannelSums> sums_;
  std::string name_;
  int64_t lines_;  // Of the depthwise stage's result, in all images.
  int threads_;
  size_t source_bytes_;
  size_t epilogue_bytes_ = 0;
  size_t retained_bytes_ = sizeof(*this);
  int64_t band_lines_ = 0;  // 0 if each stage is done whole.
  int64_t expanded_bytes_ = 0;
  int64_t filtered_bytes_ = 0;
};

}  // namespace

std::shared_ptr<const BoundKernel> BindSeparable(absl::Span<const PackedConv> stages,
                                                 absl::Span<const int64_t> scales,
                                                 bool sums_channels, const BindArgs& args) {
  return std::make_shared<Separable>(stages, scales, sums_channels, args);
}

}  // namespace proa::phi::cpu
