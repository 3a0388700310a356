#include "proa/phi/kernels/cpu/conv/conv_input.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "proa/phi/kernels/cpu/simd/convert.h"
#include "proa/phi/kernels/cpu/simd/copy_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phi/kernels/cpu/conv/conv_input.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {
namespace {

// Writes `channels` floats every `stride`, from pixel x >> shift of `row` for each column x.
void PlacePiece(const float* row, int64_t channels, int shift, const float* gate, Interval columns,
                float* to, int64_t stride) {
  for (int64_t x = columns.begin; x < columns.end; ++x, to += stride) {
    const float* from = row + (x >> shift) * channels;
    const auto place = [=](int64_t c, auto lanes) HWY_ATTR {
      const Floats values = lanes.Load(from + c);
      lanes.Store(gate == nullptr ? values : hn::Mul(values, lanes.Load(gate + c)), to + c);
    };
    if (channels < kLanes) {
      ForEachVector(channels, place);
      continue;
    }
    // A last vector that overlaps the one before costs less than a masked one.
    for (int64_t c = 0; c + kLanes < channels; c += kLanes) place(c, WholeVector{});
    place(channels - kLanes, WholeVector{});
  }
}

}  // namespace
}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace proa::phi::cpu {
namespace {

HWY_EXPORT(PlacePiece);

}  // namespace

ConvInput::ConvInput(absl::Span<const TensorView> pieces, absl::Span<const int64_t> scales,
                     const TensorView* gate)
    : pieces_(pieces),
      scales_(scales),
      gate_(gate == nullptr ? nullptr : gate->as<const float>()),
      height_(pieces[0].dim(1) * Scale(0)),
      width_(pieces[0].dim(2) * Scale(0)) {
  for (const TensorView& piece : pieces) channels_ += piece.dim(3);
  const int64_t per_word = PerWord(pieces[0].dtype);
  words_ = (channels_ + per_word - 1) / per_word;
  is_padded_ = words_ * per_word > channels_;
}

void ConvInput::ReadNarrowRow(int64_t row, Interval columns, float* to) const {
  for (int64_t i = 1; is_padded_ && i <= columns.size(); ++i) to[i * words_ - 1] = 0;
  auto* part = reinterpret_cast<std::byte*>(to);
  for (size_t i = 0; i < pieces_.size(); ++i) {
    const int shift = std::countr_zero(static_cast<uint64_t>(Scale(i)));
    const int64_t bytes = pieces_[i].dim(3) * BytesOf(pieces_[i].dtype);
    const auto* from =
        static_cast<const std::byte*>(pieces_[i].data) + (row >> shift) * pieces_[i].dim(2) * bytes;
    WithCopyOf(bytes, [=, stride = words_ * int64_t{sizeof(float)}](auto copy) {
      for (int64_t x = columns.begin; x < columns.end; ++x)
        copy(part + (x - columns.begin) * stride, from + (x >> shift) * bytes);
    });
    part += bytes;
  }
}

void ConvInput::ReadRow(int64_t row, Interval columns, float* to) const {
  if (columns.size() <= 0) return;
  if (is_whole()) {
    std::memcpy(to, data() + (row * width_ + columns.begin) * words_,
                columns.size() * words_ * sizeof(float));
    return;
  }
  if (pieces_[0].dtype != DType::kFloat32) return ReadNarrowRow(row, columns, to);
  int64_t channel = 0;
  for (size_t i = 0; i < pieces_.size(); ++i) {
    const TensorView& piece = pieces_[i];
    const int shift = std::countr_zero(static_cast<uint64_t>(scales_[i]));
    HWY_DYNAMIC_DISPATCH(PlacePiece)(
        piece.as<const float>() + (row >> shift) * piece.dim(2) * piece.dim(3), piece.dim(3), shift,
        gate_ == nullptr ? nullptr : gate_ + row / height_ * channels_ + channel, columns,
        to + channel, channels_);
    channel += piece.dim(3);
  }
}

void ConvInput::ReadPixels(Interval pixels, float* to) const {
  for (int64_t pixel = pixels.begin; pixel < pixels.end;) {
    const int64_t x = pixel % width_;
    const int64_t count = std::min(pixels.end - pixel, width_ - x);
    ReadRow(pixel / width_, {x, x + count}, to);
    pixel += count;
    to += count * words_;
  }
}

}  // namespace proa::phi::cpu
#endif  // HWY_ONCE
