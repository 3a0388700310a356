#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "proa/ir/ops/builtin.h"
#include "proa/ir/rewrite/rewriter.h"
#include "proa/passes/fuse/linear.h"
#include "proa/passes/precision/conversions.h"
#include "proa/passes/precision/precision.h"
#include "proa/passes/precision/weight_matrix.h"
#include "proa/phi/core/status.h"
#include "proa/phi/ops/fused_ops.h"

namespace proa::passes {
namespace {

using ::proa::phi::Chain;
using ::proa::phi::DType;

Chain Narrowing() { return {1, {{Chain::Opcode::kToBfloat16}}}; }

// A short sum gains less than its conversion costs. With few inputs or few outputs it is also apt
// to be of pixels or coordinates, for which eight bits are too few.
bool IsWorthNarrowing(const Linear& linear, const WeightMatrix& matrix) {
  constexpr int64_t kFewChannels = 8;
  constexpr int64_t kShortSum = 64;
  // As in squeeze-excite: only a large matrix is slow to read.
  constexpr int64_t kLargeMatrix = 1 << 16;
  const phi::TensorMeta& x = linear.operands[0].meta();
  if (x.has_rank(4) && x.dims[1] == 1 && x.dims[2] == 1)
    return matrix.tensor.numel() >= kLargeMatrix;
  const bool enlarges = linear.op.is<phi::FusedConv2dTransposeAttrs>();
  return matrix.depth() >= kShortSum ||
         (matrix.ins >= kFewChannels && (matrix.outs >= kFewChannels || enlarges));
}

absl::StatusOr<bool> NarrowProduct(const Target& target, ir::Operation* root,
                                   ir::Rewriter& rewriter) {
  std::optional<Linear> linear =
      root->result_count() == 1 ? Linear::Of(root->result()) : std::nullopt;
  const std::optional<WeightMatrix> matrix = linear ? WeightMatrix::Of(*linear) : std::nullopt;
  if (!linear || !matrix || !IsWorthNarrowing(*linear, *matrix)) return false;
  PROA_ASSIGN_OR_RETURN(const phi::Tensor weights,
                        phi::Tensor::Allocate(DType::kBFloat16, matrix->tensor.shape()));
  phi::TensorMeta meta = linear->operands[0].meta();
  meta.dtype = DType::kBFloat16;
  const bool transposes = TransposesInput(*linear);
  if (transposes) StopTransposingInput(*linear);
  if (!linear->IsTunedFor(target, transposes ? Transposed(meta) : meta, weights)) return false;

  std::ranges::transform(matrix->tensor.values<float>(), weights.data<phi::BFloat16>(),
                         phi::Convert<phi::BFloat16, float>);
  ir::Value& x = linear->operands[0];
  if (transposes) {
    PROA_ASSIGN_OR_RETURN(x, Transposed(x, rewriter));
  }
  PROA_ASSIGN_OR_RETURN(x, BuildChain({Narrowing(), {x}}, rewriter));
  PROA_ASSIGN_OR_RETURN(linear->weights(), rewriter.Apply(ir::ConstantAttrs{weights}, {}));
  PROA_ASSIGN_OR_RETURN(const ir::Value product, linear->Build(rewriter));
  return rewriter.Replace(root, {product});
}

Chain Widening() { return {1, {{Chain::Opcode::kAffine, 0, 0, 1, -0.0F}}}; }

// Whether x is the result of a bfloat16 product, in some shape, that nothing else reads.
bool ComesFromNarrowProduct(ir::Value x) {
  while (x.has_one_use() && x.defining_op() != nullptr &&
         x.defining_op()->def().has(phi::Trait::kView))
    x = x.defining_op()->operand(0);
  const std::optional<Linear> linear = Linear::Of(x);
  return x.has_one_use() && linear && linear->weights().meta().dtype == DType::kBFloat16;
}

// Only where that costs no conversions, and where there are as many queries as keys: a few would
// fill little of a vector.
absl::StatusOr<bool> NarrowAttention(const Target& target, ir::Operation* root,
                                     ir::Rewriter& rewriter) {
  using Attrs = phi::FusedAttentionAttrs;
  std::vector<ir::Value> operands = root->operands();
  std::vector<CandidateInput> inputs(operands.begin(), operands.end());
  for (const int input : {Attrs::kQuery, Attrs::kKey, Attrs::kValue}) {
    phi::TensorMeta meta = operands[input].meta();
    if (meta.dtype != DType::kFloat32 || !ComesFromNarrowProduct(operands[input])) return false;
    meta.dtype = DType::kBFloat16;
    inputs[input] = meta;
  }
  if (root->op().as<Attrs>().heads_first || !target.Accepts(root->op(), inputs) ||
      operands[Attrs::kQuery].meta().dim(1) != operands[Attrs::kKey].meta().dim(1)) {
    return false;
  }
  for (const int input : {Attrs::kQuery, Attrs::kKey, Attrs::kValue}) {
    PROA_ASSIGN_OR_RETURN(operands[input], BuildChain({Narrowing(), {operands[input]}}, rewriter));
  }
  PROA_ASSIGN_OR_RETURN(const ir::Value narrow, rewriter.Apply(root->op(), operands));
  PROA_ASSIGN_OR_RETURN(const ir::Value wide, BuildChain({Widening(), {narrow}}, rewriter));
  return rewriter.Replace(root, {wide});
}

bool IsNarrowing(const ir::Operation& operation) {
  const std::optional<Expression> expression = ExpressionOf(operation);
  return expression && expression->chain == Narrowing();
}

bool IsNarrowProduct(const ir::Operation& operation) {
  const auto linear = operation.result_count() == 1 ? Linear::Of(operation.result()) : std::nullopt;
  return linear && linear->is_narrow();
}

bool IsNarrowConvolution(const ir::Operation& operation) {
  return IsNarrowProduct(operation) && !operation.is<phi::FusedMatmulAttrs>();
}

// If a tensor that a product reads is otherwise only a residual or the like, all its readers get
// the bfloat16 one, so that no other is stored. So does a shortcut between two convolutions.
absl::Status ShareNarrowed(ir::Operation* producer) {
  if (producer->result_count() != 1 || !producer->result().used()) return absl::OkStatus();
  const ir::Value x = producer->result();
  const std::vector<Reader> readers = ReadersOf(x);
  const auto narrows = [](const Reader& reader) { return IsNarrowing(*reader.operation); };
  const bool is_shortcut = readers.size() == 1 && IsNarrowConvolution(*producer) &&
                           IsNarrowConvolution(*readers[0].operation);
  if (!CanWriteNarrow(x) || !std::ranges::all_of(readers, &Reader::is_chain) ||
      (std::ranges::none_of(readers, narrows) && !is_shortcut)) {
    return absl::OkStatus();
  }
  // Arithmetic that no bfloat16 product takes part in stays exact.
  const auto is_exact = [&](const Reader& reader) {
    return !narrows(reader) && !IsNarrowProduct(*reader.operation);
  };
  if (!IsNarrowProduct(*producer) && std::ranges::any_of(readers, is_exact))
    return absl::OkStatus();
  ir::Builder builder(*producer->block());
  builder.InsertBefore(producer->next());
  builder.set_location(producer->location());
  PROA_ASSIGN_OR_RETURN(const ir::Value narrow, BuildChain({Narrowing(), {x}}, builder));
  for (const Reader& reader : readers) {
    if (narrows(reader)) {
      reader.operation->result().ReplaceAllUsesWith(narrow);
      continue;
    }
    builder.InsertBefore(reader.use->user());
    PROA_ASSIGN_OR_RETURN(const ir::Value wide, BuildChain({Widening(), {narrow}}, builder));
    reader.use->Set(wide);
  }
  return absl::OkStatus();
}

}  // namespace

Pass UseBfloat16(const Target& target) {
  const ir::Pattern pattern(nullptr, std::bind_front(NarrowProduct, target));
  const ir::Pattern attention(&phi::FusedAttentionAttrs::Def(),
                              std::bind_front(NarrowAttention, target));
  return {"use-bfloat16", "Runs products in bfloat16, if that precision was asked for.",
          [pattern, attention,
           precision = target.precision](ir::Program& program) -> absl::StatusOr<bool> {
            if (precision != DType::kBFloat16) return false;
            PROA_ASSIGN_OR_RETURN(const bool changed, ApplyPatterns(program, {pattern, attention}));
            std::vector<ir::Operation*> producers;
            program.body().Walk([&](ir::Operation* operation) { producers.push_back(operation); });
            for (ir::Operation* producer : producers) PROA_RETURN_IF_ERROR(ShareNarrowed(producer));
            return changed;
          }};
}

}  // namespace proa::passes
