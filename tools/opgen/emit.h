// The files that opgen writes for one family.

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
// Declarations of the gradient rules and decompositions, and Register<Family>Rules.
std::string RulesHeader(const Family& family, const Target& target);
// The op reference, in Markdown.
std::string Reference(absl::Span<const Family> families);

}  // namespace proa::opgen

#endif  // PROA_TOOLS_OPGEN_EMIT_H_
