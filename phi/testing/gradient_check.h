// Checks an op's gradient rule against finite differences, and its decomposition against its
// kernel. A mismatch fails the test:
//
//   CheckGradient(MultiplyAttrs{}, {Random({2, 3}, 1), Random({3}, 2)});

#ifndef PROA_PHI_TESTING_GRADIENT_CHECK_H_
#define PROA_PHI_TESTING_GRADIENT_CHECK_H_

#include <vector>

#include "proa/phi/core/evaluate.h"
#include "proa/phi/core/op.h"
#include "proa/phi/ops/support/emitter.h"
#include "proa/phi/testing/run_op.h"

namespace proa::phi {

struct GradientCheck {
  // Inputs to hold fixed, such as {BatchNormAttrs::kMean}. Mutable attributes always are.
  std::vector<int> constant;
  // The outputs that are given a gradient, a bit for each; if 0, those that are not optional.
  OutputSet outputs = 0;
  // With 2, the gradient's own gradient is checked too.
  int orders = 1;
  // Whether the rule must also work when the first dim of each input is unknown. With every dim
  // unknown it may refuse as Unsupported, but not be wrong.
  bool unknown_dims = true;
  double step = 1e-6;
  double tolerance = 1e-6;
};

// Compares the rule, or the gradient of the decomposition if there is no rule, with central
// differences of the kernel, for all inputs at once and for each alone. Tensor inputs are widened
// to float64 or complex128 first, and must keep clear of kinks.
void CheckGradient(const Op& op, const std::vector<TestOperand>& inputs,
                   const GradientCheck& options = {});

// What the rule gives when each output that is not optional has a gradient of ones: a list for each
// input, empty if it has no gradient. For kinks and ties, where differences say nothing.
TensorLists GradientsOf(const Op& op, const std::vector<TestOperand>& inputs);

// Compares every output that the decomposition gives with the kernel's, in the dtypes given.
// `unknown_dims` is as above.
void CheckDecomposition(const Op& op, const std::vector<TestOperand>& inputs,
                        double tolerance = 1e-5, bool unknown_dims = true);

}  // namespace proa::phi

#endif  // PROA_PHI_TESTING_GRADIENT_CHECK_H_
