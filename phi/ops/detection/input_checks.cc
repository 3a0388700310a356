#include "proa/phi/ops/detection/input_checks.h"

#include <cstdint>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/ops/support/same_shape.h"

namespace proa::phi::detection {

absl::StatusOr<Dims> Fit(const ShapeContext& context, int input, Dims dims) {
  const TensorMeta& given = context.input(input);
  PROA_ASSIGN_OR_RETURN(TensorMeta both, UnifyShapes({given.dtype, std::move(dims)}, given,
                                                     context.def().inputs[input].name));
  return std::move(both.dims);
}

absl::Status CheckIntegers(const ShapeContext& context, int input) {
  if (IsInteger(context.input(input).dtype)) return absl::OkStatus();
  return Invalid("input '", context.def().inputs[input].name, "' must hold integers, but is ",
                 context.input(input).dtype);
}

absl::StatusOr<Dim> CountImages(const ShapeContext& context, int input, Dim images) {
  if (!context.has(input)) {
    if (!Differ(images, 1)) return 1;
    return Invalid("input '", context.def().inputs[input].name, "' is needed for ", images,
                   " images");
  }
  PROA_RETURN_IF_ERROR(CheckIntegers(context, input));
  PROA_ASSIGN_OR_RETURN(const Dims dims, Fit(context, input, {images}));
  return dims[0];
}

absl::Status CheckIndexable(Dim count) {
  if (!count.is_number() || std::in_range<int32_t>(count.number())) return absl::OkStatus();
  return Invalid(count, " boxes or scores are too many for an int32 index");
}

}  // namespace proa::phi::detection
