#include "proa/phi/kernels/cpu/winograd/winograd.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/parallel/work_stealing.h"

namespace proa::phi::cpu {
namespace {

// Neighbouring tiles share pixels, so a patch holds several.
constexpr int64_t kTilesInPatch = 8;

// How many inputs lie under this many neighbouring tiles, with no dilation.
int64_t Span(const TiledAxis& axis, int64_t tiles) {
  return ((tiles - 1) * axis.form.outputs + axis.form.points() - 1) * axis.window.stride +
         axis.phases;
}

}  // namespace

// One thread's part of a run.
class Winograd::Task {
 public:
  Task(const Winograd& self, const ConvInput& input, const GemmOutput& out, bool* spoiled,
       float* scratch, int index)
      : self_(self),
        tiling_(self.tiling_),
        filter_(self.filter_),
        input_(input),
        out_(out),
        spoiled_(spoiled),
        channels_(filter_.channels()) {
    for (int i = 0; i < kPartCount; ++i) {
      const auto [floats, is_shared] = self.parts_[i];
      parts_[i] = scratch + (is_shared ? 0 : index * floats);
      scratch += (is_shared ? 1 : self.blocking_.tasks) * floats;
    }
    inputs_ = {parts_[kInputs], tiling_.phases() * Spectrum::WholeLines(channels_),
               self.parts_[kInputs].floats / tiling_.points()};
  }

  // Fills these rows of the block's spectrum.
  void TransformInputs(const TileBlock& block, Interval rows) const {
    const int64_t length = block.input_length(tiling_);
    for (int64_t row = rows.begin, count = 0; row < rows.end; row += count) {
      TileCursor at(tiling_,
                    block.first + row / length * tiling_.width.input_tiles() + row % length);
      count = std::min({rows.end - row, length - row % length, at.across - at.x});
      if (!input_.is_whole()) count = std::min(count, kTilesInPatch);
      const Patch patch = PatchUnder(at, count);
      for (int64_t i = 0; i < count; ++i, at.Next())
        TransformInput(at, patch, inputs_.data + (row + i) * inputs_.row_stride);
    }
  }

  void SumAtPoints(const TileBlock& block, Interval points) const {
    filter_.SumAtPoints(tiling_, block, inputs_, points, SumsOf(AllPanels()));
  }

  // Computes these panels of the block's outputs from its spectrum.
  void Convolve(const TileBlock& block, Interval panels) const {
    const Interval tiles = {0, block.tiles()};
    if (tiling_.reads_stored_filter) {
      SumAtPoints(block, {0, tiling_.points()});
      return TransformOutputs(block, tiles, panels);
    }
    for (int64_t panel = panels.begin; panel < panels.end; panel += self_.blocking_.panels) {
      const Interval some = {panel, std::min(panel + self_.blocking_.panels, panels.end)};
      filter_.SumPanels(tiling_, block, inputs_, some, SumsOf(some), parts_[kFilter]);
      TransformOutputs(block, tiles, some);
    }
  }

  // Finishes these tiles of the block, from the sums of these panels.
  void TransformOutputs(const TileBlock& block, Interval tiles, Interval panels) const {
    const Gemm& gemm = filter_.gemm();
    const Spectrum sums = SumsOf(panels);
    const int64_t column = gemm.Panel(panels.begin).begin;
    const int64_t line_floats = tiling_.width.window.output * gemm.columns();
    const int64_t down = tiling_.height.window.dilation * line_floats;
    const bool is_upright = tiling_.width.form == kUntransformed;
    const OutputTiles all{
        .tiles = PlaceOutputs(block, tiles),
        .row_step = down,
        .column_step = is_upright ? down : tiling_.width.window.dilation * gemm.columns(),
        .channels = std::min(sums.row_stride, gemm.columns() - column),
        .bias = filter_.bias() + column,
        .out = Advanced(out_, column)};
    const auto transform = [&](int64_t first, int64_t count) {
      OutputTiles some = all;
      some.tiles = all.tiles.subspan(first, count);
      return filter_.transforms().output(sums.data + (tiles.begin + first) * sums.row_stride,
                                         sums.point_stride, sums.row_stride, some);
    };
    if (transform(0, tiles.size())) return;
    // Which lines are flagged must not depend on the blocks, so each tile is asked.
    for (int64_t i = 0; i < tiles.size(); ++i) {
      if (transform(i, 1)) continue;
      const OutputTile& tile = all.tiles[i];
      for (int64_t row = 0; row < (is_upright ? tile.columns : tile.rows); ++row) {
        std::atomic_ref(spoiled_[(tile.offset + row * down) / line_floats])
            .store(true, std::memory_order_relaxed);
      }
    }
  }

