// The kernels that rest on triangular factors: LU's and Cholesky's.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "Eigen/Cholesky"
#include "Eigen/Core"
#include "proa/phi/core/status.h"
#include "proa/phi/kernels/reference/factorization/matrices.h"
#include "proa/phi/kernels/reference/factorization/solvers.h"
#include "proa/phi/ops/factorization_ops.h"
#include "proa/phi/ops/geometry/matmul_dims.h"

namespace proa::phi::reference::matrices {
namespace {

// Eigen's own LU takes only square matrices, and does not tell which rows it swapped in turn.
template <typename S>
class Elimination {
 public:
  explicit Elimination(Matrix<S> x, bool pivot = true)
      : packed_(std::move(x)), swaps_(std::min(packed_.rows(), packed_.cols())), pivot_(pivot) {
    if (swaps_.empty()) return;
    const int64_t count = std::ssize(swaps_);
    Factor(0, count);
    Update(0, count, packed_.cols());
  }

  const Matrix<S>& packed() const { return packed_; }
  const std::vector<int64_t>& swaps() const { return swaps_; }

  // The place of the first pivot that is 0, counted from 1; or 0.
  int64_t FirstZero() const {
    for (int64_t i = 0; i < std::ssize(swaps_); ++i) {
      if (packed_(i, i) == 0.0) return i + 1;
    }
    return 0;
  }

  // The determinant is the product of these.
  S DeterminantFactor(int64_t i) const { return swaps_[i] == i ? packed_(i, i) : -packed_(i, i); }

  S Determinant() const {
    S product = 1;
    for (int64_t i = 0; i < std::ssize(swaps_); ++i) product *= DeterminantFactor(i);
    return product;
  }

  Matrix<S> Solve(Matrix<S> y) const {
    for (int64_t i = 0; i < std::ssize(swaps_); ++i) y.row(i).swap(y.row(swaps_[i]));
    packed_.template triangularView<Eigen::UnitLower>().solveInPlace(y);
    packed_.template triangularView<Eigen::Upper>().solveInPlace(y);
    return y;
  }

  Matrix<S> Inverse() const { return Solve(Matrix<S>::Identity(packed_.rows(), packed_.rows())); }

 private:
  // Factors these columns by halves, so that most of the work is in products of blocks.
  void Factor(int64_t first, int64_t end) {
    if (end - first == 1) return Eliminate(first);
    const int64_t middle = std::midpoint(first, end);
    Factor(first, middle);
    Update(first, middle, end);
    Factor(middle, end);
  }

  // Applies the factored columns from `first` to `middle` to those from there to `end`.
  void Update(int64_t first, int64_t middle, int64_t end) {
    const int64_t done = middle - first;
    const int64_t below = packed_.rows() - middle;
    if (end == middle) return;
    auto upper = packed_.block(first, middle, done, end - middle);
    packed_.block(first, first, done, done)
        .template triangularView<Eigen::UnitLower>()
        .solveInPlace(upper);
    packed_.block(middle, middle, below, end - middle).noalias() -=
        packed_.block(middle, first, below, done) * upper;
  }

  void Eliminate(int64_t column) {
    // LAPACK's measure, so that the pivots are Paddle's.
    const auto size = [&](int64_t row) {
      return std::abs(std::real(packed_(row, column))) + std::abs(std::imag(packed_(row, column)));
    };
    int64_t best = column;
    for (int64_t row = column + 1; pivot_ && row < packed_.rows(); ++row) {
      if (size(row) > size(best)) best = row;
    }
    swaps_[column] = best;
    packed_.row(column).swap(packed_.row(best));
    const S divisor = packed_(column, column);
    if (divisor == 0.0) return;
    for (int64_t row = column + 1; row < packed_.rows(); ++row) packed_(row, column) /= divisor;
  }

