#include "proa/passes/precision/conversions.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/ops/fused_ops.h"
#include "proa/ir/rewrite/match.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/affine.h"
#include "proa/passes/fuse/fuse.h"
#include "proa/passes/fuse/linear.h"
#include "proa/passes/precision/precision.h"
#include "proa/passes/simplify/cse.h"
#include "proa/passes/simplify/dead_code.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/manipulation_ops.h"
#include "proa/phi/ops/pool_ops.h"
#include "proa/phi/ops/resize_ops.h"

namespace proa::passes {
namespace {

using ::proa::phi::DType;

bool Narrows(const ir::Operation& operation) {
  return operation.is<phi::FusedElementwiseAttrs>() &&
         operation.result().meta().dtype != DType::kFloat32;
}

// Whether each constant varies along the last axis alone, and enlarges nothing.
bool HasChannelConstants(const Expression& expression, ir::Value x) {
  return std::ranges::all_of(expression.inputs, [&](ir::Value input) {
    const phi::Tensor* constant = ir::ConstantOf(input);
    return constant == nullptr ||
           (constant->rank() <= x.meta().rank() &&
            (constant->numel() == 1 || (constant->numel() == constant->dim(-1) &&
                                        x.meta().dims.back() == constant->numel())));
  });
}

// The expression, of `part` in place of x. That has x's channels from `first` on.
absl::StatusOr<ir::Value> BuildOnPart(Expression expression, ir::Value x, ir::Value part,
                                      int64_t first, ir::Builder& builder) {
  for (ir::Value& input : expression.inputs) {
    const phi::Tensor* constant = ir::ConstantOf(input);
    if (input == x) input = part;
    if (constant == nullptr || constant->numel() == 1) continue;
    const phi::Shape shape = {part.meta().dims.back().number()};
    PROA_ASSIGN_OR_RETURN(phi::Tensor slice,
                          phi::Tensor::CopyOf({constant->raw() + first * SizeOf(constant->dtype()),
                                               shape, constant->dtype()}));
    PROA_ASSIGN_OR_RETURN(input, builder.Apply(ir::ConstantAttrs{std::move(slice)}, {}));
  }
  return BuildChain(expression, builder);
}

// The pieces of a concat along the last axis, if their channels are known.
std::optional<std::vector<ir::Value>> PiecesOf(const ir::Operation& concat) {
  if (!concat.is<phi::ConcatAttrs>()) return std::nullopt;
  std::optional<std::vector<ir::Value>> pieces = ir::Members(concat.operand(0));
  const std::optional<phi::Shape> axis = ir::KnownInts(concat.operand(1));
  const auto is_known = [](ir::Value x) {
    return x.meta().ranked && x.meta().dims.back().is_number();
  };
  if (!pieces || !std::ranges::all_of(*pieces, is_known) ||
      (axis != phi::Shape{-1} && axis != phi::Shape{concat.result().meta().rank() - 1})) {
    return std::nullopt;
  }
  return pieces;
}

// Whether it is a max pooling of channels-last images, which could take the expression's results.
bool PoolsAsWell(const Target& target, const ir::Operation& pool, Expression expression) {
  using Opcode = phi::Chain::Opcode;
  if (!pool.is<phi::Pool2dAttrs>() || pool.op().as<phi::Pool2dAttrs>().pooling_type != "max")
    return false;
  phi::TensorMeta x = pool.operand(0).meta();
  x.dtype = expression.chain.result_dtype();
  const phi::KernelDef* kernel = target.KernelFor(pool.op(), {x, pool.operand(1)});
  if (kernel == nullptr || kernel->key.backend == phi::Backend::kReference || !x.dim(3).is_number())
    return false;
  // It must keep the order of the elements, as rounding and a clip do.
  std::vector<phi::Chain::Step>& steps = expression.chain.steps;
  do {
    steps.pop_back();
  } while (!steps.empty() && steps.back().opcode == Opcode::kClip);
  const std::optional<Affine> affine = AffineOf(expression, pool.result(), 3, x.dim(3).number());
  return affine && std::ranges::all_of(affine->scale, [](float scale) { return scale > 0; });
}

// A concat, an enlargement, a max pooling and a view only move elements, and so can move narrow
// ones.
absl::StatusOr<bool> NarrowBeforeMoving(const Target& target, ir::Operation* root,
                                        ir::Rewriter& rewriter) {
  const std::optional<Expression> expression = Narrows(*root) ? ExpressionOf(*root) : std::nullopt;
  const ir::Value x = expression ? SoleVariable(*expression) : ir::Value();
  if (!expression || !x || !ir::OnlyFeeds(x, root) || x.meta().rank() < 1 ||
      !HasChannelConstants(*expression, x)) {
    return false;
  }
  const ir::Operation& move = *x.defining_op();
  std::vector<ir::Value> operands = move.operands();
  if (std::optional<std::vector<ir::Value>> pieces = PiecesOf(move)) {
    int64_t first = 0;
    for (ir::Value& piece : *pieces) {
      PROA_ASSIGN_OR_RETURN(piece, BuildOnPart(*expression, x, piece, first, rewriter));
      first += piece.meta().dims.back().number();
    }
    PROA_ASSIGN_OR_RETURN(operands[0], rewriter.Apply(ir::CombineAttrs{}, *pieces));
  } else if (PoolsAsWell(target, move, *expression) ||
             (move.def().has(phi::Trait::kView) && expression->inputs.size() == 1) ||
             (move.is<phi::NearestInterpAttrs>() &&
              move.op().as<phi::NearestInterpAttrs>().data_format == "NHWC")) {
    PROA_ASSIGN_OR_RETURN(operands[0], BuildOnPart(*expression, x, operands[0], 0, rewriter));
  } else {
    return false;
  }
  return rewriter.ReplaceWith(root, move.op(), operands);
}

// Widening and then narrowing again gives what there was.
absl::StatusOr<bool> CancelConversions(ir::Operation* root, ir::Rewriter& rewriter) {
  const std::optional<Expression> expression = Narrows(*root) ? ExpressionOf(*root) : std::nullopt;
  if (!expression || expression->inputs.size() != 1 ||
      expression->inputs[0].meta().dtype != root->result().meta().dtype) {
    return false;
  }
  const std::vector<phi::Chain::Step>& steps = expression->chain.steps;
  const auto does_nothing = [](const phi::Chain::Step& step) {
    return step.opcode == phi::Chain::Opcode::kAffine && step.alpha == 1 && step.beta == 0;
  };
  return std::all_of(steps.begin(), steps.end() - 1, does_nothing) &&
         rewriter.Replace(root, expression->inputs);
}

// FuseEpilogues would also take chains that it had left for FuseUpsampling.
absl::StatusOr<bool> NarrowInEpilogue(const Target& target, ir::Operation* root,
                                      ir::Rewriter& rewriter) {
  const std::optional<Expression> expression = Narrows(*root) ? ExpressionOf(*root) : std::nullopt;
  if (!expression || !SoleVariable(*expression)) return false;
  return MoveIntoEpilogue(target, root, rewriter);
}

// The same expression, with a first input that it does not read.
Expression WithUnreadInput(Expression expression) {
  expression.inputs.insert(expression.inputs.begin(), ir::Value());
  ++expression.chain.inputs;
  for (phi::Chain::Step& step : expression.chain.steps) {
    ++step.a;
    step.b += step.binary() ? 1 : 0;
  }
  return expression;
}

// An epilogue reads the narrow tensor that one of its operands is widened from.
absl::StatusOr<bool> WidenInEpilogue(const Target& target, ir::Operation* root,
                                     ir::Rewriter& rewriter) {
  std::optional<Linear> linear =
      root->result_count() == 1 ? Linear::Of(root->result()) : std::nullopt;
  if (!linear) return false;
  for (const ir::Value operand : linear->EpilogueOperands()) {
    const std::optional<Expression> inner =
        ir::OnlyFeeds(operand, root) && operand != linear->operands[0]
            ? ExpressionOf(*operand.defining_op())
            : std::nullopt;
    const ir::Value source = inner ? SoleVariable(*inner) : ir::Value();
    if (!inner || !source || source.meta().dtype == DType::kFloat32) continue;
    std::optional<Expression> joined =
        Substitute(linear->epilogue, operand, WithUnreadInput(*inner));
    if (!joined) continue;
    linear->epilogue = *std::move(joined);
    if (!linear->IsAcceptedBy(target)) return false;
    PROA_ASSIGN_OR_RETURN(const ir::Value fused, linear->Build(rewriter));
    return rewriter.Replace(root, {fused});
  }
  return false;
}

Pass PassOf(const ir::Pattern& pattern) {
  return {.run = [pattern](ir::Program& program) { return ApplyPatterns(program, {pattern}); }};
}

}  // namespace

bool CanWriteNarrow(ir::Value x) {
  return x.defining_op() != nullptr && (Linear::Of(x) || ExpressionOf(*x.defining_op())) &&
         x.meta().dtype == DType::kFloat32;
}

std::vector<Reader> ReadersOf(ir::Value x) {
  std::vector<Reader> readers;
  for (ir::Use* use : x.uses()) {
    ir::Operation* user = use->user();
    const bool is_listed = user->is<ir::CombineAttrs>() && user->result().has_one_use();
    if (is_listed) user = user->result().uses()[0]->user();
    const bool is_operand = is_listed && user->result_count() == 1 && Linear::Of(user->result());
    const std::optional<Expression> chain = ExpressionOf(*user);
    readers.push_back(
        {use, user, is_operand || (chain && std::ranges::count(chain->inputs, x) > 0)});
  }
  return readers;
}

absl::StatusOr<ir::Value> BuildChain(const Expression& expression, ir::Builder& builder) {
  PROA_ASSIGN_OR_RETURN(const auto fused, ir::FusedElementwiseOp::Build(builder, expression.inputs,
                                                                        {expression.chain}));
  return fused.out();
}

Pass FuseConversions(const Target& target) {
  const std::vector<Pass> steps = {EliminateDeadCode(),
                                   EliminateCommonSubexpressions(),
                                   EliminateDeadCode(),
                                   FuseElementwise(target),
                                   PassOf({nullptr, std::bind_front(NarrowBeforeMoving, target)}),
                                   FuseElementwise(target),
                                   PassOf(CancelConversions),
                                   PassOf({nullptr, std::bind_front(NarrowInEpilogue, target)}),
                                   PassOf({nullptr, std::bind_front(WidenInEpilogue, target)})};
  return {"fuse-conversions", "Has ops write and read narrow tensors themselves.",
          [steps](ir::Program& program) -> absl::StatusOr<bool> {
            bool converts = false;
            program.body().Walk([&](const ir::Operation* each) { converts |= Narrows(*each); });
            if (!converts) return false;
            bool changed = false;
            for (const Pass& step : steps) {
              PROA_ASSIGN_OR_RETURN(const bool more, step.run(program));
              changed |= more;
            }
            return changed;
          }};
}

}  // namespace proa::passes
