// The Python that opgen writes for all families together.

#ifndef PROA_TOOLS_OPGEN_EMIT_PYTHON_H_
#define PROA_TOOLS_OPGEN_EMIT_PYTHON_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/tools/opgen/schema.h"

namespace proa::opgen {

// The module `_generated` of the package proa.tensor, proa.linalg or proa.nn.functional, named
// without "proa.". It fails if two functions there have one name.
absl::StatusOr<std::string> PythonModule(absl::Span<const Family> families,
                                         std::string_view package);

// proa/_op_table.py: what `_C_ops`, `_legacy_C_ops` and `amp` need to know of each op.
std::string PythonOpTable(absl::Span<const Family> families);

// proa/_C/ops.pyi.
std::string PythonOpStubs(absl::Span<const Family> families);

}  // namespace proa::opgen

#endif  // PROA_TOOLS_OPGEN_EMIT_PYTHON_H_
