#include "proa/phi/kernels/cpu/conv/im2col.h"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/conv/im2col.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// The part of one tap's row of the matrix that lies within the image.
struct Tap {
  Tap(const WindowBand& band, int64_t i, int64_t j)
      : rows(StepsWithin(band.height.Position(band.rows.begin, i), band.height.stride,
                         band.rows.size(), band.height.input)),
        columns(StepsWithin(band.width.Position(0, j), band.width.stride, band.width.output,
                            band.width.input)),
        width(band.width.output),
        step(band.width.stride),
        line(band.height.stride * band.width.input) {
    if (rows.size() == 0 || columns.size() == 0) {
      rows = {};
      return;
    }
    source = band.height.Position(band.rows.begin + rows.begin, i) * band.width.input +
             band.width.Position(columns.begin, j);
    span = {rows.begin * width + columns.begin, (rows.end - 1) * width + columns.end};
  }

  // Whether `span` matches one run of the plane, gaps and all.
  bool IsOneRun() const { return step == 1 && line == width; }

  // Zeroes the padding between the rows of `span`.
  HWY_INLINE void ZeroGaps(float* row) const {
    for (int64_t x = columns.end; x < width + columns.begin; ++x) {
      for (int64_t y = rows.begin; y + 1 < rows.end; ++y) row[y * width + x] = 0;
    }
  }

  Interval rows;  // Counted from the band's first.
  Interval columns;
  int64_t width;
  int64_t step;  // In the plane, from one column and from one row to the next.
  int64_t line;
  int64_t source = 0;  // In the plane, of the first element.
  Interval span;       // In the matrix's row, from the first element to the last.
};

// Calls visit(tap, plane, row), with the offsets of a plane and of a row of the matrix.
template <typename Visit>
HWY_INLINE void ForEachTap(const WindowBand& band, Visit visit) {
  const int64_t taps = band.height.size * band.width.size;
  const int64_t plane = band.height.input * band.width.input;
  for (int64_t t = 0; t < taps; ++t) {
    const Tap tap(band, t / band.width.size, t % band.width.size);
    for (int64_t c = 0; c < band.channels; ++c) {
      visit(tap, c * plane, (c * taps + t) * band.pixels());
    }
  }
}

HWY_INLINE void Zero(int64_t count, float* to) {
  ForEachVector(count, [=](int64_t i, auto lanes) HWY_ATTR { lanes.Store(Splat(0), to + i); });
}

HWY_INLINE void Gather(const float* from, int64_t step, int64_t count, float* to) {
  if (step == 1) {
    return ForEachVector(
        count, [=](int64_t i, auto lanes) HWY_ATTR { lanes.Store(lanes.Load(from + i), to + i); });
  }
  for (int64_t i = 0; i < count; ++i) to[i] = from[i * step];
}

HWY_INLINE void AddScattered(const float* from, int64_t step, int64_t count, float* to) {
  if (step == 1) {
    return ForEachVector(count, [=](int64_t i, auto lanes) HWY_ATTR {
      lanes.Store(hn::Add(lanes.Load(from + i), lanes.Load(to + i)), to + i);
    });
  }
  for (int64_t i = 0; i < count; ++i) to[i * step] += from[i];
}

void CopyWindows(const WindowBand& band, const float* image, float* matrix) {
  ForEachTap(band, [&](const Tap& tap, int64_t plane, int64_t row) HWY_ATTR {
    const float* from = image + plane + tap.source;
    float* to = matrix + row + tap.span.begin;
    if (tap.IsOneRun()) {
      Gather(from, 1, tap.span.size(), to);
    } else {
      for (int64_t y = 0; y < tap.rows.size(); ++y) {
        Gather(from + y * tap.line, tap.step, tap.columns.size(), to + y * tap.width);
      }
    }
    Zero(tap.span.begin, matrix + row);
    tap.ZeroGaps(matrix + row);
    Zero(band.pixels() - tap.span.end, matrix + row + tap.span.end);
  });
}

void AddWindows(const WindowBand& band, float* matrix, float* image) {
  // In a pass of its own, because a vector load would wait for these narrow stores.
  ForEachTap(band, [&](const Tap& tap, int64_t /*plane*/, int64_t row) HWY_ATTR {
    if (tap.IsOneRun()) tap.ZeroGaps(matrix + row);
  });
  ForEachTap(band, [&](const Tap& tap, int64_t plane, int64_t row) HWY_ATTR {
    const float* from = matrix + row + tap.span.begin;
    float* to = image + plane + tap.source;
    if (tap.IsOneRun()) return AddScattered(from, 1, tap.span.size(), to);
    for (int64_t y = 0; y < tap.rows.size(); ++y) {
      AddScattered(from + y * tap.width, tap.step, tap.columns.size(), to + y * tap.line);
    }
  });
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(CopyWindows);
HWY_EXPORT(AddWindows);

}  // namespace

void Im2col(const WindowBand& band, const float* image, float* matrix) {
  HWY_DYNAMIC_DISPATCH(CopyWindows)(band, image, matrix);
}

void Col2im(const WindowBand& band, float* matrix, float* image) {
  HWY_DYNAMIC_DISPATCH(AddWindows)(band, matrix, image);
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
