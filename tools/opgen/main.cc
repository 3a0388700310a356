// Writes C++, Python and Markdown from op YAML. The rules in ops.bzl are its interface:
//
//   opgen KIND OUTPUT YAML NAMESPACE ATTRS_NAMESPACE DEFINITIONS_HEADER    for one family
//   opgen KIND OUTPUT YAML...                                              for several

#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/tools/opgen/emit.h"
#include "proa/tools/opgen/emit_python.h"
#include "proa/tools/opgen/schema.h"

namespace proa::opgen {
namespace {

absl::StatusOr<std::string> Generate(const std::vector<std::string>& args) {
  const std::map<std::string, std::string (*)(const Family&, const Target&)> for_one = {
      {"header", DefinitionsHeader}, {"source", DefinitionsSource}, {"ir", IrHeader},
      {"math", MathHeader},          {"math_source", MathSource},   {"rules", RulesHeader},
  };
  using Writer = std::function<absl::StatusOr<std::string>(absl::Span<const Family>)>;
  const auto python = [](const char* package) -> Writer {
    return [package](absl::Span<const Family> families) { return PythonModule(families, package); };
  };
  const std::map<std::string, Writer> for_several = {
      {"all_math", AllMath},
      {"kernels_header", KernelsHeader},
      {"kernels_source", KernelsSource},
      {"python_functional", python("nn.functional")},
      {"python_linalg", python("linalg")},
      {"python_op_stubs", PythonOpStubs},
      {"python_op_table", PythonOpTable},
      {"python_tensor", python("tensor")},
      {"reference", Reference},
      {"register_decompositions", RegisterDecompositions},
      {"register_gradients", RegisterGradients},
      {"register_ops", RegisterOps},
  };
  const bool several = args.size() >= 3 && for_several.contains(args[0]);
  if (!several && (args.size() != 6 || !for_one.contains(args[0]))) {
    return absl::InvalidArgumentError("opgen: wrong arguments");
  }
  std::vector<Family> families;
  for (size_t i = 2; i < (several ? args.size() : 3); ++i) {
    std::stringstream text;
    text << std::ifstream(args[i]).rdbuf();
    absl::StatusOr<Family> family = ParseFamily(args[i], text.str());
    if (!family.ok()) return family.status();
    families.push_back(*std::move(family));
  }
  if (several) return for_several.at(args[0])(families);
  return for_one.at(args[0])(families[0], {args[3], args[4], args[5]});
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
