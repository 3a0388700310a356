#include "proa/phi/kernels/cpu/conv/conv_algorithms.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proa/phi/kernels/cpu/conv/depthwise.h"
#include "proa/phi/kernels/cpu/conv/direct_sums.h"
#include "proa/phi/kernels/cpu/conv/narrow_depthwise.h"
#include "proa/phi/kernels/cpu/conv/narrow_groups.h"
#include "proa/phi/kernels/cpu/gemm/epilogue.h"
#include "proa/phi/kernels/cpu/gemm/gemm.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"
#include "proa/phi/kernels/cpu/winograd/winograd.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::phi::cpu {
namespace {

static_assert(FusedConvBlockAttrs::kPieces == ConvOp::kImage &&
              FusedConvBlockAttrs::kFilters == ConvOp::kFilter);

// What an algorithm is bound to.
struct Problem {
  const PackedConv& conv;
  absl::Span<const int64_t> scales;
  ConvGeometry geometry;
  const BindArgs& args;
};

// What the algorithms share: each computes its sums, and the epilogue then finishes them.
class BoundConv : public BoundKernel {
 public:
  explicit BoundConv(const Problem& problem, std::string_view name, bool tiled = true)
      : conv_(problem.conv),
        scales_(problem.scales),
        geometry_(problem.geometry),
        epilogue_(conv_.op.fusion, geometry_.OutputShape(), problem.args, tiled, conv_.sink.get()) {
    SetName(name);
  }

  absl::Status Run(const KernelArgs& args) const final {
    const FlushDenormals flush;
    Convolve(InputOf(args, scales_), epilogue_.Output(args),
             reinterpret_cast<float*>(args.scratch + epilogue_.scratch_bytes()), args.team);
    epilogue_.Finish(args);
    return absl::OkStatus();
  }

  size_t scratch_bytes() const final { return epilogue_.scratch_bytes() + own_scratch_bytes(); }
  size_t retained_bytes() const override { return sizeof(*this) + epilogue_.retained_bytes(); }
  std::string_view implementation() const final { return name_; }

 protected:
  void SetName(std::string_view name) { name_ = absl::StrCat(PrefixOf(conv_.gemm.dtype()), name); }
  bool has_sink() const { return epilogue_.has_sink(); }
  const PackedConv& conv() const { return conv_; }
  const Gemm& gemm() const { return conv_.gemm; }
  const float* packed(int64_t index = 0) const { return conv_.weights(index); }
  const ConvGeometry& geometry() const { return geometry_; }

 private:
  virtual void Convolve(const ConvInput& input, const GemmOutput& out, float* scratch,
                        Team& team) const = 0;
  virtual size_t own_scratch_bytes() const { return 0; }

  const PackedConv& conv_;
  absl::Span<const int64_t> scales_;
  ConvGeometry geometry_;
  Epilogue epilogue_;
  std::string name_;
};

// The image is already a matrix with a row for each pixel.
class PointwiseConv final : public BoundConv {
 public:
  explicit PointwiseConv(const Problem& problem)
      : BoundConv(problem, "pointwise"),
        split_(gemm(), geometry().batch * geometry().height.input * geometry().width.input, 1,
               problem.args.team.size()),
        band_bytes_(PointwiseBandBytes(InputOf(problem.args, problem.scales))) {}

 private:
  size_t own_scratch_bytes() const override { return band_bytes_ * split_.tasks(); }

  void Convolve(const ConvInput& input, const GemmOutput& out, float* scratch,
                Team& team) const override {
    split_.Run(team, [&](Interval pixels, Interval panels, int task) {
      const size_t band_floats = band_bytes_ / sizeof(float);
      ConvolvePointwise(conv(), input, pixels, panels,
                        Advanced(out, pixels.begin * gemm().columns()),
                        scratch + task * band_floats);
    });
  }

  GemmSplit split_;
  size_t band_bytes_;
};

// Winograd's algorithm where it is faster, and the direct sums for the rest.
class WindowConv final : public BoundConv {
 public:
  explicit WindowConv(const Problem& problem)
      : BoundConv(problem, "direct"),
        // Each group's product counts as more rows.
        split_(gemm(), LineCount(), geometry().width.output * geometry().groups,
               problem.args.team.size()),
        direct_(conv(), geometry(), InputOf(problem.args, problem.scales).is_whole()) {
    const std::optional<WinogradFilter>& filter = conv().winograd;
    if (!filter) return;
    if (std::optional<Tiling> tiling = filter->TilingFor(geometry(), problem.scales.empty()))
      winograd_.emplace(*filter, *std::move(tiling), problem.scales.empty(),
                        problem.args.team.size());
    if (winograd_) SetName("winograd");
  }

