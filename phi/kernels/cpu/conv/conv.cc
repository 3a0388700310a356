// The kernel of a channels-last convolution with a constant filter.

#include <memory>
#include <optional>
#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/kernels/cpu/conv/conv_algorithms.h"
#include "proa/phi/kernels/cpu/conv/conv_method.h"
#include "proa/phi/kernels/cpu/conv/packed_conv.h"
#include "proa/phi/kernels/cpu/conv/register.h"
#include "proa/phi/kernels/op_views/conv_op.h"

namespace proa::phi::cpu {
namespace {

class Conv final : public Kernel {
 public:
  static bool Accepts(const PrepareArgs& args) {
    const absl::StatusOr<ConvOp> op = ConvOp::Of(args);
    return op.ok() && MethodFor(*op, args).has_value();
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const PrepareArgs& args) {
    PROA_ASSIGN_OR_RETURN(ConvOp op, ConvOp::Of(args));
    const std::optional<ConvMethod> method = MethodFor(op, args);
    if (!method) return Unsupported("no method takes this convolution");
    PROA_ASSIGN_OR_RETURN(
        PackedConv conv,
        PackedConv::Of(std::move(op), *method, args.inputs[ConvOp::kFilter].constant, args));
    return std::make_unique<Conv>(std::move(conv));
  }

  explicit Conv(PackedConv conv) : conv_(std::move(conv)) {}

  absl::StatusOr<std::shared_ptr<const BoundKernel>> Bind(const BindArgs& args) const override {
    return BindConv(conv_, /*scales=*/{}, args);
  }

  bool Absorbed(int input) const override {
    return input == ConvOp::kFilter || input == conv_.op.fusion.bias;
  }

 private:
  PackedConv conv_;
};

}  // namespace

void RegisterConvKernels(KernelRegistry& registry) {
  ConvOp::Register(registry,
                   {.key = {Backend::kCpu}, .accepts = Conv::Accepts, .prepare = Conv::Prepare});
}

}  // namespace proa::phi::cpu
