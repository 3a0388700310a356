// Which pixels the bins of a box read in roi_align.

#ifndef PROA_PHI_KERNELS_BOXES_ROI_WEIGHTS_H_
#define PROA_PHI_KERNELS_BOXES_ROI_WEIGHTS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "proa/phi/core/status.h"

namespace proa::phi::boxes {

// Along one axis of a bin, beyond one for each pixel of the image. A box or a sampling_ratio could
// otherwise ask for any amount of work.
inline constexpr int64_t kSpareSamples = 4096;

template <typename T>
absl::Status CheckFinite(T from, T to) {
  if (std::isfinite(to - from)) return absl::OkStatus();
  return Invalid("its size must be finite, but it reaches from ", from, " to ", to);
}

// What each pixel along one axis adds to each bin. Bilinear samples on a grid factor by axis, so a
// bin costs no more than the pixels under it, however many samples it has.
template <typename T>
class AxisWeights {
 public:
  struct Tap {
    int64_t pixel;
    T weight;
  };

  template <typename Attrs>
  absl::Status Set(const Attrs& attrs, T from, T to, int64_t bins, int64_t pixels) {
    const T shift = attrs.aligned ? 0.5 : 0;
    from = (from * attrs.spatial_scale) - shift;
    to = (to * attrs.spatial_scale) - shift;
    PROA_RETURN_IF_ERROR(CheckFinite(from, to));
    const T bin_size =
        (attrs.aligned ? to - from : std::max<T>(to - from, 1)) / static_cast<T>(bins);
    const T wanted = attrs.sampling_ratio > 0 ? static_cast<T>(attrs.sampling_ratio)
                                              : std::max<T>(std::ceil(bin_size), 0);
    if (wanted > static_cast<T>(pixels + kSpareSamples)) {
      return Invalid("a bin needs ", wanted, " samples along an axis of ", pixels,
                     " pixels, past the limit of ", pixels + kSpareSamples);
    }
    const auto samples = static_cast<int64_t>(wanted);
    taps_.clear();
    starts_.assign(1, 0);
    for (int64_t bin = 0; bin < bins; ++bin) {
      for (int64_t i = 0; i < samples; ++i) {
        const T place = static_cast<T>(bin) + ((static_cast<T>(i) + T{0.5}) / wanted);
        AddSample(from + (bin_size * place), pixels, 1 / wanted);
      }
      starts_.push_back(taps_.size());
    }
    return absl::OkStatus();
  }

  absl::Span<const Tap> of(int64_t bin) const {
    return absl::MakeConstSpan(taps_).subspan(starts_[bin], starts_[bin + 1] - starts_[bin]);
  }
  // Those of all bins.
  absl::Span<const Tap> all() const { return taps_; }

 private:
  // The border reaches one pixel further, and beyond that are zeros.
  void AddSample(T at, int64_t pixels, T weight) {
    if (at < -1 || at > static_cast<T>(pixels)) return;
    at = std::max<T>(at, 0);
    const auto low = static_cast<int64_t>(at);
    if (low >= pixels - 1) return Add(pixels - 1, weight);
    const T beyond = at - static_cast<T>(low);
    Add(low, weight * (1 - beyond));
    Add(low + 1, weight * beyond);
  }

  // Samples come in order, so a pixel that this bin has met is among its last few taps.
  void Add(int64_t pixel, T weight) {
    const auto recent = static_cast<int64_t>(std::min<size_t>(taps_.size() - starts_.back(), 3));
    const auto met = std::ranges::find(taps_.end() - recent, taps_.end(), pixel, &Tap::pixel);
    if (met == taps_.end()) return taps_.push_back({pixel, weight});
    met->weight += weight;
  }

  std::vector<Tap> taps_;
  std::vector<size_t> starts_;
};

}  // namespace proa::phi::boxes

#endif  // PROA_PHI_KERNELS_BOXES_ROI_WEIGHTS_H_