  size_t retained_bytes() const override {
    return BoundConv::retained_bytes() + sizeof(*this) +
           (winograd_ ? winograd_->retained_bytes() : 0);
  }

 private:
  int64_t LineCount() const { return geometry().batch * geometry().height.output; }

  size_t own_scratch_bytes() const override {
    const size_t bands = direct_.band_bytes() * split_.tasks();
    return winograd_ ? AlignUp(LineCount()) + std::max(bands, winograd_->scratch_bytes()) : bands;
  }

  void Convolve(const ConvInput& input, const GemmOutput& out, float* scratch,
                Team& team) const override {
    const size_t band_floats = direct_.band_bytes() / sizeof(float);
    if (!winograd_) {
      return split_.Run(team, [&](Interval share, Interval panels, int task) {
        direct_.Run(input, share, panels, scratch + task * band_floats, out);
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
        direct_.Run(input, {first, line}, panels, scratch + task * band_floats, out);
      }
    });
  }

  GemmSplit split_;
  DirectSums direct_;
  std::optional<Winograd> winograd_;
};

class DepthwiseConv final : public BoundConv {
 public:
  explicit DepthwiseConv(const Problem& problem)
      : BoundConv(problem, "depthwise"), tasks_(problem.args.team.size()) {
    if (has_sink()) narrow_.emplace(conv(), geometry());
  }

  size_t retained_bytes() const override {
    return BoundConv::retained_bytes() + sizeof(*this) + (narrow_ ? narrow_->retained_bytes() : 0);
  }

 private:
  size_t own_scratch_bytes() const override {
    return narrow_ ? narrow_->scratch_bytes() * tasks_ : 0;
  }

  void Convolve(const ConvInput& input, const GemmOutput& out, float* scratch,
                Team& team) const override {
    const ConvGeometry& g = geometry();
    const int64_t line = g.width.output * g.in_channels;
    const auto convolve = [&](int64_t begin, int64_t end, int task) {
      if (narrow_) {
        return narrow_->Run(
            input.data(), 0, {begin, end}, out.target.Advanced(begin * line),
            reinterpret_cast<std::byte*>(scratch) + task * narrow_->scratch_bytes());
      }
      ConvolveDepthwise({g, input.data(), packed(), out.residual, out.epilogue, out.data},
                        {begin, end});
    };
    team.ParallelFor(g.batch * g.height.output, GrainFor(line * (g.height.size + 1)), convolve);
  }

  int tasks_;
  std::optional<NarrowDepthwise> narrow_;
};

class NarrowGroupsConv final : public BoundConv {
 public:
  explicit NarrowGroupsConv(const Problem& problem) : BoundConv(problem, "narrow groups") {}

 private:
  void Convolve(const ConvInput& input, const GemmOutput& out, float*, Team& team) const override {
    const ConvGeometry& g = geometry();
    team.ParallelFor(g.batch * g.height.output,
                     GrainFor(g.width.output * g.out_channels * gemm().depth() / g.width.size),
                     [&](int64_t begin, int64_t end, int) {
                       ConvolveNarrowGroups(g, input.data(), packed(), {begin, end}, out);
                     });
  }
};

// A transposed convolution whose windows tile the output. A line of the input, times one row of the
// filter, is a whole line of the output.
class TiledDeconv final : public BoundConv {
 public:
  explicit TiledDeconv(const Problem& problem)
      : BoundConv(problem, "tiled deconv"),
        split_(gemm(), geometry().batch * geometry().height.output, geometry().width.input,
               problem.args.team.size()) {}

