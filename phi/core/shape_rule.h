// What a shape rule is given. An op's one rule runs over symbols when a program is built, and over
// numbers when it is bound; the latter is where inputs are checked, so kernels trust their shapes.
//
// A rule must accept unknown dims and unranked inputs, keep all that it can know, and refuse only
// what is surely wrong. Its messages leave out the op's name and place, which callers add.

#ifndef PROA_PHI_CORE_SHAPE_RULE_H_
#define PROA_PHI_CORE_SHAPE_RULE_H_

#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/operands.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {

// An op's inferred outputs.
struct OutputInfos {
  Operands<TensorInfo> view() const { return {arity, flat.data()}; }

  Arity arity;
  absl::InlinedVector<TensorInfo, 1> flat;
};

class ShapeContext {
 public:
  const OpDef& def() const { return def_; }

  bool has(int input) const { return inputs_.has(input); }
  const TensorMeta& input(int input) const { return inputs_[input].meta; }
  absl::Span<const TensorInfo> list(int input) const { return inputs_.list(input); }

  // The elements of a small integer input, joined if it is a list: as many as it has, each perhaps
  // unknown. Nothing if not even their count is known, or if it is absent. At binding they are all
  // numbers only for an input that the YAML marks as deciding the shape. A symbol here is never
  // negative: one that may be, and so might mean "-1" or "from the end", is given as unknown.
  std::optional<Dims> ints(int input) const;
  // The element of a scalar input, perhaps unknown.
  Dim scalar(int input) const;

  // Outputs are set in order, each once. Give `contents` where shape arithmetic passes through.
  void AddOutput(TensorMeta meta, std::optional<Dims> contents = std::nullopt);
  void AddOutputList(absl::Span<const TensorMeta> metas);

 private:
  friend absl::StatusOr<OutputInfos> InferOutputs(const Op& op, Operands<TensorInfo> inputs);
  ShapeContext(const OpDef& def, Operands<TensorInfo> inputs) : def_(def), inputs_(inputs) {}

  const OpDef& def_;
  Operands<TensorInfo> inputs_;
  OutputInfos outputs_;
};

// Checks the inputs' presence and kinds, runs the op's rule, and checks the outputs' sizes.
absl::StatusOr<OutputInfos> InferOutputs(const Op& op, Operands<TensorInfo> inputs);

// `axis` counted from the front. A 0-D tensor takes 0 and -1, as in Paddle, and gives 0.
absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank);

// The shape that NumPy's broadcasting gives, with `a`'s dtype, and the layout of a full-rank input.
absl::StatusOr<TensorMeta> Broadcast(const TensorMeta& a, const TensorMeta& b);

}  // namespace proa::phi

#endif  // PROA_PHI_CORE_SHAPE_RULE_H_
