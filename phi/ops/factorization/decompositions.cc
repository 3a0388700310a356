#include <cstdint>
#include <limits>

#include "proa/phi/ops/complex/conjugate.h"
#include "proa/phi/ops/factorization/matrix_math.h"
#include "proa/phi/ops/factorization_rules.h"
#include "proa/phi/ops/math.h"
#include "proa/phi/ops/support/composite_checks.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

using composite::Inputs;
using composite::Require;
using composite::RequireRank;
using composite::Size;
using math::Like;
using math::Where;
using matrix::AsColumn;
using matrix::InTypeOf;

// Whether y has the shape of x without its last axis. A program must choose before it knows the
// sizes, so a size of y that is unknown counts as the one that it stands against.
bool HoldsVectors(const TensorMeta& x, const TensorMeta& y) {
  if (y.rank() == 1) return true;
  if (y.rank() != x.rank() - 1) return false;
  for (int axis = 0; axis < y.rank(); ++axis) {
    const bool is_batch = axis < y.rank() - 1;
    if (Differ(x.dims[axis], y.dims[axis])) return false;
    if (is_batch && y.dims[axis].is_number() && !x.dims[axis].is_number()) return false;
  }
  return true;
}

// The greatest of each vector of sizes, along an axis that is kept. That of none is 0.
Operand Greatest(const Operand& sizes) {
  const int64_t last = sizes.rank() - 1;
  return math::Max(composite::PadIfEmpty(sizes, {last}, 0), {last}, {.keepdim = true});
}

// The share of x's greatest singular value that rounding alone may give to another.
Operand RoundingError(const Operand& x, const Operand& singular_values) {
  const double epsilon = singular_values.dtype() == DType::kFloat64
                             ? std::numeric_limits<double>::epsilon()
                             : std::numeric_limits<float>::epsilon();
  return math::Maximum(Size(x, -2).As(singular_values), Size(x, -1).As(singular_values)) * epsilon;
}

Operand SingularValues(const Operand& x, bool hermitian) {
  return hermitian ? math::Abs(math::Eigh(x)) : math::Svdvals(x);
}

// Each tolerance has an element for each matrix, or broadcasts against them.
Operand CountAbove(const Operand& values, const Operand& absolute, const Operand& relative) {
  const Operand tolerance = math::Maximum(AsColumn(InTypeOf(absolute, values)),
                                          AsColumn(InTypeOf(relative, values)) * Greatest(values));
  return math::Sum(values > tolerance, {-1}, {.dtype = DType::kInt64});
}

}  // namespace

OperandLists DecomposeCofactors(const CofactorsAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[CofactorsAttrs::kX][0];
  return {{AsColumn(AsColumn(math::Det(x))) * matrix::Transposed(math::Inverse(x))}};
}

OperandLists DecomposeSolve(const SolveAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[SolveAttrs::kX][0];
  const Operand& y = inputs[SolveAttrs::kY][0];
  RequireRank(x, "x", 2, kMaxRank);
  RequireRank(y, "y", 1, kMaxRank);
  if (!HoldsVectors(x.meta(), y.meta())) return {{math::SolveMatrices(x, y)}};
  return {{math::Squeeze(math::SolveMatrices(x, AsColumn(y)), {-1})}};
}

OperandLists DecomposeSolveMatrices(const SolveMatricesAttrs& attrs, Inputs inputs) {
  const auto lu = math::LuAll(inputs[SolveMatricesAttrs::kX][0]);
  return {{math::LuSolve(inputs[SolveMatricesAttrs::kY][0], lu.out, lu.pivots)}};
}

OperandLists DecomposeCholeskySolve(const CholeskySolveAttrs& attrs, Inputs inputs) {
  const Operand& factor = inputs[CholeskySolveAttrs::kY][0];
  const auto solve = [&](const Operand& right, bool adjoint) {
    return math::TriangularSolve(adjoint ? Conjugated(factor) : factor, right,
                                 {.upper = attrs.upper, .transpose = adjoint});
  };
  return {{solve(solve(inputs[CholeskySolveAttrs::kX][0], attrs.upper), !attrs.upper)}};
}

OperandLists DecomposeLuSolve(const LuSolveAttrs& attrs, Inputs inputs) {
  using A = LuSolveAttrs;
  Require(attrs.trans == "N" || attrs.trans == "T" || attrs.trans == "C",
          "trans must be 'N', 'T' or 'C', but is '", attrs.trans, "'");
  const Operand& b = inputs[A::kB][0];
  const Operand& pivots = inputs[A::kPivots][0];
  const Operand lu = attrs.trans == "C" ? Conjugated(inputs[A::kLu][0]) : inputs[A::kLu][0];
  RequireRank(b, "b", 2, kMaxRank);
  RequireRank(pivots, "pivots", 1, kMaxRank - 1);
  // The pivots may have a batch of their own, so matrices of that batch stand in for lu.
  const Operand swaps =
      math::LuUnpack(math::DiagEmbed(InTypeOf(pivots, lu)), pivots, {.unpack_ludata = false});
  const bool transpose = attrs.trans != "N";
  const auto solve = [&](const Operand& right, bool upper) {
    return math::TriangularSolve(lu, right,
                                 {.upper = upper, .transpose = transpose, .unitriangular = !upper});
  };
  if (transpose) return {{math::Matmul(swaps, solve(solve(b, true), false))}};
  return {{solve(solve(math::Matmul(swaps, b, {.transpose_x = true}), false), true)}};
}

