#include <cstdint>
#include <limits>
#include <vector>

#include "proa/phi/ops/math.h"
#include "proa/phi/ops/scan_rules.h"
#include "proa/phi/ops/support/adjoint.h"
#include "proa/phi/ops/support/composite_geometry.h"
#include "proa/phi/ops/support/shape_math.h"

namespace proa::phi {
namespace {

// Each element's predecessor in a scan, and 0 for the first.
Operand Previous(const Operand& x, int axis, bool reverse) {
  if (x.rank() == 0) return math::Like(x, 0);
  const int64_t along = math::AxisOf(x, axis);
  std::vector<int64_t> paddings(2 * static_cast<size_t>(x.rank()));
  paddings[(2 * along) + (reverse ? 1 : 0)] = 1;
  const Operand shifted = math::Slice(math::Pad(x, 0, {.paddings = paddings}), {reverse ? 1 : 0},
                                      {reverse ? std::numeric_limits<int64_t>::max() : -1},
                                      {.axes = {along}, .infer_flags = {1}});
  return math::Reshape(shifted, math::SizesOf(x));
}

Operand Conjugate(const Operand& x) { return IsComplex(x.dtype()) ? math::Conj(x) : x; }

// The gradient of a scan's terms: the same scan, run the other way.
Operand ScanBack(const Operand& factor, const Operand& grad, int axis, bool reverse) {
  return math::LinearScan(Previous(Conjugate(factor), axis, !reverse), grad,
                          {.axis = axis, .reverse = !reverse});
}

// Each output's gradient goes to the element that it came from.
void RunningExtremeGradient(int axis, GradientContext& context) {
  const Operand grad = context.grad(0);
  if (grad.rank() == 0) return context.Set(0, grad);
  context.Set(0, math::PutAlongAxis(adjoint::Zeros(context, 0), context.output(1), grad,
                                    {.axis = math::AxisOf(grad, axis), .reduce = "add"}));
}

// exp(part - whole), given the logarithms of a sum and of a part of it. An empty part has none of
// any sum, and no part has more than all.
Operand Share(const Operand& part, const Operand& whole) {
  const Operand nothing = math::Like(part, -std::numeric_limits<double>::infinity());
  const Operand gap = math::Where(math::Equal(part, nothing), nothing, part - whole);
  return math::Exp(math::Where(gap > 0, math::Like(gap, 0), gap));
}

}  // namespace

void CumsumGradient(const CumsumAttrs& attrs, GradientContext& context) {
  CumsumAttrs backward = attrs;
  backward.reverse = !attrs.reverse;
  const Operand sums =
      math::Cumsum(context.grad(CumsumAttrs::kOut), context.input(CumsumAttrs::kAxis), backward);
  context.Set(CumsumAttrs::kX,
              attrs.flatten ? math::Reshape(sums, context.shape(CumsumAttrs::kX)) : sums);
}

// Nothing is divided by x, so this holds at zeros too.
void CumprodGradient(const CumprodAttrs& attrs, GradientContext& context) {
  const Operand x = context.input(CumprodAttrs::kX);
  Operand grad = context.grad(CumprodAttrs::kOut);
  if (attrs.exclusive) grad = Previous(grad, attrs.dim, !attrs.reverse);
  const Operand before =
      math::Cumprod(x, {.dim = attrs.dim, .exclusive = true, .reverse = attrs.reverse});
  context.Set(CumprodAttrs::kX, Conjugate(before) * ScanBack(x, grad, attrs.dim, attrs.reverse));
}

void CummaxGradient(const CummaxAttrs& attrs, GradientContext& context) {
  RunningExtremeGradient(attrs.axis, context);
}

void CumminGradient(const CumminAttrs& attrs, GradientContext& context) {
  RunningExtremeGradient(attrs.axis, context);
}

// x[i] gets the sum of grad[j] * exp(x[i] - out[j]) over j >= i. That factors into the shares that
// each running sum has in the next, of which none can overflow.
void LogcumsumexpGradient(const LogcumsumexpAttrs& attrs, GradientContext& context) {
  using A = LogcumsumexpAttrs;
  const Operand x = attrs.flatten ? composite::Flat(context.input(A::kX)) : context.input(A::kX);
  Operand out = context.output(A::kOut);
  Operand grad = context.grad(A::kOut);
  if (attrs.exclusive) {
    out = math::Logcumsumexp(x, {.axis = attrs.axis, .reverse = attrs.reverse});
    grad = Previous(grad, attrs.axis, !attrs.reverse);
  }
  const Operand carried = Share(Previous(out, attrs.axis, attrs.reverse), out);
  grad = Share(x, out) * ScanBack(carried, grad, attrs.axis, attrs.reverse);
  context.Set(A::kX, attrs.flatten ? math::Reshape(grad, context.shape(A::kX)) : grad);
}

void LinearScanGradient(const LinearScanAttrs& attrs, GradientContext& context) {
  using A = LinearScanAttrs;
  const Operand grad =
      ScanBack(context.input(A::kFactor), context.grad(A::kOut), attrs.axis, attrs.reverse);
  context.Set(A::kTerm, grad);
  if (!context.needs(A::kFactor)) return;
  context.Set(A::kFactor,
              grad * Conjugate(Previous(context.output(A::kOut), attrs.axis, attrs.reverse)));
}

}  // namespace proa::phi
