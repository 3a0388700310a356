#include "proa/phi/kernels/cpu/detection/best_first.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "proa/phi/kernels/cpu/detection/scans.h"
#include "proa/phi/kernels/cpu/parallel/grain.h"

namespace proa::phi::cpu {
namespace {

// Four of the widest vectors, which is what Greatest takes in one step.
constexpr int64_t kBlock = 64;
// Detectors keep 100 to 300 boxes, and mostly find them among twice as many.
constexpr size_t kFirstBatch = 512;
constexpr float kLowest = -std::numeric_limits<float>::infinity();

}  // namespace

BestFirst::BestFirst(absl::Span<const float> scores, std::optional<float> threshold, Locate locate,
                     Team& team)
    : scores_(scores),
      threshold_(threshold),
      locate_(std::move(locate)),
      maxima_(CeilDiv(std::ssize(scores), kBlock)),
      blocks_(kFirstBatch) {
  team.ParallelFor(std::ssize(maxima_), GrainFor(kBlock), [&](int64_t begin, int64_t end, int) {
    const absl::Span<const float> part = scores.subspan(begin * kBlock, (end - begin) * kBlock);
    BlockMaxima(part.data(), std::ssize(part), kBlock, maxima_.data() + begin);
  });
}

bool BestFirst::Passes(float score) const {
  return threshold_ ? score > *threshold_ : !std::isnan(score);
}

void BestFirst::LowerBar() {
  float bar = kLowest;
  if (blocks_ < maxima_.size()) {
    std::vector<float> ranked = maxima_;
    const auto nth = ranked.begin() + static_cast<int64_t>(blocks_);
    std::ranges::nth_element(ranked, nth, std::ranges::greater());
    bar = *nth;
  }
  found_.clear();
  for (int64_t block = 0; block < std::ssize(maxima_); ++block) {
    if (maxima_[block] < bar || !Passes(maxima_[block])) continue;
    const int64_t end = std::min<int64_t>((block + 1) * kBlock, std::ssize(scores_));
    for (int64_t place = block * kBlock; place < end; ++place) {
      const float score = scores_[place];
      if (score >= bar && Passes(score) && (!bar_ || score < *bar_)) {
        found_.push_back(locate_(place));
      }
    }
  }
  bar_ = Passes(bar) ? bar : kLowest;
  blocks_ *= 4;
  sorted_ = next_ = 0;
}

std::optional<BestFirst::Detection> BestFirst::Next() {
  while (next_ == found_.size()) {
    if (bar_ == kLowest) return std::nullopt;
    LowerBar();
  }
  if (next_ == sorted_) {
    sorted_ = std::min(found_.size(), std::max(4 * sorted_, kFirstBatch));
    const auto begin = found_.begin() + static_cast<int64_t>(next_);
    const auto end = found_.begin() + static_cast<int64_t>(sorted_);
    std::nth_element(begin, end, found_.end(), boxes::Better());
    std::sort(begin, end, boxes::Better());
  }
  return found_[next_++];
}

}  // namespace proa::phi::cpu
