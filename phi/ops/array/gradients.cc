#include "proa/phi/core/status.h"
#include "proa/phi/ops/array_math.h"
#include "proa/phi/ops/array_rules.h"
#include "proa/phi/ops/support/error.h"

namespace proa::phi {
namespace {

[[noreturn]] void Refuse() { throw Error(Unsupported("a tensor array has no gradient")); }

}  // namespace

void ArrayGrowGradient(const ArrayGrowAttrs& attrs, GradientContext& context) { Refuse(); }
void ArrayStoreGradient(const ArrayStoreAttrs& attrs, GradientContext& context) { Refuse(); }
void ArrayEraseGradient(const ArrayEraseAttrs& attrs, GradientContext& context) { Refuse(); }
void ArraySliceGradient(const ArraySliceAttrs& attrs, GradientContext& context) { Refuse(); }
void ArrayReadGradient(const ArrayReadAttrs& attrs, GradientContext& context) { Refuse(); }
void ArrayToTensorGradient(const ArrayToTensorAttrs& attrs, GradientContext& context) { Refuse(); }

void PrintGradient(const PrintAttrs& attrs, GradientContext& context) {
  PrintAttrs backward = attrs;
  backward.is_forward = false;
  context.Set(PrintAttrs::kX, math::Print(context.grad(PrintAttrs::kOut), backward));
}

}  // namespace proa::phi
