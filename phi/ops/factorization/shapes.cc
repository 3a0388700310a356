#include <initializer_list>
#include <optional>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/factorization_ops.h"
#include "proa/phi/ops/geometry/matmul_dims.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_checks.h"

namespace proa::phi {
namespace {

// An input, as a batch of matrices.
struct Matrices {
  static absl::StatusOr<Matrices> Of(const TensorMeta& x) {
    if (!IsFloat(x.dtype) && !IsComplex(x.dtype)) {
      return Invalid("takes floats or complex numbers, but is given ", x.dtype);
    }
    if (x.ranked && x.rank() < 2) {
      return Invalid("needs matrices, but is given shape ", x.ShapeString());
    }
    return Matrices{x, x.dim(x.rank() - 2), x.dim(x.rank() - 1)};
  }

  static absl::StatusOr<Matrices> Square(const TensorMeta& x) {
    PROA_ASSIGN_OR_RETURN(const Matrices matrices, Of(x));
    const std::optional<Dim> size = Unify(matrices.rows, matrices.columns);
    if (!size) return Invalid("needs square matrices, but x has shape ", x.ShapeString());
    return Matrices{x, *size, *size};
  }

  // The same batch, of tensors with these dims.
  TensorMeta Each(std::initializer_list<Dim> last, DType dtype = DType::kUndefined) const {
    if (dtype == DType::kUndefined) dtype = meta.dtype;
    if (!meta.ranked) return TensorMeta::Unranked(dtype);
    Dims dims(meta.dims.begin(), meta.dims.end() - 2);
    dims.insert(dims.end(), last);
    return {dtype, std::move(dims)};
  }

  // For an output that is not asked for.
  TensorMeta Nothing() const { return {meta.dtype, {0}}; }

  Dim least() const { return Min(rows, columns); }

  DType real() const {
    if (!IsComplex(meta.dtype)) return meta.dtype;
    return meta.dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
  }

  TensorMeta meta;
  Dim rows;
  Dim columns;
};

absl::Status SameSquares(ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Square(context.input(0)));
  return AddOutput(x.Each({x.rows, x.rows}), context);
}

// The solution has the shape of the inverse times y.
absl::Status AddSolution(ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Square(context.input(0)));
  PROA_RETURN_IF_ERROR(Matrices::Of(context.input(1)).status());
  return AddOutput(InferMatmul(x.Each({x.rows, x.rows}), context.input(1), false, false), context);
}

}  // namespace

absl::Status InverseShape(const InverseAttrs& attrs, ShapeContext& context) {
  return SameSquares(context);
}

absl::Status CofactorsShape(const CofactorsAttrs& attrs, ShapeContext& context) {
  return SameSquares(context);
}

absl::Status CholeskyShape(const CholeskyAttrs& attrs, ShapeContext& context) {
  return SameSquares(context);
}

absl::Status MatrixExpShape(const MatrixExpAttrs& attrs, ShapeContext& context) {
  return SameSquares(context);
}

absl::Status DetShape(const DetAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Square(context.input(DetAttrs::kX)));
  return AddOutput(x.Each({}), context);
}

absl::Status SlogdetShape(const SlogdetAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Square(context.input(SlogdetAttrs::kX)));
  TensorMeta out = x.Each({});
  if (out.ranked) out.dims.insert(out.dims.begin(), 2);
  return AddOutput(std::move(out), context);
}

absl::Status SolveMatricesShape(const SolveMatricesAttrs& attrs, ShapeContext& context) {
  return AddSolution(context);
}

absl::Status TriangularSolveShape(const TriangularSolveAttrs& attrs, ShapeContext& context) {
  return AddSolution(context);
}

absl::Status LuShape(const LuAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Of(context.input(LuAttrs::kX)));
  context.AddOutput(x.Each({x.rows, x.columns}));
  context.AddOutput(x.Each({x.least()}, DType::kInt32));
  context.AddOutput(x.Each({}, DType::kInt32));
  return absl::OkStatus();
}

absl::Status LuUnpackShape(const LuUnpackAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Of(context.input(LuUnpackAttrs::kX)));
  if (attrs.unpack_pivots) {
    const TensorMeta& pivots = context.input(LuUnpackAttrs::kY);
    PROA_RETURN_IF_ERROR(CheckIndices(pivots.dtype, "the pivots"));
    PROA_RETURN_IF_ERROR(UnifyShapes(x.Each({x.least()}, pivots.dtype), pivots, "y").status());
  }
  context.AddOutput(attrs.unpack_pivots ? x.Each({x.rows, x.rows}) : x.Nothing());
  context.AddOutput(attrs.unpack_ludata ? x.Each({x.rows, x.least()}) : x.Nothing());
  context.AddOutput(attrs.unpack_ludata ? x.Each({x.least(), x.columns}) : x.Nothing());
  return absl::OkStatus();
}

absl::Status QrShape(const QrAttrs& attrs, ShapeContext& context) {
  if (attrs.mode != "reduced" && attrs.mode != "complete" && attrs.mode != "r") {
    return Invalid("mode must be 'reduced', 'complete' or 'r', but is '", attrs.mode, "'");
  }
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Of(context.input(QrAttrs::kX)));
  const Dim inner = attrs.mode == "complete" ? x.rows : x.least();
  context.AddOutput(attrs.mode == "r" ? x.Nothing() : x.Each({x.rows, inner}));
  context.AddOutput(x.Each({inner, x.columns}));
  return absl::OkStatus();
}

absl::Status SvdShape(const SvdAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Of(context.input(SvdAttrs::kX)));
  context.AddOutput(x.Each({x.rows, attrs.full_matrices ? x.rows : x.least()}));
  context.AddOutput(x.Each({x.least()}, x.real()));
  context.AddOutput(x.Each({attrs.full_matrices ? x.columns : x.least(), x.columns}));
  return absl::OkStatus();
}

absl::Status EighShape(const EighAttrs& attrs, ShapeContext& context) {
  if (attrs.UPLO != "L" && attrs.UPLO != "U") {
    return Invalid("UPLO must be 'L' or 'U', but is '", attrs.UPLO, "'");
  }
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Square(context.input(EighAttrs::kX)));
  context.AddOutput(x.Each({x.rows}, x.real()));
  context.AddOutput(x.Each({x.rows, x.rows}));
  return absl::OkStatus();
}

absl::Status EigShape(const EigAttrs& attrs, ShapeContext& context) {
  PROA_ASSIGN_OR_RETURN(const Matrices x, Matrices::Square(context.input(EigAttrs::kX)));
  const DType dtype = x.real() == DType::kFloat64 ? DType::kComplex128 : DType::kComplex64;
  context.AddOutput(x.Each({x.rows}, dtype));
  context.AddOutput(x.Each({x.rows, x.rows}, dtype));
  return absl::OkStatus();
}

}  // namespace proa::phi
