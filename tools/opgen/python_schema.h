// Reads an op's `python` and `promote` keys. docs/adding-an-op.md describes them.

#ifndef PROA_TOOLS_OPGEN_PYTHON_SCHEMA_H_
#define PROA_TOOLS_OPGEN_PYTHON_SCHEMA_H_

#include <string>
#include <vector>

#include "proa/tools/opgen/python_function.h"
#include "proa/tools/opgen/schema.h"
#include "yaml-cpp/yaml.h"

namespace proa::opgen {

// `node` is the op's mapping, of which `op` holds the rest. Throws YAML::Exception at a mistake.
std::vector<PythonFunction> ReadPythonFunctions(const YAML::Node& node, const Op& op);

// The annotation of what Python passes for each.
std::string PythonType(const Operand& input);
std::string PythonType(const Attribute& attribute);

// Whether Python reserves the word, so that no parameter can have it as its name.
bool IsPythonKeyword(const std::string& name);

}  // namespace proa::opgen

#endif  // PROA_TOOLS_OPGEN_PYTHON_SCHEMA_H_
