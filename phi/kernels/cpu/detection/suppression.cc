// The NMS ops and generate_proposals. What becomes of a box depends only on better ones, so these
// take candidates best first, and stop once no later one can be among those kept.

#include "proa/phi/kernels/boxes/suppression.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proa/phi/kernels/boxes/nms.h"
#include "proa/phi/kernels/boxes/proposals.h"
#include "proa/phi/kernels/cpu/detection/best_first.h"
#include "proa/phi/kernels/cpu/detection/register.h"
#include "proa/phi/kernels/cpu/detection/scans.h"

namespace proa::phi::cpu {
namespace {

using Detection = boxes::Detection<float>;

// The best of the detections that it is given.
class TopDetections {
 public:
  explicit TopDetections(int64_t count) : count_(count) {}

  void Add(const Detection& detection) {
    heap_.push_back(detection);
    std::ranges::push_heap(heap_, boxes::Better());
    if (std::ssize(heap_) <= count_) return;
    std::ranges::pop_heap(heap_, boxes::Better());
    heap_.pop_back();
  }

  // Whether neither `next` nor any later candidate can get in, if none scores above `ceiling`.
  bool IsClosedTo(const Detection& next, float ceiling) const {
    if (std::ssize(heap_) < count_) return false;
    const Detection& worst = heap_.front();
    // On a tie the order decides, which is known only if no later score can rise to this one.
    const bool can_rise = ceiling <= 0;
    return worst.score > ceiling || (!can_rise && boxes::Better()(worst, next));
  }

  const std::vector<Detection>& all() const { return heap_; }

 private:
  int64_t count_;
  std::vector<Detection> heap_;  // The worst comes first.
};

struct BestClassesFirst {
  // This goes one candidate at a time. Past an eighth of them it is quicker for threads to share
  // the classes, but a small input is never worth starting again.
  static int64_t Patience(int64_t scores) { return std::max<int64_t>(scores / 8, 4096); }

  template <typename Suppression>
  static std::vector<Detection> Select(const boxes::Candidates<float>& image,
                                       const Suppression& fresh, Team& team) {
    if (image.keep_top_k == 0) return {};
    if (image.keep_top_k < 0) return boxes::EveryClass::Select(image, fresh, team);
    struct Class {
      Suppression suppression;
      int64_t offers = 0;
    };
    absl::flat_hash_map<int32_t, Class> classes;
    const int64_t scores = image.classes * image.count;
    BestFirst ranking(
        {image.image_scores(), static_cast<size_t>(scores)}, image.score_threshold,
        [&](int64_t place) { return image.At(place); }, team);
    TopDetections top(image.keep_top_k);
    for (int64_t taken = 0; taken < Patience(scores); ++taken) {
      const std::optional<Detection> next = ranking.Next();
      if (!next || top.IsClosedTo(*next, Suppression::Ceiling(next->score))) return top.all();
      if (next->label == image.background_label) continue;
      Class& own = classes.try_emplace(next->label, Class{fresh}).first->second;
      if (own.offers++ >= image.offers()) continue;
      if (const auto score = own.suppression.Offer(image.BoxOf(*next), next->score)) {
        top.Add({*score, next->label, next->row});
      }
    }
    return boxes::EveryClass::Select(image, fresh, team);
  }
};

class BestAnchorsFirst : public BestFirst {
 public:
  BestAnchorsFirst(const boxes::Anchors<float>& anchors, Team& team)
      : BestFirst(
            {anchors.scores, static_cast<size_t>(anchors.size())}, std::nullopt,
            [&anchors](int64_t place) { return anchors.At(place); }, team) {}
};

template <typename Attrs>
absl::Status Generate(const Attrs& attrs, const KernelArgs& args) {
  return boxes::GenerateProposals<float, VectorOverlaps, BestAnchorsFirst>(attrs, args);
}

}  // namespace

void RegisterSuppressionKernels(KernelRegistry& registry) {
  const KernelKey key{.backend = Backend::kCpu, .dtype = DType::kFloat32};
  registry.Add(key, boxes::Nms<float, VectorOverlaps>);
  registry.Add(key, boxes::MulticlassNms<float, VectorOverlaps, BestClassesFirst>);
  registry.Add(key, boxes::MatrixNms<float, VectorOverlaps, BestClassesFirst>);
  registry.Add(key, Generate<GenerateProposalsAttrs>);
  registry.Add(key, Generate<LegacyGenerateProposalsAttrs>);
}

}  // namespace proa::phi::cpu
