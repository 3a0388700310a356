// What the samples show of a site, and what other inputs may be expected to do there.

#ifndef PROA_FRONTEND_QUANTIZE_STATISTICS_H_
#define PROA_FRONTEND_QUANTIZE_STATISTICS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace proa::quantize {

struct Range {
  double size() const { return high - low; }

  double low = 0;
  double high = 0;
};

class Statistics {
 public:
  // Unless `by_channel`, each channel gets one wide range, from that of the whole tensor.
  explicit Statistics(bool by_channel) : by_channel_(by_channel) {}

  // One sample's least, greatest and mean value in each channel.
  void Add(absl::Span<const float> least, absl::Span<const float> greatest,
           absl::Span<const float> mean);

  double Mean(int64_t channel) const { return sums_[channel] / count_; }

  // A few samples do not show all that a channel can do, and clipping costs far more than rounding.
  // So these reach beyond what was seen, by as much as the samples differ from each other. Each has
  // 0 in it, for the padding, and if `by_channel` lies within the whole tensor's.
  std::vector<Range> Channels() const;
  Range Whole() const;

 private:
  // How far from 0 the samples reach, in one direction.
  struct Reach {
    void Add(double value);
    double Variance(double count) const;
    double Likely(double count, double variance) const;

    double furthest = 0;
    double sum = 0;
    double squares = 0;
  };

  std::vector<double> LikelyOf(const std::vector<Reach>& side, double most) const;

  bool by_channel_;
  double count_ = 0;
  std::vector<double> sums_;
  std::vector<Reach> down_, up_;
  Reach whole_down_, whole_up_;
};

}  // namespace proa::quantize

#endif  // PROA_FRONTEND_QUANTIZE_STATISTICS_H_
