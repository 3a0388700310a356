#ifndef PROA_FRONTEND_FORMATS_PIR_IMPORT_H_
#define PROA_FRONTEND_FORMATS_PIR_IMPORT_H_

#include "absl/status/status.h"
#include "proa/frontend/formats/pir/file.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/op_registry.h"

namespace proa::formats {

// Builds the file's ops in `program`, which is empty, and infers their types anew. An in-place op
// becomes a pure one whose result later readers of the operand see, across regions too.
absl::Status Import(const PirFile& file, const phi::OpRegistry& ops, ir::Program& program);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_PIR_IMPORT_H_
