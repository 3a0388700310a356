// Text IR, which docs/text-ir.md describes. Parsing what is printed gives the same program.

#ifndef PROA_IR_TEXT_PRINTER_H_
#define PROA_IR_TEXT_PRINTER_H_

#include <cstdint>
#include <limits>
#include <string>

#include "proa/ir/core/program.h"

namespace proa::ir {

// The latest version. What is printed states the oldest that holds it: 2 brought dims that are
// expressions.
inline constexpr int kTextVersion = 2;

struct PrintOptions {
  // A constant with more elements is shown as {...}, which cannot be parsed.
  int64_t max_elements = std::numeric_limits<int64_t>::max();
  bool locations = true;
};

std::string Print(const Program& program, const PrintOptions& options = {});

// Such as "f32[?,3]", without the symbols' names.
std::string ToString(const Type& type);

}  // namespace proa::ir

#endif  // PROA_IR_TEXT_PRINTER_H_
