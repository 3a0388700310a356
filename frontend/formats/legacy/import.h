#ifndef PROA_FRONTEND_FORMATS_LEGACY_IMPORT_H_
#define PROA_FRONTEND_FORMATS_LEGACY_IMPORT_H_

#include "absl/status/status.h"
#include "proa/frontend/formats/legacy/file.h"
#include "proa/frontend/formats/model_summary.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/op_registry.h"

namespace proa::formats {

// Builds the file's ops in `program`, which is empty. Variables are renamed to SSA values, and
// those that a block writes and something later reads become results of an `if` or a `while`. Where
// Paddle would leave such a variable uninitialized, it holds zeros.
absl::Status Import(const LegacyFile& file, const phi::OpRegistry& ops, ir::Program& program);

ModelSummary Summarize(const LegacyFile& file, const phi::OpRegistry& ops);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_IMPORT_H_
