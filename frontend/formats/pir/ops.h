// What the ops in a PIR file stand for.

#ifndef PROA_FRONTEND_FORMATS_PIR_OPS_H_
#define PROA_FRONTEND_FORMATS_PIR_OPS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "proa/frontend/formats/model_summary.h"
#include "proa/frontend/formats/pir/file.h"
#include "proa/phi/core/op_registry.h"

namespace proa::formats {

enum class PirRole : uint8_t {
  kUnsupported,
  kTable,  // Translated by its OpDef.
  kParameter,
  kInput,
  kFetch,
  kShadowOutput,  // An output, in a program that has no fetch.
  kIdentity,      // Its result is its first operand.
  kArray,         // It makes, changes or reads a tensor array.
  kIf,
  kWhile,
  kYield,
};

struct PirMeaning {
  // An in-place op's result, which is one variable with the operand.
  struct Overwrite {
    size_t operand;
    size_t result;
  };

  PirRole role = PirRole::kUnsupported;
  const phi::OpDef* def = nullptr;    // For kTable. That of the pure form, for an in-place op.
  std::vector<Overwrite> overwrites;  // The op has all these operands and results.
};

// Whether it may overwrite an operand.
bool IsInPlace(const PirOp& op);

PirMeaning MeaningOf(const PirOp& op, const phi::OpRegistry& ops);

// As Paddle prints it, but without "pd_op.".
std::string DisplayName(const PirOp& op);

// All but the types of shadow outputs, which the file does not state.
ModelSummary Summarize(const PirFile& file, const phi::OpRegistry& ops);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_PIR_OPS_H_
