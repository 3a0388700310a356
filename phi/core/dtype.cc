#include "proa/phi/core/dtype.h"

#include <array>

namespace proa::phi {
namespace {

struct Facts {
  std::string_view name;
  std::string_view short_name;
  size_t size;
};

constexpr std::array<Facts, 13> kFacts = {{
    {"bool", "bool", 1},
    {"uint8", "u8", 1},
    {"int8", "i8", 1},
    {"int16", "i16", 2},
    {"int32", "i32", 4},
    {"int64", "i64", 8},
    {"float16", "f16", 2},
    {"bfloat16", "bf16", 2},
    {"float32", "f32", 4},
    {"float64", "f64", 8},
    {"complex64", "c64", 8},
    {"complex128", "c128", 16},
    {"undefined", "undefined", 0},
}};

}  // namespace

std::string_view Name(DType dtype) { return kFacts[static_cast<int>(dtype)].name; }
std::string_view ShortName(DType dtype) { return kFacts[static_cast<int>(dtype)].short_name; }
size_t SizeOf(DType dtype) { return kFacts[static_cast<int>(dtype)].size; }

std::optional<DType> ParseDType(std::string_view name) {
  for (size_t i = 0; i < kFacts.size(); ++i) {
    if (name == kFacts[i].name || name == kFacts[i].short_name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace proa::phi