// Taylor's series of x / 2 ** k, squared k times. A program has no loop here, so it has a fixed
// number of squarings, and each matrix takes those that it needs. With more, no digit would be
// left.
OperandLists DecomposeMatrixExp(const MatrixExpAttrs& attrs, Inputs inputs) {
  constexpr int kTerms = 18;
  constexpr int kMostSquarings = 52;
  const Operand& x = inputs[MatrixExpAttrs::kX][0];
  const Operand norm = AsColumn(Greatest(math::Sum(math::Abs(x), {-2})));
  const Operand squarings = math::Ceil(math::Log2(math::Maximum(norm, Like(norm, 1))));
  const Operand small = x / InTypeOf(math::ElementwisePow(Like(norm, 2), squarings), x);
  const Operand identity = matrix::IdentityLike(x);
  Operand out = identity;
  for (int k = kTerms; k > 0; --k) out = identity + (math::Matmul(small, out) / k);
  for (int k = 0; k < kMostSquarings; ++k) {
    const Operand needed = squarings > k;
    out = math::Matmul(out, Where(needed, out, identity));
  }
  return {
      {Where(squarings > kMostSquarings, Like(x, std::numeric_limits<double>::quiet_NaN()), out)}};
}

OperandLists DecomposeSvdvals(const SvdvalsAttrs& attrs, Inputs inputs) {
  return {{math::SvdAll(inputs[SvdvalsAttrs::kX][0]).s}};
}

OperandLists DecomposeMatrixRank(const MatrixRankAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[MatrixRankAttrs::kX][0];
  const Operand values = SingularValues(x, attrs.hermitian);
  if (attrs.use_default_tol)
    return {{CountAbove(values, Like(values, 0), RoundingError(x, values))}};
  return {{CountAbove(values, Like(values, attrs.tol), Like(values, 0))}};
}

OperandLists DecomposeMatrixRankTol(const MatrixRankTolAttrs& attrs, Inputs inputs) {
  const Operand& x = inputs[MatrixRankTolAttrs::kX][0];
  const Operand values = SingularValues(x, attrs.hermitian);
  return {{CountAbove(values, inputs[MatrixRankTolAttrs::kAtolTensor][0],
                      attrs.use_default_tol ? RoundingError(x, values) : Like(values, 0))}};
}

OperandLists DecomposeMatrixRankAtolRtol(const MatrixRankAtolRtolAttrs& attrs, Inputs inputs) {
  using A = MatrixRankAtolRtolAttrs;
  const Operand& x = inputs[A::kX][0];
  const Operand& atol = inputs[A::kAtol][0];
  const Operand values = SingularValues(x, attrs.hermitian);
  Operand rtol = math::First(inputs[A::kRtol]);
  if (!rtol) rtol = Where(atol > 0, Like(values, 0), RoundingError(x, values));
  return {{CountAbove(values, atol, rtol)}};
}

// Every driver goes through the singular values. "gels" has no rcond, and a negative one is none.
OperandLists DecomposeLstsq(const LstsqAttrs& attrs, Inputs inputs) {
  using A = LstsqAttrs;
  Require(attrs.driver == "gels" || attrs.driver == "gelsy" || attrs.driver == "gelsd" ||
              attrs.driver == "gelss",
          "driver must be 'gels', 'gelsy', 'gelsd' or 'gelss', but is '", attrs.driver, "'");
  const Operand& x = inputs[A::kX][0];
  const Operand& y = inputs[A::kY][0];
  RequireRank(y, "y", 2, kMaxRank);
  const auto [u, s, vh] = math::SvdAll(x);
  Operand rcond = RoundingError(x, s);
  if (attrs.driver != "gels") {
    const Operand given = InTypeOf(math::Reshape(inputs[A::kRcond][0], {}), s);
    rcond = Where(given < 0, rcond, given);
  }
  const Operand kept = math::LogicalNot(s <= rcond * Greatest(s));
  const Operand inverted = Where(kept, 1 / Where(kept, s, Like(s, 1)), Like(s, 0));
  const Operand solution =
      matrix::AdjointTimes(vh, AsColumn(InTypeOf(inverted, x)) * matrix::AdjointTimes(u, y));
  Operand residuals = math::Fill(x.emitter(), {0}, 0, s.dtype());
  if (attrs.driver != "gelsy") {
    // The last axis is cut to nothing unless x is tall, which only a run may know.
    const composite::Size rows(x, -2);
    const composite::Size end = (rows - Least(rows, {x, -1})) * composite::Size(y, -1);
    residuals = math::Slice(math::Sum(math::Square(math::Abs(math::Matmul(x, solution) - y)), {-2}),
                            {0}, {end}, {.axes = {-1}});
  }
  return {{solution}, {residuals}, {math::Sum(kept, {-1}, {.dtype = DType::kInt32})}, {s}};
}

OperandLists DecomposeEigvalsh(const EigvalshAttrs& attrs, Inputs inputs) {
  const auto [values, vectors] = math::EighAll(inputs[EigvalshAttrs::kX][0], {.UPLO = attrs.uplo});
  return {{values}, {vectors}};
}

OperandLists DecomposeEigvals(const EigvalsAttrs& attrs, Inputs inputs) {
  return {{math::Eig(inputs[EigvalsAttrs::kX][0])}};
}

}  // namespace proa::phi
