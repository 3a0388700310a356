// The parts of RegisterFactorizationKernels, and what they ask of each other. They are compiled
// apart because Eigen's solvers are slow to compile.

#ifndef PROA_PHI_KERNELS_REFERENCE_FACTORIZATION_SOLVERS_H_
#define PROA_PHI_KERNELS_REFERENCE_FACTORIZATION_SOLVERS_H_

#include "proa/phi/core/kernel_registry.h"
#include "proa/phi/kernels/reference/factorization/matrices.h"

namespace proa::phi::reference::matrices {

void RegisterEliminationKernels(KernelRegistry& registry);
void RegisterOrthogonalKernels(KernelRegistry& registry);
void RegisterEigenvalueKernels(KernelRegistry& registry);

// x = u * s.asDiagonal() * v.adjoint(), with as few columns as x's smaller side has.
template <typename S>
struct SingularValues {
  // All is NaN unless every element of x is finite.
  static SingularValues Of(const Matrix<S>& x);

  Matrix<S> u;
  Eigen::VectorXd s;
  Matrix<S> v;
};

extern template struct SingularValues<double>;
extern template struct SingularValues<Complex>;

}  // namespace proa::phi::reference::matrices

#endif  // PROA_PHI_KERNELS_REFERENCE_FACTORIZATION_SOLVERS_H_
