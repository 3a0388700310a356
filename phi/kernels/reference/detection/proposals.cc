#include "proa/phi/kernels/reference/detection/proposals.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/boxes/box_counts.h"
#include "proa/phi/kernels/boxes/overlap.h"
#include "proa/phi/kernels/boxes/proposals.h"
#include "proa/phi/ops/detection_ops.h"

namespace proa::phi::reference {
namespace {

using boxes::BoxStarts;

// Counted from min_level, where a box that is inside out or NaN goes.
template <typename T>
int64_t LevelOf(const DistributeFpnProposalsAttrs& attrs, const T* box) {
  const T width = box[2] - box[0];
  const T height = box[3] - box[1];
  const T last_pixel = attrs.pixel_offset ? 1 : 0;
  const T area = width < 0 || height < 0 ? 0 : (width + last_pixel) * (height + last_pixel);
  // The small term keeps a box of exactly a level's size from rounding down.
  const T octaves =
      std::log2((std::sqrt(area) / static_cast<T>(attrs.refer_scale)) + static_cast<T>(1e-6));
  const double level = std::floor(octaves + static_cast<T>(attrs.refer_level));
  return static_cast<int64_t>(std::fmin(std::fmax(level, attrs.min_level), attrs.max_level)) -
         attrs.min_level;
}

template <typename T>
absl::Status DistributeFpnProposals(const DistributeFpnProposalsAttrs& attrs,
                                    const KernelArgs& args) {
  using Attrs = DistributeFpnProposalsAttrs;
  const TensorView& rois = args.inputs[Attrs::kFpnRois];
  PROA_ASSIGN_OR_RETURN(const std::vector<int64_t> starts,
                        BoxStarts(args.inputs.optional(Attrs::kRoisNum), "rois_num", rois.dim(0)));
  const int64_t images = std::ssize(starts) - 1;
  std::vector<int64_t> levels(rois.dim(0));
  for (int64_t i = 0; i < rois.dim(0); ++i) levels[i] = LevelOf(attrs, rois.as<T>() + (4 * i));

  PROA_ASSIGN_OR_RETURN(const TensorView restore,
                        args.Resize(Attrs::kRestoreIndex, {rois.dim(0), 1}));
  int32_t row = 0;
  for (int64_t level = 0; level <= attrs.max_level - attrs.min_level; ++level) {
    PROA_ASSIGN_OR_RETURN(
        const TensorView out,
        args.Resize(Attrs::kMultiFpnRois, {std::ranges::count(levels, level), 4}));
    PROA_ASSIGN_OR_RETURN(const TensorView counts,
                          args.Resize(Attrs::kMultiLevelRoisNum, {images}));
    T* to = out.as<T>();
    for (int64_t image = 0; image < images; ++image) {
      const int32_t first = row;
      for (int64_t i = starts[image]; i < starts[image + 1]; ++i) {
        if (levels[i] != level) continue;
        to = std::copy_n(rois.as<T>() + (4 * i), 4, to);
        restore.as<int32_t>()[i] = row++;
      }
      counts.as<int32_t>()[image] = row - first;
    }
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status CollectFpnProposals(const CollectFpnProposalsAttrs& attrs, const KernelArgs& args) {
  using Attrs = CollectFpnProposalsAttrs;
  struct Proposal {
    T score;
    int64_t image;
    const T* box;
  };
  const absl::Span<const TensorView> rois = args.inputs.list(Attrs::kMultiLevelRois);
  const absl::Span<const TensorView> counts = args.inputs.list(Attrs::kMultiLevelRoisNum);
  const int64_t images = counts.empty() ? 1 : counts[0].numel();
  std::vector<Proposal> all;
  for (size_t level = 0; level < rois.size(); ++level) {
    PROA_ASSIGN_OR_RETURN(const std::vector<int64_t> starts,
                          BoxStarts(counts.empty() ? nullptr : &counts[level],
                                    "multi_level_rois_num", rois[level].dim(0)));
    const T* scores = args.inputs.list(Attrs::kMultiLevelScores)[level].as<T>();
    for (int64_t image = 0; image < images; ++image) {
      for (int64_t i = starts[image]; i < starts[image + 1]; ++i) {
        // NaN would break the order, so it counts as the lowest score.
        all.push_back({std::fmax(scores[i], -std::numeric_limits<T>::infinity()), image,
                       rois[level].as<T>() + (4 * i)});
      }
    }
  }
  std::ranges::stable_sort(all, std::ranges::greater(), &Proposal::score);
  all.resize(std::min<size_t>(all.size(), attrs.post_nms_topn));
  std::ranges::stable_sort(all, std::ranges::less(), &Proposal::image);

  PROA_ASSIGN_OR_RETURN(const TensorView out, args.Resize(Attrs::kFpnRois, {std::ssize(all), 4}));
  PROA_ASSIGN_OR_RETURN(const TensorView found, args.Resize(Attrs::kRoisNum, {images}));
  std::fill_n(found.as<int32_t>(), images, 0);
  T* to = out.as<T>();
  for (const Proposal& proposal : all) {
    to = std::copy_n(proposal.box, 4, to);
    ++found.as<int32_t>()[proposal.image];
  }
  return absl::OkStatus();
}

template <typename T, typename Attrs>
absl::Status Generate(const Attrs& attrs, const KernelArgs& args) {
  return boxes::GenerateProposals<T, boxes::PlainOverlaps<T>, boxes::SortAll<T>>(attrs, args);
}

}  // namespace

void RegisterProposalKernels(KernelRegistry& registry) {
  ForEachType(FloatTypes{}, [&]<typename T>() {
    const KernelKey key{.dtype = kDTypeOf<T>};
    registry.Add(key, Generate<T, GenerateProposalsAttrs>);
    registry.Add(key, Generate<T, LegacyGenerateProposalsAttrs>);
    registry.Add(key, DistributeFpnProposals<T>);
    registry.Add(key, CollectFpnProposals<T>);
  });
}

}  // namespace proa::phi::reference
