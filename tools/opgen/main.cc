// Writes C++ and Markdown from op YAML. The rules in ops.bzl are its interface:
//
//   opgen header|source|ir|math|rules OUTPUT YAML NAMESPACE ATTRS_NAMESPACE DEFINITIONS_HEADER
//   opgen reference OUTPUT YAML...

#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/tools/opgen/emit.h"
#include "proa/tools/opgen/schema.h"

namespace proa::opgen {
namespace {

absl::StatusOr<std::string> Generate(const std::vector<std::string>& args) {
  const bool reference = args.size() >= 3 && args[0] == "reference";
  if (!reference && args.size() != 6) return absl::InvalidArgumentError("opgen: wrong arguments");
  std::vector<Family> families;
  for (size_t i = 2; i < (reference ? args.size() : 3); ++i) {
    std::stringstream text;
    text << std::ifstream(args[i]).rdbuf();
    absl::StatusOr<Family> family = ParseFamily(args[i], text.str());
    if (!family.ok()) return family.status();
    families.push_back(*std::move(family));
  }
  if (reference) return Reference(families);
  const Target target{args[3], args[4], args[5]};
  if (args[0] == "header") return DefinitionsHeader(families[0], target);
  if (args[0] == "math") return MathHeader(families[0], target);
  if (args[0] == "rules") return RulesHeader(families[0], target);
  return args[0] == "source" ? DefinitionsSource(families[0], target)
                             : IrHeader(families[0], target);
}

}  // namespace
}  // namespace proa::opgen

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  const absl::StatusOr<std::string> text = proa::opgen::Generate(args);
  if (!text.ok()) {
    std::cerr << text.status().message() << "\n";
    return 1;
  }
  return std::ofstream(args[1]) << *text << std::flush ? 0 : 1;
}
