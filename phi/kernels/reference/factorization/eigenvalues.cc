// eigh and eig. A matrix that is not finite gives NaN.

#include "Eigen/Eigenvalues"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

#include "Eigen/Core"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/factorization/matrices.h"
#include "proa/phi/kernels/reference/factorization/solvers.h"
#include "proa/phi/ops/factorization_ops.h"

namespace proa::phi::reference::matrices {
namespace {

// Value is the type of the eigenvalues, and S that of the vectors' elements.
template <typename Value, typename S>
struct Eigenpairs {
  explicit Eigenpairs(int64_t size)
      : values(Matrix<Value>::Constant(size, 1, kNan)),
        vectors(Matrix<S>::Constant(size, size, kNan)) {}

  Matrix<Value> values;
  Matrix<S> vectors;
};

using ComplexPairs = Eigenpairs<Complex, Complex>;

absl::Status NotConverged(int64_t index) {
  return Invalid("the eigenvalues of matrix ", index, " do not converge");
}

template <typename S>
absl::Status Eigh(const EighAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[EighAttrs::kX];
  for (int64_t i = 0; i < Count(x); ++i) {
    Matrix<S> matrix = Read<S>(x, i);
    if (attrs.UPLO == "U") matrix.adjointInPlace();
    matrix.template triangularView<Eigen::StrictlyUpper>().setZero();
    for (int64_t j = 0; j < matrix.rows(); ++j) matrix(j, j) = std::real(matrix(j, j));
    Eigenpairs<double, S> pairs(matrix.rows());
    if (matrix.allFinite()) {
      const Eigen::SelfAdjointEigenSolver<Matrix<S>> solver(matrix);
      if (solver.info() != Eigen::Success) return NotConverged(i);
      pairs.values = solver.eigenvalues();
      pairs.vectors = solver.eigenvectors();
    }
    Write(pairs.values, args.outputs[EighAttrs::kOutW], i);
    Write(pairs.vectors, args.outputs[EighAttrs::kOutV], i);
  }
  return absl::OkStatus();
}

// In real arithmetic, real eigenvalues stay real, and the others come in exact pairs.
bool Solve(const Matrix<double>& x, ComplexPairs& pairs) {
  const Eigen::EigenSolver<Matrix<double>> solver(x);
  if (solver.info() != Eigen::Success) return false;
  pairs.values = solver.eigenvalues();
  pairs.vectors = solver.eigenvectors();
  return true;
}

// Eigen's ComplexEigenSolver sorts by magnitude. The order of Schur's form is nearer to LAPACK's.
bool Solve(const Matrix<Complex>& x, ComplexPairs& pairs) {
  const Eigen::ComplexSchur<Matrix<Complex>> schur(x);
  if (schur.info() != Eigen::Success) return false;
  const Matrix<Complex>& triangle = schur.matrixT();
  const double least_gap =
      std::max(std::numeric_limits<double>::epsilon() * triangle.cwiseAbs().maxCoeff(),
               std::numeric_limits<double>::min());
  Matrix<Complex> vectors = Matrix<Complex>::Identity(x.rows(), x.rows());
  for (int64_t column = 0; column < x.rows(); ++column) {
    for (int64_t row = column - 1; row >= 0; --row) {
      Complex sum;
      for (int64_t k = row + 1; k <= column; ++k) sum += triangle(row, k) * vectors(k, column);
      const Complex gap = triangle(column, column) - triangle(row, row);
      vectors(row, column) = sum / (std::abs(gap) < least_gap ? least_gap : gap);
      // Equal eigenvalues make the elements grow by many orders in each step.
      const double size = std::abs(vectors(row, column));
      if (size > 1) vectors.col(column) /= size;
    }
  }
  pairs.values = triangle.diagonal();
  pairs.vectors = schur.matrixU() * vectors;
  return true;
}

// As in LAPACK, each has length 1, and its greatest element is real.
void Normalize(Matrix<Complex>& vectors) {
  for (int64_t column = 0; column < vectors.cols(); ++column) {
    auto vector = vectors.col(column);
    vector.normalize();
    Eigen::Index row = 0;
    const double size = vector.cwiseAbs().maxCoeff(&row);
    if (vector(row).imag() == 0) continue;
    const Complex turn = std::conj(vector(row)) / size;
    vector *= turn;
    vector(row) = size;
  }
}

template <typename S>
absl::Status Eig(const EigAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[EigAttrs::kX];
  for (int64_t i = 0; i < Count(x); ++i) {
    const Matrix<S> matrix = Read<S>(x, i);
    ComplexPairs pairs(matrix.rows());
    if (matrix.allFinite()) {
      const double scale = ScaleOf(matrix);
      if (!Solve(Matrix<S>(matrix / scale), pairs)) return NotConverged(i);
      pairs.values *= scale;
      Normalize(pairs.vectors);
    }
    Write(pairs.values, args.outputs[EigAttrs::kOutW], i);
    Write(pairs.vectors, args.outputs[EigAttrs::kOutV], i);
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterEigenvalueKernels(KernelRegistry& registry) {
  Register(registry, Eigh<double>, Eigh<Complex>);
  Register(registry, Eig<double>, Eig<Complex>);
}

}  // namespace proa::phi::reference::matrices
