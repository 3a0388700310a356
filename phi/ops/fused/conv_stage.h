#ifndef PROA_PHI_OPS_FUSED_CONV_STAGE_H_
#define PROA_PHI_OPS_FUSED_CONV_STAGE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/phi/core/attribute.h"
#include "proa/phi/ops/fused/chain.h"

namespace proa::phi {

// The most by which a fused_conv_block enlarges a piece.
inline constexpr int64_t kMaxPieceScale = 1024;

// One convolution of a fused_conv_block. From the block's lists it takes the next filter, the next
// bias if it has one, and an operand for each input of its epilogue but the first.
struct ConvStage {
  // Fields that have their defaults are left out.
  Record ToRecord() const;
  static absl::StatusOr<ConvStage> FromRecord(const Record& record);

  std::vector<int64_t> strides = {1, 1};
  std::vector<int64_t> paddings = {0, 0};
  std::string padding_algorithm = "EXPLICIT";
  std::vector<int64_t> dilations = {1, 1};
  int32_t groups = 1;
  bool has_bias = false;
  Chain epilogue;
  std::vector<int64_t> zero_points;
  std::vector<double> filter_scales;
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_FUSED_CONV_STAGE_H_
