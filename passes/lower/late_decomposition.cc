#include "proa/passes/lower/late_decomposition.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/ops/builtin.h"
#include "proa/passes/autodiff/ir_emitter.h"
#include "proa/phi/core/status.h"
#include "proa/phi/runtime/plan_kernel.h"

namespace proa::passes {
namespace {

class LateDecomposition final : public phi::Kernel {
 public:
  LateDecomposition(phi::Op op, Lowering lowering)
      : op_(std::move(op)), lowering_(std::move(lowering)) {}

  absl::StatusOr<std::shared_ptr<const phi::BoundKernel>> Bind(
      const phi::BindArgs& args) const override {
    auto program = std::make_unique<ir::Program>();
    std::vector<phi::OutputPlace> places;
    PROA_RETURN_IF_ERROR(Catch([&] { places = Build(args, *program); }));
    PROA_ASSIGN_OR_RETURN(auto plan, lowering_(std::move(program), args.team.size()));
    return phi::AsKernel(std::move(plan), std::move(places),
                         op_.def().has(phi::Trait::kDataDependent));
  }

 private:
  // Returns where the results that it fetches belong.
  std::vector<phi::OutputPlace> Build(const phi::BindArgs& args, ir::Program& program) const {
    ir::Builder builder(program.body());
    IrEmitter emitter(builder);
    phi::OperandLists inputs(args.inputs.size());
    for (int i = 0; i < args.inputs.size(); ++i) {
      for (const phi::TensorView& x : args.inputs.list(i)) {
        const std::string name = absl::StrCat("input_", i, "_", inputs[i].size());
        const ir::Value data = OrThrow(ir::DataOp::Build(builder, name, x.meta())).out();
        inputs[i].push_back(op_.def().inputs[i].decides_shape
                                ? emitter.Constant(OrThrow(phi::Tensor::CopyOf(x)))
                                : emitter.ToOperand(data));
      }
    }
    const phi::OperandLists outputs = op_.def().decomposition(op_, inputs);
    std::vector<phi::OutputPlace> places;
    for (int i = 0; i < std::ssize(outputs); ++i) {
      for (int j = 0; j < std::ssize(outputs[i]); ++j) {
        OrThrow(ir::FetchOp::Build(builder, IrEmitter::ToValue(outputs[i][j]),
                                   absl::StrCat("output_", i, "_", j)));
        places.push_back({i, j});
      }
    }
    return places;
  }

  phi::Op op_;
  Lowering lowering_;
};

}  // namespace

std::unique_ptr<phi::Kernel> DecomposeWhenBound(const phi::Op& op, Lowering lowering) {
  return std::make_unique<LateDecomposition>(op, std::move(lowering));
}

}  // namespace proa::passes
