#include <string>
#include <string_view>

#include "absl/strings/substitute.h"
#include "proa/tools/opgen/emit.h"

namespace proa::opgen {
namespace {

// `line` for each family, with its name for $0 and that in CamelCase for $1.
std::string ForEach(absl::Span<const Family> families, std::string_view line) {
  std::string out;
  for (const Family& family : families) {
    absl::SubstituteAndAppend(&out, line, family.name, CamelCase(family.name));
  }
  return out;
}

std::string RegisterRules(absl::Span<const Family> families, const std::string& kind) {
  return absl::Substitute(R"(// Written by opgen.
#include "proa/phi/ops/register_rules.h"

$1
void proa::phi::Register$0(RuleRegistry& rules) {
$2}
)",
                          kind, ForEach(families, "#include \"proa/phi/ops/$0_rules.h\"\n"),
                          ForEach(families, "  Register$1" + kind + "(rules);\n"));
}

}  // namespace

std::string AllMath(absl::Span<const Family> families) {
  return "// Written by opgen.\n#pragma once\n\n" +
         ForEach(families, "#include \"proa/phi/ops/$0_math.h\"  // IWYU pragma: export\n");
}

std::string RegisterOps(absl::Span<const Family> families) {
  return absl::Substitute(R"(// Written by opgen.
#include "proa/phi/ops/register.h"

$0
void proa::phi::RegisterOps(OpRegistry& registry) {
$1}
)",
                          ForEach(families, "#include \"proa/phi/ops/$0_ops.h\"\n"),
                          ForEach(families, "  Register$1Ops(registry);\n"));
}

std::string RegisterDecompositions(absl::Span<const Family> families) {
  return RegisterRules(families, "Decompositions");
}

std::string RegisterGradients(absl::Span<const Family> families) {
  return RegisterRules(families, "Gradients");
}

std::string KernelsHeader(absl::Span<const Family> families) {
  return absl::Substitute(R"(// Written by opgen.
#pragma once

#include "proa/phi/core/kernel_registry.h"

namespace proa::phi::reference {

$0
}
)",
                          ForEach(families, "void Register$1Kernels(KernelRegistry& registry);\n"));
}

std::string KernelsSource(absl::Span<const Family> families) {
  return absl::Substitute(R"(// Written by opgen.
#include "proa/phi/kernels/reference/kernels.h"

void proa::phi::reference::RegisterKernels(KernelRegistry& registry) {
$0}
)",
                          ForEach(families, "  Register$1Kernels(registry);\n"));
}

}  // namespace proa::opgen
