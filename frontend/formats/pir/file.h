// A PIR JSON file as it is written, before any op is understood.

#ifndef PROA_FRONTEND_FORMATS_PIR_FILE_H_
#define PROA_FRONTEND_FORMATS_PIR_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/frontend/formats/saved_op.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::formats {

struct PirBlock;

// The name has its dialect's number, as in "1.relu". A parameter is named "p", and has the
// attributes `name` and `persistable`.
struct PirOp : SavedOp {
  int64_t index = 0;              // In the whole file.
  std::vector<int64_t> operands;  // 0 is an absent one.
  std::vector<int64_t> results;
  // The stored type of an input, an output, a parameter or what is taken from an array, if it is a
  // tensor that proa can hold.
  phi::TensorMeta meta;
  std::vector<PirBlock> regions;
};

struct PirBlock {
  std::vector<int64_t> arguments;
  std::vector<PirOp> ops;
};

struct PirFile {
  int64_t version = 0;
  PirBlock body;                  // Its regions nest no deeper than ir::kMaxNesting.
  std::shared_ptr<void> strings;  // Owns what the views point into.
};

absl::StatusOr<PirFile> ParsePirFile(std::string_view json);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_PIR_FILE_H_
