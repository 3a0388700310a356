// The operands of optimizer ops, as the kernels of every back end read them.

#ifndef PROA_PHI_KERNELS_OP_VIEWS_UPDATE_OP_H_
#define PROA_PHI_KERNELS_OP_VIEWS_UPDATE_OP_H_

#include "absl/status/statusor.h"
#include "proa/phi/core/kernel.h"
#include "proa/phi/ops/optimizer_ops.h"

namespace proa::phi {

// An input and the output that replaces it. They may be one buffer, so a kernel reads each element
// before it writes it. Data is null for an absent input, and for an output that nothing reads.
struct Updated {
  static Updated Of(const KernelArgs& args, int input, int output) {
    if (!args.inputs.has(input)) return {};
    return {args.inputs[input], args.outputs[output]};
  }

  // Gives the output the input's elements, on the host.
  void Keep() const;

  TensorView in;
  TensorView out;
};

template <typename Attrs>
double RateOf(const KernelArgs& args) {
  return args.inputs[Attrs::kLearningRate].ScalarAt(0).template as<double>();
}

// One run of adam, adamw or lamb.
struct AdamUpdate {
  // It is an error if a tensor holds a setting that is out of range.
  static absl::StatusOr<AdamUpdate> Of(const AdamAttrs& attrs, const KernelArgs& args);
  static absl::StatusOr<AdamUpdate> Of(const AdamwAttrs& attrs, const KernelArgs& args);
  static absl::StatusOr<AdamUpdate> Of(const LambAttrs& attrs, const KernelArgs& args);

  // If skip_update says so, keeps the parameter and all state and returns true. On the host.
  bool Skip() const;

  Updated param;
  Updated master_param;
  Updated moment1;
  Updated moment2;
  Updated moment2_max;  // Present for AMSGrad.
  Updated beta1_pow;
  Updated beta2_pow;
  TensorView grad;
  TensorView skip_update;
  double rate = 0;
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  double decay = 0;  // This times the parameter joins the direction of the step.
  bool advances_powers = true;
  bool adapts = false;  // Whether LAMB's trust ratio scales the step.
};

}  // namespace proa::phi

#endif  // PROA_PHI_KERNELS_OP_VIEWS_UPDATE_OP_H_
