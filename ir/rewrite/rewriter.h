// Rewriting by patterns. Every edit that a pattern makes goes through the Rewriter.

#ifndef PROA_IR_REWRITE_REWRITER_H_
#define PROA_IR_REWRITE_REWRITER_H_

#include <functional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/ir/core/builder.h"
#include "proa/ir/core/program.h"

namespace proa::ir {

// Builds before the operation that a pattern is looking at, and with its location.
class Rewriter : public Builder {
 public:
  explicit Rewriter(Operation* root);

  // Puts `values` in place of the first results, and erases the operation; any other result must be
  // unused. What only it used goes too. Returns true, which is what a pattern then says.
  bool Replace(Operation* operation, absl::Span<const Value> values);
  // The same, with a new op's results.
  absl::StatusOr<bool> ReplaceWith(Operation* operation, phi::Op op,
                                   absl::Span<const Value> operands);
  bool SetOperand(Operation* operation, int index, Value value);
  // Moves a region's operations to before the region's owner, and returns what it yields.
  std::vector<Value> Inline(const Block& region);

  // The first operation that is new, or else the root or what came after it; null at the end.
  Operation* resume_at() const { return resume_at_; }

 private:
  void Created(Operation* operation) override;
  void EraseIfDead(std::vector<Value> values);
  void Erase(Operation* operation);

  Operation* resume_at_;
  bool created_ = false;
};

// Looks at one operation. It returns whether it rewrote anything, and builds nothing otherwise.
struct Pattern {
  Pattern(const phi::OpDef* root, std::function<absl::StatusOr<bool>(Operation*, Rewriter&)> apply)
      : root(root), apply(std::move(apply)) {}
  // NOLINTBEGIN(google-explicit-constructor): a function is a pattern for its parameter's type.
  Pattern(absl::StatusOr<bool> (*apply)(Operation*, Rewriter&)) : Pattern(nullptr, apply) {}
  template <typename View>
  Pattern(absl::StatusOr<bool> (*apply)(View, Rewriter&))
      : Pattern(&View::Attrs::Def(), [apply](Operation* root, Rewriter& rewriter) {
          return apply(View(root), rewriter);
        }) {}
  // NOLINTEND(google-explicit-constructor)

  const phi::OpDef* root;  // Null for any op.
  std::function<absl::StatusOr<bool>(Operation*, Rewriter&)> apply;
};

// Goes through the program in order, regions first, bringing each operation's types up to date and
// trying the patterns on it, and on whatever they build, until a whole pass changes nothing.
// Returns whether anything changed.
absl::StatusOr<bool> ApplyPatterns(Program& program, absl::Span<const Pattern> patterns);

// Whether it, or anything in its regions, does more than compute its results.
bool HasEffect(const Operation& operation);
// Whether it can be erased.
bool IsDead(const Operation& operation);

}  // namespace proa::ir

#endif  // PROA_IR_REWRITE_REWRITER_H_
