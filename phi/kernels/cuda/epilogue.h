#ifndef PROA_PHI_KERNELS_CUDA_EPILOGUE_H_
#define PROA_PHI_KERNELS_CUDA_EPILOGUE_H_

#include <optional>

#include "proa/phi/kernels/cuda/launch.h"
#include "proa/phi/kernels/op_views/fusion.h"

namespace proa::phi::cuda {

// Whether the GPU takes this use of an op that may have a chain.
bool TakesFused(const PrepareArgs& args);

// `bias`, if there is one, broadcasts as the inputs do.
BoundChain BindChain(const Chain& chain, absl::Span<const TensorView> inputs,
                     absl::Span<const int64_t> shape, const TensorView* bias = nullptr);

// The bias and the chain that follow a convolution or a matmul. A kernel writes its sums to
// result(), perhaps with what a library can do of the rest, and then calls Finish.
class Epilogue {
 public:
  // What cuBLASLt or cuDNN can fuse into the product, besides the bias.
  struct Simple {
    Floats residual;
    bool relu = false;
  };

  // `shape` is the result's. `bias_axis` counts from its end, where -1 is the last.
  Epilogue(const Fusion& fusion, Shape shape, int bias_axis, const BindArgs& args,
           Scratch& scratch);

  // The output, unless the chain's operands enlarge it.
  TensorView result() const { return {result_.data, shape_, DType::kFloat32}; }
  bool enlarges() const { return enlarges_; }
  Floats bias() const { return ArrayOf(bias_); }
  // Those, if the chain has nothing else.
  std::optional<Simple> AsSimple() const;

  BoundChain Bound() const;
  absl::Status Finish() const;

 private:
  const Fusion& fusion_;
  const TensorView& out_;
  const TensorView* bias_;
  absl::Span<const TensorView> operands_;
  Shape shape_;
  Shape bias_shape_;
  bool enlarges_;
  Floats result_;
};

}  // namespace proa::phi::cuda

#endif  // PROA_PHI_KERNELS_CUDA_EPILOGUE_H_