  Matrix<S> packed_;
  std::vector<int64_t> swaps_;
  bool pivot_;
};

absl::Status Singular(int64_t index) {
  return Invalid("matrix ", index, " is singular, and has no inverse");
}

template <typename S>
absl::Status Inverse(const InverseAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[InverseAttrs::kX];
  for (int64_t i = 0; i < Count(x); ++i) {
    const Elimination<S> lu(Read<S>(x, i));
    if (lu.FirstZero() != 0) return Singular(i);
    Write(lu.Inverse(), args.outputs[InverseAttrs::kOut], i);
  }
  return absl::OkStatus();
}

template <typename S>
absl::Status Det(const DetAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[DetAttrs::kX];
  for (int64_t i = 0; i < Count(x); ++i) {
    WriteNumber(Elimination<S>(Read<S>(x, i)).Determinant(), args.outputs[DetAttrs::kOut], i);
  }
  return absl::OkStatus();
}

// The determinant times the inverse; or the limit of that, if there is no inverse.
template <typename S>
Matrix<S> Adjugate(const Matrix<S>& x) {
  const Elimination<S> lu(x);
  if (lu.FirstZero() == 0) return lu.Inverse() * lu.Determinant();
  SingularValues<S> svd = SingularValues<S>::Of(x);
  const Matrix<S> u_adjoint = svd.u.adjoint();
  const S phase = Elimination<S>(svd.u).Determinant() *
                  Eigen::numext::conj(Elimination<S>(svd.v).Determinant());
  for (int64_t i = 0; i < x.rows(); ++i) {
    svd.v.col(i) *= phase * svd.s.head(i).prod() * svd.s.tail(x.rows() - i - 1).prod();
  }
  return svd.v * u_adjoint;
}

template <typename S>
absl::Status Cofactors(const CofactorsAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[CofactorsAttrs::kX];
  for (int64_t i = 0; i < Count(x); ++i) {
    Write<S>(Adjugate(Read<S>(x, i)).transpose(), args.outputs[CofactorsAttrs::kOut], i);
  }
  return absl::OkStatus();
}

template <typename S>
absl::Status Slogdet(const SlogdetAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[SlogdetAttrs::kX];
  for (int64_t i = 0; i < Count(x); ++i) {
    const Elimination<S> lu(Read<S>(x, i));
    S sign = 1;
    double logarithm = 0;
    for (int64_t j = 0; j < x.dim(-1); ++j) {
      const S factor = lu.DeterminantFactor(j);
      sign = factor == 0.0 ? factor : sign * (factor / std::abs(factor));
      logarithm += std::log(std::abs(factor));
    }
    WriteNumber(sign == 0.0 ? S() : sign, args.outputs[SlogdetAttrs::kOut], i);
    WriteNumber(logarithm, args.outputs[SlogdetAttrs::kOut], Count(x) + i);
  }
  return absl::OkStatus();
}

template <typename S>
absl::Status SolveMatrices(const SolveMatricesAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[SolveMatricesAttrs::kX];
  const TensorView& y = args.inputs[SolveMatricesAttrs::kY];
  const MatmulDims dims = MatmulDims::Of(x.shape, y.shape, false, false);
  const int64_t count = Product(dims.batch);
  for (int64_t i = 0; i < count;) {
    // A matrix that is broadcast is factored once for each run of its uses.
    const int64_t matrix = dims.XMatrix(i);
    const Elimination<S> lu(Read<S>(x, matrix));
    if (lu.FirstZero() != 0) return Singular(matrix);
    for (; i < count && dims.XMatrix(i) == matrix; ++i) {
      Write(lu.Solve(Read<S>(y, dims.YMatrix(i))), args.outputs[SolveMatricesAttrs::kOut], i);
    }
  }
  return absl::OkStatus();
}

template <typename S>
absl::Status TriangularSolve(const TriangularSolveAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[TriangularSolveAttrs::kX];
  const TensorView& y = args.inputs[TriangularSolveAttrs::kY];
  const MatmulDims dims = MatmulDims::Of(x.shape, y.shape, false, false);
  Matrix<S> triangle;
  for (int64_t i = 0; i < Product(dims.batch); ++i) {
    if (i == 0 || dims.XMatrix(i) != dims.XMatrix(i - 1)) {
      triangle = Read<S>(x, dims.XMatrix(i));
      if (attrs.transpose) triangle.transposeInPlace();
      if (attrs.unitriangular) triangle.diagonal().setOnes();
    }
    Matrix<S> solution = Read<S>(y, dims.YMatrix(i));
    if (attrs.upper != attrs.transpose) {
      triangle.template triangularView<Eigen::Upper>().solveInPlace(solution);
    } else {
      triangle.template triangularView<Eigen::Lower>().solveInPlace(solution);
    }
    Write(solution, args.outputs[TriangularSolveAttrs::kOut], i);
  }
  return absl::OkStatus();
}

template <typename S>
absl::Status Cholesky(const CholeskyAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[CholeskyAttrs::kX];
  for (int64_t i = 0; i < Count(x); ++i) {
    Matrix<S> matrix = Read<S>(x, i);
    if (attrs.upper) matrix.adjointInPlace();
    const Eigen::LLT<Matrix<S>> factors(matrix);
    if (factors.info() != Eigen::Success) return Invalid("matrix ", i, " is not positive definite");
    matrix = factors.matrixL();
    if (attrs.upper) matrix.adjointInPlace();
    Write(matrix, args.outputs[CholeskyAttrs::kOut], i);
  }
  return absl::OkStatus();
}

template <typename S>
absl::Status Lu(const LuAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[LuAttrs::kX];
  auto* pivots = args.outputs[LuAttrs::kPivots].as<int32_t>();
  for (int64_t i = 0; i < Count(x); ++i) {
    const Elimination<S> lu(Read<S>(x, i), attrs.pivot);
    Write(lu.packed(), args.outputs[LuAttrs::kOut], i);
    for (const int64_t row : lu.swaps()) *pivots++ = static_cast<int32_t>(row + 1);
    WriteNumber(lu.FirstZero(), args.outputs[LuAttrs::kInfos], i);
  }
  return absl::OkStatus();
}

template <typename S>
absl::Status LuUnpack(const LuUnpackAttrs& attrs, const KernelArgs& args) {
  using A = LuUnpackAttrs;
  const TensorView& x = args.inputs[A::kX];
  const int64_t rows = x.dim(-2);
  const int64_t count = std::min(rows, x.dim(-1));
  for (int64_t i = 0; attrs.unpack_pivots && i < Count(x); ++i) {
    Matrix<double> swaps = Matrix<double>::Identity(rows, rows);
    for (int64_t j = 0; j < count; ++j) {
      const auto row = args.inputs[A::kY].ScalarAt((i * count) + j).as<int64_t>();
      if (row < 1 || row > rows) {
        return Invalid("the pivots must be from 1 to ", rows, ", but one is ", row);
      }
      swaps.col(j).swap(swaps.col(row - 1));
    }
    Write(swaps, args.outputs[A::kPmat], i);
  }
  for (int64_t i = 0; attrs.unpack_ludata && i < Count(x); ++i) {
    const Matrix<S> packed = Read<S>(x, i);
    Write<S>(packed.leftCols(count).template triangularView<Eigen::UnitLower>(),
             args.outputs[A::kL], i);
    Write<S>(packed.topRows(count).template triangularView<Eigen::Upper>(), args.outputs[A::kU], i);
  }
  return absl::OkStatus();
}

// Padé's approximant of x / 2 ** k, squared k times.
template <typename S>
Matrix<S> Exponential(Matrix<S> x) {
  constexpr int kDegree = 8;  // Exact in double precision up to a norm of 1.
  const double norm = x.cwiseAbs().colwise().sum().maxCoeff();
  if (!x.allFinite() || std::isinf(norm)) return Matrix<S>::Constant(x.rows(), x.cols(), kNan);
  const int squarings = norm > 1 ? std::ilogb(norm) + 1 : 0;
  x *= std::ldexp(1.0, -squarings);
  Matrix<S> term = Matrix<S>::Identity(x.rows(), x.cols());
  Matrix<S> numerator = term;
  Matrix<S> denominator = term;
  for (int k = 1; k <= kDegree; ++k) {
    term = term * x;
    term *= static_cast<double>(kDegree - k + 1) / (k * ((2 * kDegree) - k + 1));
    numerator += term;
    denominator += term * (k % 2 == 0 ? 1.0 : -1.0);
  }
  Matrix<S> out = Elimination<S>(std::move(denominator)).Solve(std::move(numerator));
  for (int k = 0; k < squarings; ++k) out = out * out;
  return out;
}

template <typename S>
absl::Status MatrixExp(const MatrixExpAttrs& attrs, const KernelArgs& args) {
  const TensorView& x = args.inputs[MatrixExpAttrs::kX];
  for (int64_t i = 0; i < Count(x); ++i) {
    Write(Exponential(Read<S>(x, i)), args.outputs[MatrixExpAttrs::kOut], i);
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterEliminationKernels(KernelRegistry& registry) {
  Register(registry, Inverse<double>, Inverse<Complex>);
  Register(registry, Det<double>, Det<Complex>);
  Register(registry, Cofactors<double>, Cofactors<Complex>);
  Register(registry, Slogdet<double>, Slogdet<Complex>);
  Register(registry, SolveMatrices<double>, SolveMatrices<Complex>);
  Register(registry, TriangularSolve<double>, TriangularSolve<Complex>);
  Register(registry, Cholesky<double>, Cholesky<Complex>);
  Register(registry, Lu<double>, Lu<Complex>);
  Register(registry, LuUnpack<double>, LuUnpack<Complex>);
  Register(registry, MatrixExp<double>, MatrixExp<Complex>);
}

}  // namespace proa::phi::reference::matrices
