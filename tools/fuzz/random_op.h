// Programs of one op, made from its definition alone, so that a new op is tried with no more work.

#ifndef PROA_TOOLS_FUZZ_RANDOM_OP_H_
#define PROA_TOOLS_FUZZ_RANDOM_OP_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "proa/ir/core/program.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor.h"
#include "proa/tools/fuzz/dice.h"

namespace proa::fuzz {

// Finite elements are small. kSmall adds NaN and infinity to some tensors, and kAny huge numbers
// too.
enum class Elements : uint8_t { kFinite, kSmall, kAny };
void FillAtRandom(Dice& dice, const phi::Tensor& tensor, Elements elements);

struct OpCase {
  std::unique_ptr<ir::Program> program;  // Null if the op's shape rule refused every try.
  std::vector<phi::Tensor> inputs;
};

// Its tensors are small, and often empty or 0-D. Each is an input or a parameter. If `wild`,
// attributes and elements may be huge, and optional outputs are fetched too.
OpCase RandomOp(Dice& dice, const phi::OpDef& def, bool wild);

// Whether the op is a product, for which RandomOp may choose factors of 8 or 16 bits.
bool TakesNarrowFactors(const phi::OpDef& def);

}  // namespace proa::fuzz

#endif  // PROA_TOOLS_FUZZ_RANDOM_OP_H_
