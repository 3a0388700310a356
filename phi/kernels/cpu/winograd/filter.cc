#include "proa/phi/kernels/cpu/winograd/filter.h"

#include <algorithm>
#include <array>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/winograd/cost.h"
#include "proa/phi/kernels/cpu/winograd/rounding_guard.h"

namespace proa::phi::cpu {
namespace {

// Some points of a transformed slice stay in the second-level cache.
constexpr int64_t kMostSliceDepth = 128;
constexpr int64_t kMostSliceFloats = int64_t{96} * 64;

// Stands for the taps that a piece lacks.
alignas(64) constexpr std::array<float, kMostSliceFloats> kNoTap{};

// The filter is transformed for two rows of points at a time.
int PointsAtOnce(const Tiling& tiling) {
  return tiling.is_2d() ? 2 * tiling.form().points() : tiling.points();
}

bool Has(uint64_t points, int64_t point) { return (points >> point & 1U) != 0; }

uint64_t PointsOf(const TiledAxis& axis, const FilterPiece& piece) {
  const uint64_t all = (uint64_t{1} << axis.form.points()) - 1;
  return piece.taps < axis.form.taps ? all & ~(uint64_t{1} << TileForm::kInfinity) : all;
}

int64_t MatrixFloats(const Gemm& gemm) {
  return static_cast<int64_t>(gemm.packed_bytes() / sizeof(float));
}

Interval Part(int64_t count, int64_t part, int64_t parts) {
  return {count * part / parts, count * (part + 1) / parts};
}

// A stand-in for the images that will come, large enough that its edges do not count.
ConvGeometry OnLargeImage(const ConvSpec& spec, absl::Span<const int64_t> filter) {
  constexpr int64_t kOutputs = 400;
  const auto axis = [&](int i) {
    WindowAxis window{.output = kOutputs * std::min(spec.axes[i].dilation, kOutputs),
                      .size = filter[2 + i],
                      .stride = spec.axes[i].stride,
                      .dilation = spec.axes[i].dilation};
    window.input = window.Position(window.output - 1, window.size - 1) + 1;
    return window;
  };
  return {.batch = 1,
          .in_channels = filter[1],
          .out_channels = filter[0],
          .height = axis(0),
          .width = axis(1)};
}

}  // namespace

WinogradFilter::WinogradFilter(const Tiling& tiling, int64_t channels, const Gemm& direct,
                               Tensor packed)
    : form_(tiling.form()),
      transforms_(Transforms::Of(tiling)),
      slices_(
          CeilDiv(channels, std::min(kMostSliceDepth, kMostSliceFloats / direct.Panel(0).size()))),
      direct_(direct),
      packed_(std::move(packed)),
      at_point_(channels, direct.padded_columns()),
      bias_(direct.padded_columns()),
      shares_(channels),
      zeros_(channels) {
  const TiledAxis& height = tiling.height;
  const TiledAxis& width = tiling.width;
  for (int i = 0; i < std::ssize(height.pieces); ++i) {
    for (int j = 0; j < std::ssize(width.pieces); ++j) {
      Piece& piece = pieces_.emplace_back(Piece{i, j, 0});
      for (int row = 0; row < height.form.points(); ++row) {
        if (Has(PointsOf(height, height.pieces[i]), row))
          piece.points |= PointsOf(width, width.pieces[j]) << (row * width.form.points());
      }
    }
  }
}

std::optional<Tiling> WinogradFilter::Plan(const ConvSpec& spec, absl::Span<const int64_t> filter,
                                           const Gemm& gemm) {
  const ConvGeometry geometry = OnLargeImage(spec, filter);
  std::optional<Tiling> best;
  double least = CostToBeat(geometry, gemm);
  for (const TileForm form : {kF52, kF43, kF45}) {
    std::optional<Tiling> tiling = Tiling::Of(geometry, form);
    if (!tiling) continue;
    tiling->reads_stored_filter = IsWorthStoring(*tiling, filter[1], gemm);
    if (const double cost = Cost(*tiling, filter[1], gemm); cost < least) {
      least = cost;
      best = std::move(tiling);
    }
  }
  return best;
}

absl::StatusOr<WinogradFilter> WinogradFilter::Of(const Tiling& plan,
                                                  absl::Span<const float> filter, const float* bias,
                                                  const Gemm& gemm, Tensor packed, Team& team) {
  const int64_t taps = plan.height.window.size * plan.width.window.size;
  WinogradFilter made(plan, gemm.depth() / taps, gemm, std::move(packed));
  if (bias != nullptr) std::copy_n(bias, gemm.columns(), made.bias_.begin());
  FindChannelShares(filter, taps, absl::MakeSpan(made.shares_));
  if (plan.reads_stored_filter) PROA_RETURN_IF_ERROR(made.Store(plan, team));
  return made;
}

absl::Status WinogradFilter::Store(const Tiling& tiling, Team& team) {
  int64_t matrices = 0;
  for (int point = 0; point < tiling.points(); ++point) {
    first_matrix_.push_back(matrices);
    matrices +=
        std::ranges::count_if(pieces_, [&](const Piece& p) { return Has(p.points, point); });
  }
  PROA_ASSIGN_OR_RETURN(stored_,
                        Tensor::Allocate(DType::kFloat32, {matrices, MatrixFloats(at_point_)}));
  const int at_once = PointsAtOnce(tiling);
  const int64_t stride = ScratchFloats(tiling) / at_once;
  const int steps = tiling.points() / at_once;
  PROA_ASSIGN_OR_RETURN(
      const Tensor scratch,
      Tensor::Allocate(DType::kFloat32, {std::min(team.size(), steps), at_once * stride}));
  const auto store = [&](int step, float* space) {
    std::vector<int64_t> next = first_matrix_;
    for (const Piece& piece : pieces_) {
      for (int64_t part = 0; part < direct_.panels() * slices_; ++part) {
        const Interval panel = direct_.Panel(part / slices_);
        const Interval some = Part(channels(), part % slices_, slices_);
        Transform(tiling, piece, some, panel, step, space, stride);
        for (int i = 0, point = step * at_once; i < at_once; ++i, ++point) {
          if (!Has(piece.points, point)) continue;
          float* rows = stored_.data<float>() + next[point] * MatrixFloats(at_point_) +
                        at_point_.OffsetOfRows(panel);
          std::fill_n(rows - panel.size(), panel.size(), 0.0F);  // The bias is added later.
          std::copy_n(space + i * stride, some.size() * panel.size(),
                      rows + some.begin * panel.size());
        }
      }
      for (int point = 0; point < tiling.points(); ++point)
        next[point] += Has(piece.points, point) ? 1 : 0;
    }
  };
  team.ParallelFor(steps, GrainFor(stored_.numel() / steps),
                   [&](int64_t begin, int64_t end, int task) {
                     for (auto step = static_cast<int>(begin); step < end; ++step)
                       store(step, scratch.data<float>() + task * scratch.dim(1));
                   });
  return absl::OkStatus();
}

std::optional<Tiling> WinogradFilter::TilingFor(const ConvGeometry& geometry,
                                                bool input_is_whole) const {
  std::optional<Tiling> tiling = Tiling::Of(geometry, form_);
  // An input in pieces is assembled for a few neighbouring tiles at a time.
  if (!tiling || !(input_is_whole || tiling->is_compact())) return std::nullopt;
  double cost = Cost(*tiling, channels(), direct_);
  if (stored_.defined()) {
    tiling->reads_stored_filter = true;
    const double stored = Cost(*tiling, channels(), direct_);
    tiling->reads_stored_filter = stored <= cost;
    cost = std::min(cost, stored);
  }
  return cost < CostToBeat(geometry, direct_) ? tiling : std::nullopt;
}

void WinogradFilter::Transform(const Tiling& tiling, const Piece& piece, Interval channels,
                               Interval panel, int step, float* to, int64_t stride) const {
  const WindowAxis& height = tiling.height.window;
  const WindowAxis& width = tiling.width.window;
  const FilterPiece& down = tiling.height.pieces[piece.index_down];
  const FilterPiece& across = tiling.width.pieces[piece.index_across];
  const float* rows = packed_.data<const float>() + direct_.OffsetOfRows(panel);
  std::array<const float*, size_t{TileForm::kMostTaps} * TileForm::kMostTaps> taps{};
  taps.fill(kNoTap.data());
  for (int64_t i = 0; i < down.taps; ++i) {
    for (int64_t j = 0; j < across.taps; ++j) {
      const int64_t tap =
          (down.first_tap + i * height.stride) * width.size + across.first_tap + j * width.stride;
      taps[i * tiling.width.form.taps + j] =
          rows + (tap * this->channels() + channels.begin) * panel.size();
    }
  }
  transforms_.filter(taps.data(), channels.size() * panel.size(), step, to, stride);
}

GemmRows WinogradFilter::RowsFor(const Tiling& tiling, const Piece& piece, const TileBlock& block,
                                 const Spectrum& inputs, Interval channels) const {
  const FilterPiece& down = tiling.height.pieces[piece.index_down];
  const FilterPiece& across = tiling.width.pieces[piece.index_across];
  const int64_t line = block.input_length(tiling) * inputs.row_stride;
  const int64_t phase = down.phase * tiling.width.phases + across.phase;
  return {.data = inputs.data + down.shift * line + across.shift * inputs.row_stride +
                  phase * Spectrum::WholeLines(this->channels()) + channels.begin,
          .count = block.tiles(),
          .stride = inputs.row_stride,
          .line_length = block.length,
          .line_stride = line,
          .segment_length = channels.size(),
          .segment_stride = channels.size()};
}

void WinogradFilter::SumAtPoints(const Tiling& tiling, const TileBlock& block,
                                 const Spectrum& inputs, Interval points,
                                 const Spectrum& sums) const {
  for (int64_t point = points.begin; point < points.end; ++point) {
    const float* matrix = stored_.data<const float>() + first_matrix_[point] * stored_.dim(1);
    GemmOutput out{.data = sums.data + point * sums.point_stride, .stride = sums.row_stride};
    for (const Piece& piece : pieces_) {
      if (!Has(piece.points, point)) continue;
      GemmRows rows = RowsFor(tiling, piece, block, inputs, {0, channels()});
      rows.data += point * inputs.point_stride;
      at_point_.Multiply(rows, matrix, {0, at_point_.panels()}, out);
      matrix += stored_.dim(1);
      out.residual = out.data;
    }
    if (out.residual == nullptr) std::fill_n(out.data, block.tiles() * sums.row_stride, 0.0F);
  }
}

int64_t WinogradFilter::ScratchFloats(const Tiling& tiling) const {
  return PointsAtOnce(tiling) *
         Spectrum::PointStride((CeilDiv(channels(), slices_) + 1) * direct_.Panel(0).size());
}

void WinogradFilter::SumPanels(const Tiling& tiling, const TileBlock& block, const Spectrum& inputs,
                               Interval panels, const Spectrum& sums, float* scratch) const {
  const int at_once = PointsAtOnce(tiling);
  const int64_t stride = ScratchFloats(tiling) / at_once;
  uint64_t begun = 0;  // A bit for each point that has sums.
  const auto add = [&](const Piece& piece, Interval some, Interval panel) {
    const Gemm gemm(some.size(), panel.size());
    const GemmRows first = RowsFor(tiling, piece, block, inputs, some);
    for (int point = 0; point < tiling.points(); ++point) {
      if (point % at_once == 0)
        Transform(tiling, piece, some, panel, point / at_once, scratch + panel.size(), stride);
      if (!Has(piece.points, point)) continue;
      float* matrix = scratch + point % at_once * stride;
      std::fill_n(matrix, panel.size(), 0.0F);  // The bias is added later.
      GemmRows rows = first;
      rows.data += point * inputs.point_stride;
      float* to =
          sums.data + point * sums.point_stride + panel.begin - direct_.Panel(panels.begin).begin;
      gemm.Multiply(
          rows, matrix, {0, 1},
          {.data = to, .residual = Has(begun, point) ? to : nullptr, .stride = sums.row_stride});
    }
  };
  for (const Piece& piece : pieces_) {
    for (int64_t slice = 0; slice < slices_; ++slice, begun |= piece.points) {
      for (int64_t panel = panels.begin; panel < panels.end; ++panel)
        add(piece, Part(channels(), slice, slices_), direct_.Panel(panel));
    }
  }
  for (int point = 0; point < tiling.points(); ++point) {
    if (!Has(begun, point))
      std::fill_n(sums.data + point * sums.point_stride, block.tiles() * sums.row_stride, 0.0F);
  }
}

}  // namespace proa::phi::cpu