  Interval AllPanels() const { return {0, filter_.gemm().panels()}; }

 private:
  Spectrum SumsOf(Interval panels) const {
    const Gemm& gemm = filter_.gemm();
    return {parts_[kSums], gemm.Panel(panels.end).begin - gemm.Panel(panels.begin).begin,
            self_.parts_[kSums].floats / tiling_.points()};
  }

  Patch PatchUnder(const TileCursor& at, int64_t tiles) const {
    const int64_t height = tiling_.height.window.input;
    const int64_t width = tiling_.width.window.input;
    if (input_.is_whole())
      return {input_.data() + at.image * height * width * channels_, 0, 0, width, channels_};
    const auto under = [](const TiledAxis& axis, int64_t tile, int64_t count) {
      const int64_t first = axis.window.Position(axis.FirstOutput(tile), 0);
      return Interval{std::clamp<int64_t>(first, 0, axis.window.input),
                      std::clamp<int64_t>(first + Span(axis, count), 0, axis.window.input)};
    };
    const Interval rows = under(tiling_.height, at.y, 1);
    const Interval columns = under(tiling_.width, at.x, tiles);
    for (int64_t i = 0; i < rows.size(); ++i) {
      input_.ReadRow(at.image * height + rows.begin + i, columns,
                     parts_[kPatch] + i * columns.size() * channels_);
    }
    return {parts_[kPatch], rows.begin, columns.begin, columns.size(), channels_};
  }

  void TransformInput(const TileCursor& at, const Patch& patch, float* to) const {
    const TiledAxis& height = tiling_.height;
    const TiledAxis& width = tiling_.width;
    const int64_t top = height.window.Position(height.FirstOutput(at.y), 0);
    const int64_t left = width.window.Position(width.FirstOutput(at.x), 0);
    const int64_t down = height.window.stride * height.window.dilation;
    const int64_t across = width.window.stride * width.window.dilation;
    const int columns = width.form.points();
    const float* zeros = filter_.zeros();
    const float* shares = filter_.shares();
    float energy = 0;
    for (int phase = 0; phase < tiling_.phases(); ++phase, to += Spectrum::WholeLines(channels_)) {
      std::array<const float*, size_t{TileForm::kMostPoints} * TileForm::kMostPoints> pixels;
      const float** next = pixels.data();
      const int64_t x = left + phase % width.phases;
      const bool is_within = x >= 0 && x + (columns - 1) * across < width.window.input;
      int64_t y = top + phase / width.phases;
      for (int i = 0; i < height.form.points(); ++i, y += down, next += columns) {
        if (y < 0 || y >= height.window.input) {
          std::fill_n(next, columns, zeros);
        } else if (is_within) {
          const float* pixel = patch.At(y, x);
          for (int j = 0; j < columns; ++j) next[j] = pixel + j * across * channels_;
        } else {
          for (int64_t j = 0, column = x; j < columns; ++j, column += across)
            next[j] = column >= 0 && column < width.window.input ? patch.At(y, column) : zeros;
        }
      }
      energy +=
          filter_.transforms().input(pixels.data(), channels_, shares, to, inputs_.point_stride);
    }
    self_.guard_.Check(at, energy, patch, shares, spoiled_);
  }

  absl::Span<const OutputTile> PlaceOutputs(const TileBlock& block, Interval tiles) const {
    const TiledAxis& height = tiling_.height;
    const TiledAxis& width = tiling_.width;
    const absl::Span<OutputTile> places(reinterpret_cast<OutputTile*>(parts_[kOutputs]),
                                        tiles.size());
    for (int64_t tile = tiles.begin; tile < tiles.end;) {
      TileCursor at(tiling_,
                    block.first + tile / block.length * width.input_tiles() + tile % block.length);
      const int64_t end = std::min(tiles.end, tile - tile % block.length + block.length);
      for (; tile < end; ++tile, at.Next()) {
        const int64_t y = height.FirstOutput(at.y);
        const int64_t x = width.FirstOutput(at.x);
        const int64_t pixel = (at.image * height.window.output + y) * width.window.output + x;
        const int rows = height.OutputsFrom(y, height.form.outputs);
        const int columns = width.OutputsFrom(x, width.form.outputs);
        places[tile - tiles.begin] = {pixel * filter_.gemm().columns(), tiling_.is_2d() ? rows : 1,
                                      tiling_.is_2d() ? columns : rows * columns};
      }
    }
    return places;
  }

