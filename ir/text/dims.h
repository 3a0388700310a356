// The dims of text IR: numbers, symbols such as `?n`, and expressions such as `2*?n + 1`.

#ifndef PROA_IR_TEXT_DIMS_H_
#define PROA_IR_TEXT_DIMS_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "proa/ir/text/lexer.h"
#include "proa/phi/core/dim.h"

namespace proa::ir {

// Gives the variable of a name such as "?n", and the other way round.
using VariableOfName = absl::FunctionRef<phi::Dim(std::string_view)>;
using NameOfVariable = absl::FunctionRef<std::string(phi::Dim)>;

// An expression that a Dim cannot hold is read as unknown.
absl::StatusOr<phi::Dim> ParseDim(Lexer& lexer, VariableOfName variables);

std::string DimText(phi::Dim dim, NameOfVariable names);

}  // namespace proa::ir

#endif  // PROA_IR_TEXT_DIMS_H_
