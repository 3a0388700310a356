#include "proa/ir/ops/register.h"

#include "absl/base/no_destructor.h"
#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/control_flow.h"
#include "proa/phi/ops/register.h"

namespace proa::ir {

void RegisterOps(phi::OpRegistry& registry) {
  phi::RegisterOps(registry);  // First, so that a bare "split" or "slice" means Paddle's op.
  RegisterBuiltinOps(registry);
  RegisterControlFlowOps(registry);
}

const phi::OpRegistry& StandardOps() {
  static const absl::NoDestructor kOps([] {
    phi::OpRegistry registry;
    ir::RegisterOps(registry);
    return registry;
  }());
  return *kOps;
}

}  // namespace proa::ir