 private:
  void Convolve(const ConvInput& input, const GemmOutput& out, float*, Team& team) const override {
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
// by the whole filter, and its window is then scattered to the lines of the output.
class NarrowTiledDeconv final : public BoundConv {
 public:
  explicit NarrowTiledDeconv(const Problem& problem)
      : BoundConv(problem, "narrow tiled deconv",
                  /*tiled=*/false),
        tasks_(problem.args.team.size()) {}

 private:
  // The sums of some pixels, and room to gather one line of their windows.
  int64_t BandFloats() const { return 2 * Gemm::kBlockRows * gemm().columns() + SumSink::kSlack; }
  size_t own_scratch_bytes() const override { return BandFloats() * tasks_ * sizeof(float); }

  // `out` is at the first of the lines that the row gives.
  void ConvolveRow(const float* row, float* band, const GemmOutput& out) const {
    const ConvGeometry& g = geometry();
    const int64_t part = g.width.size * g.out_channels;
    const auto bytes = [](int64_t floats) { return floats * int64_t{sizeof(float)}; };
    float* line = band + Gemm::kBlockRows * gemm().columns();
    for (int64_t x = 0; x < g.width.input; x += Gemm::kBlockRows) {
      const int64_t count = std::min(g.width.input - x, Gemm::kBlockRows);
      gemm().Sum(GemmRows::Dense(row + x * gemm().depth(), count, gemm().depth()), packed(), band);
      for (int64_t i = 0; i < g.height.size; ++i) {
        const GemmOutput to = Advanced(out, (i * g.width.input + x) * part);
        CopyRows(reinterpret_cast<const std::byte*>(band + i * part), bytes(gemm().columns()),
                 reinterpret_cast<std::byte*>(has_sink() ? line : to.data), bytes(part), count,
                 bytes(part));
        if (has_sink()) to.target.Take(line, count, part, part);
      }
    }
  }

  void Convolve(const ConvInput& input, const GemmOutput& out, float* scratch,
                Team& team) const override {
    const ConvGeometry& g = geometry();
    const int64_t in_row = g.width.input * gemm().depth();
    const int64_t out_lines = g.height.size * g.width.output * g.out_channels;
    const auto convolve = [&](int64_t begin, int64_t end, int task) {
      float* band = scratch + task * BandFloats();
      for (int64_t row = begin; row < end; ++row)
        ConvolveRow(input.data() + row * in_row, band, Advanced(out, row * out_lines));
    };
    team.ParallelFor(g.batch * g.height.input, GrainFor(g.width.input * g.in_channels), convolve);
  }

  int tasks_;
};

}  // namespace

ConvInput InputOf(const BindArgs& args, absl::Span<const int64_t> scales) {
  return {args.inputs.list(ConvOp::kImage), scales,
          scales.empty() ? nullptr : args.inputs.optional(FusedConvBlockAttrs::kGate)};
}

std::shared_ptr<const BoundKernel> BindConv(const PackedConv& conv,
                                            absl::Span<const int64_t> scales,
                                            const BindArgs& args) {
  const ConvGeometry g = scales.empty() ? conv.op.Geometry(args)
                                        : conv.op.spec.Geometry(InputOf(args, scales).shape(),
                                                                args.inputs[ConvOp::kFilter].shape);
  const Problem problem{conv, scales, g, args};
  if (conv.method == ConvMethod::kDepthwise) return std::make_shared<DepthwiseConv>(problem);
  if (conv.method == ConvMethod::kNarrowGroups) return std::make_shared<NarrowGroupsConv>(problem);
  if (conv.method == ConvMethod::kTiledDeconv) return std::make_shared<TiledDeconv>(problem);
  if (conv.method == ConvMethod::kNarrowTiledDeconv)
    return std::make_shared<NarrowTiledDeconv>(problem);
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.output == axis.input;
  };
  if (g.groups == 1 && is_plain(g.height) && is_plain(g.width))
    return std::make_shared<PointwiseConv>(problem);
  return std::make_shared<WindowConv>(problem);
}

void ConvolvePointwise(const PackedConv& conv, const ConvInput& input, Interval pixels,
                       Interval panels, const GemmOutput& out, float* band) {
  const Gemm& gemm = conv.gemm;
  if (input.is_whole()) {
    const float* first = input.data() + pixels.begin * gemm.depth();
    return gemm.Multiply(GemmRows::Dense(first, pixels.size(), gemm.depth()), conv.weights(),
                         panels, out);
  }
  for (int64_t row = pixels.begin, count = 0; row < pixels.end; row += count) {
    const int64_t left = pixels.end - row;
    count = CeilDiv(left, CeilDiv(left, Gemm::kBlockRows));
    input.ReadPixels({row, row + count}, band);
    gemm.Multiply(GemmRows::Dense(band, count, gemm.depth()), conv.weights(), panels,
                  Advanced(out, (row - pixels.begin) * gemm.columns()));
  }
}

size_t PointwiseBandBytes(const ConvInput& input) {
  if (input.is_whole()) return 0;
  const Shape shape = input.shape();
  const int64_t pixels = std::min(shape[0] * shape[1] * shape[2], Gemm::kBlockRows);
  return AlignUp(pixels * input.words() * sizeof(float));
}

}  // namespace proa::phi::cpu
