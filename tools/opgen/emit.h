// The files that opgen writes.

#ifndef PROA_TOOLS_OPGEN_EMIT_H_
#define PROA_TOOLS_OPGEN_EMIT_H_

#include <string>

#include "absl/types/span.h"
#include "proa/tools/opgen/schema.h"

namespace proa::opgen {

struct Target {
  std::string cpp_namespace;       // Of the file being written.
  std::string attrs_namespace;     // Where the attribute structs are.
  std::string definitions_header;  // How to include them.
};

// Attribute structs, shape rule declarations and Register<Family>Ops.
std::string DefinitionsHeader(const Family& family, const Target& target);
// Each op's OpDef.
std::string DefinitionsSource(const Family& family, const Target& target);
// Typed views of IR operations, with builders.
std::string IrHeader(const Family& family, const Target& target);
// A function for each op, over Operands.
std::string MathHeader(const Family& family, const Target& target);
std::string MathSource(const Family& family, const Target& target);
// Declarations of the rules, Register<Family>Gradients and Register<Family>Decompositions.
std::string RulesHeader(const Family& family, const Target& target);

// The files that list proa's own families.

// Includes each family's math.
std::string AllMath(absl::Span<const Family> families);
// The definitions of phi::RegisterOps, RegisterDecompositions and RegisterGradients.
std::string RegisterOps(absl::Span<const Family> families);
std::string RegisterDecompositions(absl::Span<const Family> families);
std::string RegisterGradients(absl::Span<const Family> families);
// Declares each family's Register<Family>Kernels, and defines RegisterKernels to call them.
std::string KernelsHeader(absl::Span<const Family> families);
std::string KernelsSource(absl::Span<const Family> families);
// The op reference, in Markdown.
std::string Reference(absl::Span<const Family> families);

}  // namespace proa::opgen

#endif  // PROA_TOOLS_OPGEN_EMIT_H_
