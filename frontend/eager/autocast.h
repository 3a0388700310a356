// Automatic mixed precision. The ops that a user calls pass through a CastingEmitter on their way
// to eager mode or to a trace. Decompositions, gradient rules and in-place writes do not, so they
// keep the dtypes that they were written for. The casts are ordinary ops, with gradients.

#ifndef PROA_FRONTEND_EAGER_AUTOCAST_H_
#define PROA_FRONTEND_EAGER_AUTOCAST_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "proa/phi/core/dtype.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor.h"
#include "proa/phi/ops/support/emitter.h"

namespace proa::eager {

// What becomes of an op's inputs in float32, float16 and bfloat16. Others are never cast.
enum class CastRule : uint8_t {
  kNarrow,   // All become the policy's dtype.
  kWiden,    // All become float32.
  kPromote,  // If their dtypes differ, all become float32.
  kKeep,
};

// Immutable once it is set, so threads may share one.
struct AutocastPolicy {
  phi::DType dtype = phi::DType::kFloat16;
  absl::flat_hash_map<const phi::OpDef*, CastRule> rules;
  CastRule otherwise = CastRule::kPromote;
  bool gpu_only = false;  // Leaves alone the ops that run on the CPU.
};

// This thread's, or null.
const std::shared_ptr<AutocastPolicy>& CurrentAutocast();
void SetAutocast(std::shared_ptr<AutocastPolicy> policy);

// Casts inputs by this thread's policy, and hands the op to `next`, which must outlive it.
class CastingEmitter final : public phi::Emitter {
 public:
  explicit CastingEmitter(phi::Emitter& next) : next_(next) {}

  phi::OperandLists Emit(const phi::Op& op, absl::Span<const phi::OperandList> inputs,
                         phi::OutputSet wanted) override;
  phi::Operand Constant(phi::Tensor value) override { return next_.Constant(std::move(value)); }

 private:
  phi::Emitter& next_;
};

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_AUTOCAST_H_
