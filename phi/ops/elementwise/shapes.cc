#include <cstdint>
#include <optional>
#include <utility>

#include "proa/phi/core/shape_rule.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/elementwise_ops.h"
#include "proa/phi/ops/support/same_shape.h"
#include "proa/phi/ops/support/shape_values.h"
#include "proa/phi/ops/support/shared_rules.h"

namespace proa::phi {
namespace {

// Broadcasts two inputs of one dtype. Models compute shapes with these ops, so elements follow.
absl::Status AddArithmetic(Dim (*operation)(Dim, Dim), ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, 1, 0));
  PROA_ASSIGN_OR_RETURN(TensorMeta out, Broadcast(context.input(0), context.input(1)));
  std::optional<Dims> contents =
      MapContents(context.list(0)[0], context.list(1)[0], out, operation);
  context.AddOutput(std::move(out), std::move(contents));
  return absl::OkStatus();
}

}  // namespace

absl::Status AddShape(const AddAttrs& attrs, ShapeContext& context) {
  return AddArithmetic([](Dim x, Dim y) { return x + y; }, context);
}

absl::Status SubtractShape(const SubtractAttrs& attrs, ShapeContext& context) {
  return AddArithmetic([](Dim x, Dim y) { return x - y; }, context);
}

absl::Status MultiplyShape(const MultiplyAttrs& attrs, ShapeContext& context) {
  return AddArithmetic([](Dim x, Dim y) { return x * y; }, context);
}

absl::Status DivideShape(const DivideAttrs& attrs, ShapeContext& context) {
  return AddArithmetic([](Dim x, Dim y) { return x / y; }, context);
}

absl::Status FloorDivideShape(const FloorDivideAttrs& attrs, ShapeContext& context) {
  return AddArithmetic([](Dim x, Dim y) { return FloorDivide(x, y); }, context);
}

absl::Status RemainderShape(const RemainderAttrs& attrs, ShapeContext& context) {
  return AddArithmetic(
      [](Dim x, Dim y) { return y == 0 ? Dim::Unknown() : x - (FloorDivide(x, y) * y); }, context);
}

absl::Status MaximumShape(const MaximumAttrs& attrs, ShapeContext& context) {
  return AddArithmetic([](Dim x, Dim y) { return Max(x, y); }, context);
}

absl::Status MinimumShape(const MinimumAttrs& attrs, ShapeContext& context) {
  return AddArithmetic([](Dim x, Dim y) { return Min(x, y); }, context);
}

absl::Status ScaleShape(const ScaleAttrs& attrs, ShapeContext& context) {
  TensorInfo out = context.list(ScaleAttrs::kX).front();
  if (out.contents) {
    const DType dtype = out.meta.dtype;
    const Dim scale = CastElement(context.scalar(ScaleAttrs::kScale), dtype);
    const Dim bias = CastElement(attrs.bias.as<int64_t>(), dtype);
    for (Dim& x : *out.contents) {
      x = CastElement(attrs.bias_after_scale ? (scale * x) + bias : scale * (x + bias), dtype);
    }
  }
  context.AddOutput(std::move(out.meta), std::move(out.contents));
  return absl::OkStatus();
}

absl::Status AddNShape(const AddNAttrs& attrs, ShapeContext& context) {
  PROA_RETURN_IF_ERROR(CheckSameDType(context, AddNAttrs::kInputs, AddNAttrs::kInputs));
  TensorMeta out = context.input(AddNAttrs::kInputs);
  for (const TensorInfo& term : context.list(AddNAttrs::kInputs)) {
    PROA_ASSIGN_OR_RETURN(out, UnifyShapes(out, term.meta, "inputs"));
  }
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status CastShape(const CastAttrs& attrs, ShapeContext& context) {
  TensorInfo out = context.list(CastAttrs::kX).front();
  if (out.contents) {
    for (Dim& element : *out.contents) element = CastElement(element, attrs.dtype);
  }
  out.meta.dtype = attrs.dtype;
  context.AddOutput(std::move(out.meta), std::move(out.contents));
  return absl::OkStatus();
}

absl::Status AbsShape(const AbsAttrs& attrs, ShapeContext& context) {
  TensorMeta out = context.input(AbsAttrs::kX);
  if (out.dtype == DType::kComplex64) out.dtype = DType::kFloat32;
  if (out.dtype == DType::kComplex128) out.dtype = DType::kFloat64;
  context.AddOutput(std::move(out));
  return absl::OkStatus();
}

absl::Status PolygammaShape(const PolygammaAttrs& attrs, ShapeContext& context) {
  constexpr int kMostWithFiniteFactorial = 170;
  if (attrs.n < 1 || attrs.n > kMostWithFiniteFactorial) {
    return Invalid("n must be from 1 to ", kMostWithFiniteFactorial, ", but is ", attrs.n);
  }
  return SameAsInput(context);
}

}  // namespace proa::phi