  const Winograd& self_;
  const Tiling& tiling_;
  const WinogradFilter& filter_;
  const ConvInput& input_;
  const GemmOutput& out_;
  bool* spoiled_;
  int64_t channels_;  // Of the input.
  std::array<float*, kPartCount> parts_{};
  Spectrum inputs_{};
};

Winograd::Winograd(const WinogradFilter& filter, Tiling tiling, bool input_is_whole, int threads)
    : filter_(filter),
      tiling_(std::move(tiling)),
      blocking_(tiling_, filter.channels(), filter.gemm(), threads),
      guard_(tiling_) {
  const int64_t tiles = blocking_.largest.tiles();
  const int64_t columns = filter.gemm().Panel(blocking_.panels).begin;  // The first are the widest.
  const int64_t row = tiling_.phases() * Spectrum::WholeLines(filter.channels());
  if (!input_is_whole) {
    parts_[kPatch] = {Spectrum::WholeLines(Span(tiling_.height, 1) *
                                           Span(tiling_.width, kTilesInPatch) * filter.channels())};
  }
  if (!tiling_.reads_stored_filter) parts_[kFilter] = {filter.ScratchFloats(tiling_)};
  parts_[kOutputs] = {Spectrum::WholeLines(tiles * int64_t{sizeof(OutputTile) / sizeof(float)})};
  parts_[kInputs] = {
      tiling_.points() * Spectrum::PointStride(blocking_.largest.input_tiles(tiling_) * row),
      blocking_.shared};
  parts_[kSums] = {tiling_.points() * Spectrum::PointStride(tiles * columns),
                   blocking_.shared && tiling_.reads_stored_filter};
}

size_t Winograd::scratch_bytes() const {
  int64_t floats = 0;
  for (const Part& part : parts_) floats += part.floats * (part.is_shared ? 1 : blocking_.tasks);
  return floats * sizeof(float);
}

void Winograd::RunTogether(const TileBlock& block, absl::FunctionRef<Task(int)> task_at,
                           Team& team) const {
  const int tasks = blocking_.tasks;
  const auto divide = [&](int64_t count, const auto& body) {
    team.Run(tasks, [&](int i) { body(task_at(i), {count * i / tasks, count * (i + 1) / tasks}); });
  };
  divide(block.input_tiles(tiling_),
         [&](const Task& task, Interval rows) { task.TransformInputs(block, rows); });
  if (!tiling_.reads_stored_filter) {
    WorkStealer stealer(filter_.gemm().panels(), tasks, blocking_.panels);
    return team.Run(tasks, [&](int i) {
      while (const auto panels = stealer.Take(i)) task_at(i).Convolve(block, *panels);
    });
  }
  divide(tiling_.points(),
         [&](const Task& task, Interval points) { task.SumAtPoints(block, points); });
  divide(block.tiles(), [&](const Task& task, Interval tiles) {
    task.TransformOutputs(block, tiles, task.AllPanels());
  });
}

void Winograd::Run(const ConvInput& input, const GemmOutput& out, absl::Span<bool> spoiled,
                   float* scratch, Team& team) const {
  std::ranges::fill(spoiled, false);
  const auto task_at = [&](int index) {
    return Task(*this, input, out, spoiled.data(), scratch, index);
  };
  const int64_t blocks = blocking_.BlockCount(tiling_);
  const int tasks = blocking_.tasks;
  if (blocking_.shared) {
    for (int64_t index = 0; index < blocks; ++index)
      RunTogether(blocking_.BlockAt(tiling_, index), task_at, team);
    return;
  }
  WorkStealer stealer(blocks, tasks, 1);
  team.Run(tasks, [&](int i) {
    const Task task = task_at(i);
    while (const auto some = stealer.Take(i)) {
      for (int64_t index = some->begin; index < some->end; ++index) {
        const TileBlock block = blocking_.BlockAt(tiling_, index);
        task.TransformInputs(block, {0, block.input_tiles(tiling_)});
        task.Convolve(block, task.AllPanels());
      }
    }
  });
}

}  // namespace proa::phi::cpu
