// An op family's YAML file, read and checked. docs/adding-an-op.md describes the schema.

#ifndef PROA_TOOLS_OPGEN_SCHEMA_H_
#define PROA_TOOLS_OPGEN_SCHEMA_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/tools/opgen/python_function.h"

namespace proa::opgen {

struct Operand {
  bool is_mutable_attribute() const { return kind == "int_array" || kind == "scalar"; }

  std::string name;
  std::string kind = "tensor";
  bool optional = false;
  bool decides_shape = false;
  std::string literal_dtype = "int64";
  std::string legacy_slot;
  std::string legacy_list_slot;
  std::string legacy_attribute;
  int overwrites = -1;  // For an output, an input's index.
};

struct Attribute {
  std::string name;
  std::string type;      // As written, such as "i64[]".
  std::string cpp_type;  // Such as "std::vector<int64_t>".
  std::optional<std::string> default_text;
  std::string cpp_default;  // An initializer, if it has a default.
  std::string saved_type;   // In a PIR file.
  std::string legacy_name;
};

// See phi::LayoutDef.
struct Layout {
  uint32_t images = 0;
  int axes = -1;
  std::string format;
  bool preferred = false;
};

// How the op's function in `_C_ops` is called. A name that starts with "_" is one that Paddle has
// and proa has no use for: such an argument is ignored, and such a result is None.
struct Positional {
  std::vector<std::string> arguments;
  std::vector<std::string> returns;
  bool promotes = false;  // Its first two inputs, even if the op's own function does not.
};

struct Op {
  std::string name;
  std::string dialect;  // Empty for the family's.
  std::string doc;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<Attribute> attributes;
  std::vector<std::string> traits;
  std::string shared_rule;  // Empty if the op has a rule of its own.
  bool has_gradient = false;
  bool constant_outputs = false;   // `gradient: none`.
  std::vector<std::string> reads;  // The inputs and outputs that its gradient rule reads.
  bool has_decomposition = false;
  bool composite = false;  // Without a shared rule, its shapes follow from its decomposition.
  int kernel_input = 0;
  Layout layout;
  std::string legacy_name;
  std::vector<PythonFunction> python;
  std::optional<Positional> c_ops;  // None if Paddle's function of that name is another.
  std::vector<std::string> amp;     // The lists of automatic mixed precision that it is on.
};

struct Family {
  std::string name;
  std::string doc;
  std::string dialect;
  std::vector<std::string> includes;           // Headers that declare shared shape rules.
  std::vector<std::string> attribute_headers;  // Those that define the C++ types of attributes.
  std::vector<Op> ops;
};

// An error reads "<path>:<line>: <what is wrong>".
absl::StatusOr<Family> ParseFamily(const std::string& path, const std::string& text);

// "conv2d_transpose" as "Conv2dTranspose".
std::string CamelCase(const std::string& name);

}  // namespace proa::opgen

#endif  // PROA_TOOLS_OPGEN_SCHEMA_H_
