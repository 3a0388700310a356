#include "proa/phi/kernels/boxes/box_counts.h"

#include "proa/phi/core/status.h"

namespace proa::phi::boxes {

absl::StatusOr<std::vector<int64_t>> BoxStarts(const TensorView* counts, std::string_view name,
                                               int64_t boxes) {
  if (counts == nullptr) return std::vector<int64_t>{0, boxes};
  std::vector<int64_t> starts = {0};
  for (int64_t image = 0; image < counts->numel(); ++image) {
    const auto count = counts->ScalarAt(image).as<int64_t>();
    const int64_t left = boxes - starts.back();
    if (count < 0 || count > left) {
      return Invalid(name, " gives image ", image, " ", count, " boxes, but ", left, " of ", boxes,
                     " are left");
    }
    starts.push_back(starts.back() + count);
  }
  if (starts.back() != boxes) {
    return Invalid(name, " adds up to ", starts.back(), ", but there are ", boxes, " boxes");
  }
  return starts;
}

}  // namespace proa::phi::boxes
