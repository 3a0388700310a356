// A legacy .pdmodel file as it is written, before any op is understood. Its strings point into the
// file's bytes.

#ifndef PROA_FRONTEND_FORMATS_LEGACY_FILE_H_
#define PROA_FRONTEND_FORMATS_LEGACY_FILE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/frontend/formats/saved_op.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::formats {

struct LegacySlot {
  std::string_view name;
  std::vector<std::string_view> variables;
};

struct LegacyOp : SavedOp {
  // The variables in a slot, which need not exist.
  absl::Span<const std::string_view> Inputs(std::string_view slot) const;
  absl::Span<const std::string_view> Outputs(std::string_view slot) const;
  // The variable in a slot, or "" unless it has exactly one.
  std::string_view Input(std::string_view slot) const;
  std::string_view Output(std::string_view slot) const;

  std::vector<LegacySlot> inputs;
  std::vector<LegacySlot> outputs;
  int64_t sub_block = -1;  // The index of its block, or -1.
  int64_t position = 0;    // In the whole program, where the ops of its block come before it.
};

struct LegacyVariable {
  std::string_view name;
  phi::TensorMeta meta;    // With no dtype, unless it is a tensor that proa can hold.
  bool parameter = false;  // In block 0, it has a record in the .pdiparams file.
  bool array = false;      // It is a tensor array.
  int64_t lod_level = 0;   // 1 for a packed batch of sequences.
};

struct LegacyBlock {
  std::vector<LegacyVariable> variables;
  std::vector<LegacyOp> ops;
};

struct LegacyFile {
  // The declared type, which has no dtype if there is no such variable.
  phi::TensorMeta MetaOf(std::string_view variable) const;
  bool IsArray(std::string_view variable) const;

  int64_t version = 0;  // 2004001 is Paddle 2.4.1. 0 is a development build or a very old one.
  // A tree from block 0, no deeper than ir::kMaxNesting. Blocks outside it are left empty.
  std::vector<LegacyBlock> blocks;
  // Points into `blocks`.
  absl::flat_hash_map<std::string_view, const LegacyVariable*> variables;
};

absl::StatusOr<LegacyFile> ParseLegacyFile(std::string_view bytes);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_FILE_H_
