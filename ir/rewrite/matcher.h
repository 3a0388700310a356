// Matchers describe a tree of ops, and read like the expression that they match:
//
//   Value x;
//   Match(value, m::Op<MultiplyOp>(&x, m::Op<SigmoidOp>(&x).OneUse()))  // x * sigmoid(x)
//
// A pointer captures, and must outlive its matcher. Matching tries every way that the parts can
// fit, left to right; only the way that succeeds leaves anything in the captures.

#ifndef PROA_IR_REWRITE_MATCHER_H_
#define PROA_IR_REWRITE_MATCHER_H_

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proa/ir/core/program.h"
#include "proa/phi/core/op.h"

namespace proa::ir {
namespace m {

// Immutable, and cheap to copy.
class Matcher {
 public:
  // Matches what is left of the whole pattern, and says whether that succeeded.
  using Rest = absl::FunctionRef<bool()>;
  using Function = std::function<bool(Value, Rest)>;

  // `match` returns true if the value fits and then `rest()` is true. Otherwise it undoes what it
  // has captured.
  explicit Matcher(Function match) : match_(std::make_shared<const Function>(std::move(match))) {}
  // Captures any operand, or its absence. Once `*capture` holds a value, only that one matches.
  Matcher(Value* capture);  // NOLINT(google-explicit-constructor): `&x` reads as an operand.

  bool operator()(Value value, Rest rest) const { return (*match_)(value, rest); }

  // Also captures the value, or the op that defines it.
  Matcher As(Value* capture) const;
  template <typename View>
  Matcher As(View* capture) const {
    return And(Matcher([capture](Value value, Rest rest) {
      const View old = std::exchange(*capture, View::Of(value));
      if (*capture && rest()) return true;
      *capture = old;
      return false;
    }));
  }

  // Only a value that is present and passes `test`, which may read the captures made so far.
  Matcher Where(std::function<bool(Value)> test) const;
  // Only a tensor of this rank.
  Matcher Rank(int rank) const;
  // Only an op's result with one use, in the op's own block. Merging that op into its user neither
  // repeats work nor moves it into a loop.
  Matcher OneUse() const;

 private:
  Matcher And(Matcher other) const;

  std::shared_ptr<const Function> match_;
};

// Any operand, or its absence.
Matcher Any();
Matcher Absent();
// What a `constant` defines.
Matcher Constant();
// A real constant of one element, whatever its rank: any, or one that is `wanted`.
Matcher Scalar(double* capture);
Matcher ScalarIs(double wanted);

// The first that fits.
Matcher AnyOf(std::vector<Matcher> alternatives);
// `around(inner)`, or else `inner` alone: a part that may be left out.
Matcher Optional(const Matcher& inner, absl::FunctionRef<Matcher(const Matcher&)> around);

// The first result of an op, with these as its leading operands. The first two of a commutative op
// match in either order.
Matcher OpOf(const phi::OpDef& def, std::vector<Matcher> operands);
Matcher OpWithTrait(phi::Trait trait, std::vector<Matcher> operands);

// The same, for the op of a class such as MatmulOp.
template <typename View>
class Op : public Matcher {
 public:
  template <typename... Operands>
  explicit Op(Operands... operands)
      : Matcher(OpOf(View::Attrs::Def(), {Matcher(std::move(operands))...})) {}

  // Only with attributes that pass `test`.
  Matcher With(std::function<bool(const typename View::Attrs&)> test) const {
    return Where([test = std::move(test)](Value value) { return test(View::Of(value).attrs()); });
  }
};

}  // namespace m

inline bool Match(Value value, const m::Matcher& matcher) {
  return matcher(value, [] { return true; });
}

}  // namespace proa::ir

#endif  // PROA_IR_REWRITE_MATCHER_H_
