#include "proa/frontend/quantize/statistics.h"

#include <algorithm>
#include <cmath>

namespace proa::quantize {
namespace {

// A new input is expected within this many standard deviations of the samples' mean reach.
constexpr double kDeviations = 4;
// A variance from a few samples is unsure. So the usual one of all channels counts for this many
// samples more.
constexpr double kPooledSamples = 8;
// With too few samples for that, a new input may reach this many times as far.
constexpr double kUnsureReach = 1.5;

}  // namespace

void Statistics::Reach::Add(double value) {
  furthest = std::max(furthest, value);
  sum += value;
  squares += value * value;
}

double Statistics::Reach::Variance(double count) const {
  return count > 1 ? std::max(squares - sum * sum / count, 0.0) / (count - 1) : 0;
}

double Statistics::Reach::Likely(double count, double variance) const {
  return std::max(furthest, sum / count + kDeviations * std::sqrt(variance));
}

void Statistics::Add(absl::Span<const float> least, absl::Span<const float> greatest,
                     absl::Span<const float> mean) {
  ++count_;
  sums_.resize(mean.size());
  down_.resize(mean.size());
  up_.resize(mean.size());
  for (size_t c = 0; c < mean.size(); ++c) {
    sums_[c] += mean[c];
    down_[c].Add(-least[c]);
    up_[c].Add(greatest[c]);
  }
  whole_down_.Add(-std::ranges::min(least));
  whole_up_.Add(std::ranges::max(greatest));
}

// The bound of an activation is the same in every sample, and so stays as it is.
Range Statistics::Whole() const {
  return {-whole_down_.Likely(count_, whole_down_.Variance(count_)),
          whole_up_.Likely(count_, whole_up_.Variance(count_))};
}

std::vector<double> Statistics::LikelyOf(const std::vector<Reach>& side, double most) const {
  const auto seen = [&](size_t c) { return down_[c].furthest + up_[c].furthest; };
  // Of each channel's variance, over the square of the range that it was seen to have.
  double pooled = 0;
  for (size_t c = 0; c < side.size(); ++c)
    pooled += seen(c) > 0 ? side[c].Variance(count_) / std::pow(seen(c), 2) : 0;
  pooled /= static_cast<double>(side.size());
  std::vector<double> likely;
  for (size_t c = 0; c < side.size(); ++c) {
    const double variance = std::lerp(side[c].Variance(count_), pooled * std::pow(seen(c), 2),
                                      kPooledSamples / (kPooledSamples + count_ - 1));
    likely.push_back(std::min(side[c].Likely(count_, variance), most));
  }
  return likely;
}

std::vector<Range> Statistics::Channels() const {
  const Range whole = Whole();
  if (!by_channel_)
    return {sums_.size(), Range{whole.low * kUnsureReach, whole.high * kUnsureReach}};
  const std::vector<double> down = LikelyOf(down_, -whole.low);
  const std::vector<double> up = LikelyOf(up_, whole.high);
  std::vector<Range> ranges;
  for (size_t c = 0; c < up.size(); ++c) ranges.push_back({-down[c], up[c]});
  return ranges;
}

}  // namespace proa::quantize
