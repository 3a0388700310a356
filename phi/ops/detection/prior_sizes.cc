#include "proa/phi/ops/detection/prior_sizes.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>

#include "proa/phi/core/status.h"

namespace proa::phi {
namespace {

// Sizes and ratios multiply, so a small file could otherwise ask for gigabytes of them.
constexpr size_t kMaxListed = 256;

absl::Status CheckList(std::string_view name, const std::vector<double>& values) {
  if (values.size() > kMaxListed) {
    return Invalid(name, " has ", values.size(), " numbers, past the limit of ", kMaxListed);
  }
  for (const double value : values) {
    if (std::isfinite(value) && value > 0) continue;
    return Invalid(name, " must be positive and finite, but has ", value);
  }
  return absl::OkStatus();
}

// Each once, and 1 first.
std::vector<double> Ratios(const PriorBoxAttrs& attrs) {
  constexpr double kSameRatio = 1e-6;
  std::vector<double> ratios = {1};
  for (const double ratio : attrs.aspect_ratios) {
    const auto is_same = [&](double other) { return std::abs(ratio - other) < kSameRatio; };
    if (std::ranges::any_of(ratios, is_same)) continue;
    ratios.push_back(ratio);
    if (attrs.flip) ratios.push_back(1 / ratio);
  }
  return ratios;
}

}  // namespace

absl::StatusOr<std::vector<PriorSize>> PriorSizes(const PriorBoxAttrs& attrs) {
  PROA_RETURN_IF_ERROR(CheckList("min_sizes", attrs.min_sizes));
  PROA_RETURN_IF_ERROR(CheckList("max_sizes", attrs.max_sizes));
  PROA_RETURN_IF_ERROR(CheckList("aspect_ratios", attrs.aspect_ratios));
  if (attrs.min_sizes.empty()) return Invalid("min_sizes is empty");
  if (!attrs.max_sizes.empty() && attrs.max_sizes.size() != attrs.min_sizes.size()) {
    return Invalid("max_sizes must be empty or ", attrs.min_sizes.size(),
                   " numbers as min_sizes is, but has ", attrs.max_sizes.size());
  }
  const std::vector<double> ratios = Ratios(attrs);
  std::vector<PriorSize> sizes;
  for (size_t i = 0; i < attrs.min_sizes.size(); ++i) {
    const double least = attrs.min_sizes[i];
    const auto second = std::ssize(sizes) + 1;
    for (const double ratio : ratios) {
      sizes.push_back({least * std::sqrt(ratio), least / std::sqrt(ratio)});
    }
    if (attrs.max_sizes.empty()) continue;
    if (attrs.max_sizes[i] <= least) {
      return Invalid("max_sizes must be above min_sizes, but has ", attrs.max_sizes[i], " for ",
                     least);
    }
    const double side = std::sqrt(least * attrs.max_sizes[i]);
    sizes.insert(attrs.min_max_aspect_ratios_order ? sizes.begin() + second : sizes.end(),
                 PriorSize{side, side});
  }
  return sizes;
}

}  // namespace proa::phi
