// What an op's `python` and `promote` keys say, with every default filled in.

#ifndef PROA_TOOLS_OPGEN_PYTHON_FUNCTION_H_
#define PROA_TOOLS_OPGEN_PYTHON_FUNCTION_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace proa::opgen {

// Its parts are Python source.
struct PythonParameter {
  std::string name;  // "*" before those that are only keywords.
  std::string type;
  std::string default_value;  // Empty if it has none.
};

struct PythonFunction {
  std::string name;
  std::vector<std::string> synonyms;
  std::string doc;
  std::set<std::string> places;  // Of "proa", "Tensor", "linalg" and "nn.functional".
  std::vector<PythonParameter> parameters;
  // The expression for each input and attribute of the op that is given one.
  std::map<std::string, std::string> arguments;
  std::vector<std::string> imports;  // Such as "proa.framework.dtypes.finfo".
  std::string promote;
  std::vector<std::string> promoted;  // The parameters that `promote` acts on.
  std::vector<int> returns;           // Outputs of the op. Several make a tuple.
  std::string binary_operator;        // If this is called, and not the op.
  std::string in_place;               // Empty, "true" or "retype".
  bool torch_keywords = false;
  bool delivers = false;      // It has a parameter `out`, which takes the result.
  std::optional<int> spread;  // The parameter whose members may come as separate arguments.
};

}  // namespace proa::opgen

#endif  // PROA_TOOLS_OPGEN_PYTHON_FUNCTION_H_
