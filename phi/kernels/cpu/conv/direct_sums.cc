#include "proa/phi/kernels/cpu/conv/direct_sums.h"

#include <algorithm>

#include "proa/phi/kernels/cpu/parallel/grain.h"
#include "proa/phi/kernels/cpu/simd/convert.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"

namespace proa::phi::cpu {
namespace {

// A band of the input shares the second-level cache with a slice of the filter.
constexpr int64_t kBandFloats = int64_t{72} * 1024;
// With fewer pixels in a band than this, its product would wait for the filter.
constexpr int64_t kFewestPixels = 48;

bool IsPadded(const WindowAxis& axis) { return axis.pad_begin > 0 || axis.overhang() > 0; }

}  // namespace

DirectSums::DirectSums(const PackedConv& conv, const ConvGeometry& g, bool input_is_whole)
    : conv_(conv),
      geometry_(g),
      down_(g.height),
      across_(g.width),
      words_(CeilDiv(g.in_channels / g.groups, PerWord(conv.gemm.dtype()))),
      copies_(!input_is_whole || IsPadded(g.height) || IsPadded(g.width) || g.groups > 1 ||
              across_.dilated),
      row_floats_((copies_ ? across_.Span(g.width.output) : g.width.input) * words_),
      band_lines_(g.height.output) {
  if (!copies_) return;
  const int64_t spare = kBandFloats / std::max<int64_t>(row_floats_, 1) - down_.taps;
  // Input rows that two bands share are copied twice, so such a band has at least two lines.
  const int64_t fewest = std::max<int64_t>(down_.step < down_.taps ? 2 : 1,
                                           kFewestPixels / std::max<int64_t>(g.width.output, 1));
  band_lines_ = std::min(std::max(spare / down_.step + 1, fewest), g.height.output);
  band_bytes_ = AlignUp(down_.Span(band_lines_) * row_floats_ * sizeof(float));
}

void DirectSums::Pad(int64_t group, int64_t count, int64_t step, float* to) const {
  if (conv_.padding.empty() && step == 1) {
    std::fill_n(to, count * words_, 0.0F);
    return;
  }
  for (int64_t i = 0; i < count; ++i, to += step * words_) {
    if (conv_.padding.empty()) {
      std::fill_n(to, words_, 0.0F);
    } else {
      std::copy_n(conv_.padding.data() + group * words_, words_, to);
    }
  }
}

void DirectSums::CopyRow(const ConvInput& input, int64_t row, int64_t group, float* to) const {
  const ConvGeometry& g = geometry_;
  const auto bytes = [](int64_t floats) { return floats * int64_t{sizeof(float)}; };
  // Fills every `taps`th pixel of the band's row, with columns of the input that are `step` apart.
  const auto place = [&](int64_t first, int64_t step, int64_t count, int64_t taps, float* pixel) {
    const Interval inside = StepsWithin(first, step, count, g.width.input);
    Pad(group, inside.begin, taps, pixel);
    Pad(group, count - inside.end, taps, pixel + inside.end * taps * words_);
    if (inside.size() == 0) return;
    first += inside.begin * step;
    pixel += inside.begin * taps * words_;
    if (g.groups == 1 && taps == 1)
      return input.ReadRow(row, {first, first + inside.size()}, pixel);
    const float* from =
        input.data() + (row * g.width.input + first) * input.words() + group * words_;
    CopyRows(reinterpret_cast<const std::byte*>(from), bytes(step * input.words()),
             reinterpret_cast<std::byte*>(pixel), bytes(taps * words_), inside.size(),
             bytes(words_));
  };
  if (!across_.dilated) return place(-g.width.pad_begin, 1, across_.Span(g.width.output), 1, to);
  for (int64_t tap = 0; tap < across_.taps; ++tap) {
    place(g.width.Position(0, tap), g.width.stride, g.width.output, across_.taps,
          to + tap * words_);
  }
}

Interval DirectSums::TapsOf(int64_t y) const {
  const WindowAxis& height = geometry_.height;
  if (!down_.dilated || !conv_.padding.empty()) return {0, height.size};
  return StepsWithin(height.Position(y, 0), height.dilation, height.size, height.input);
}

void DirectSums::CopyBand(const ConvInput& input, int64_t image, Interval lines, Interval taps,
                          int64_t group, float* band) const {
  const WindowAxis& height = geometry_.height;
  const int64_t rows = down_.dilated ? lines.size() * taps.size() : down_.Span(lines.size());
  for (int64_t i = 0; i < rows; ++i, band += row_floats_) {
    const int64_t row =
        down_.dilated ? height.Position(lines.begin + i / taps.size(), taps.begin + i % taps.size())
                      : height.Position(lines.begin, 0) + i;
    if (row >= 0 && row < height.input) {
      CopyRow(input, image * height.input + row, group, band);
    } else {
      Pad(group, across_.Span(geometry_.width.output), 1, band);
    }
  }
}

void DirectSums::Run(const ConvInput& input, Interval lines, Interval panels, float* band,
                     const GemmOutput& out) const {
  const ConvGeometry& g = geometry_;
  for (int64_t line = lines.begin, count = 0; line < lines.end; line += count) {
    const int64_t y = line % g.height.output;
    const int64_t image = line / g.height.output;
    const Interval taps = TapsOf(y);
    int64_t left = std::min(lines.end - line, g.height.output - y);
    for (int64_t i = 1; i < left && down_.dilated; ++i) {
      if (const Interval next = TapsOf(y + i); next.begin != taps.begin || next.end != taps.end)
        left = i;
    }
    count = CeilDiv(left, CeilDiv(left, band_lines_));
    const int64_t row = image * g.height.input + y * g.height.stride;
    const int64_t step = !copies_ ? g.height.stride : down_.dilated ? taps.size() : down_.step;
    const int64_t segment = g.width.size * words_;
    const GemmRows rows{.data = copies_ ? band : input.data() + row * row_floats_,
                        .count = count * g.width.output,
                        .stride = across_.step * words_,
                        .line_length = g.width.output,
                        .line_stride = step * row_floats_,
                        .segment_length = segment,
                        .segment_stride = (copies_ ? 1 : g.height.dilation) * row_floats_,
                        .skipped_first = taps.begin * segment,
                        .skipped_last = (g.height.size - taps.end) * segment};
    for (int64_t group = 0; group < g.groups; ++group) {
      if (copies_) CopyBand(input, image, {y, y + count}, taps, group, band);
      GemmOutput part =
          Advanced(out, line * g.width.output * g.out_channels + group * conv_.gemm.columns());
      part.stride = g.out_channels;
      conv_.gemm.Multiply(rows, conv_.weights(group), panels, part);
    }
  }
}

}  // namespace proa::phi::cpu
