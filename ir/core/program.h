// Programs in SSA form. A Program owns its Block, a Block its arguments and Operations, and an
// Operation its results and regions. A region is one Block. Values are handles, valid as long as
// their owner. Any number of threads may read a Program that none is changing.

#ifndef PROA_IR_CORE_PROGRAM_H_
#define PROA_IR_CORE_PROGRAM_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "proa/ir/core/type.h"
#include "proa/phi/core/op.h"
#include "proa/phi/core/tensor.h"

namespace proa::ir {

class Block;
class Operation;
class Program;
class Use;

// How deep regions may nest. It bounds the recursion of everything that walks a program.
inline constexpr int kMaxNesting = 64;

namespace internal {

struct ValueState {
  ValueState(Type type, Operation* operation, Block* block, int index)
      : type(std::move(type)), operation(operation), block(block), index(index) {}
  ValueState(const ValueState&) = delete;
  ValueState& operator=(const ValueState&) = delete;
  ~ValueState();  // Leaves any remaining use absent.

  Type type;
  Operation* operation;
  Block* block;
  int index;
  Use* first_use = nullptr;
};

}  // namespace internal

// An operation's result or a block's argument. A null Value is an absent operand.
class Value {
 public:
  Value() = default;
  explicit Value(internal::ValueState* state) : state_(state) {}
  explicit operator bool() const { return state_ != nullptr; }

  const Type& type() const { return state_->type; }
  const phi::TensorMeta& meta() const { return type().meta(); }
  // Gives each unknown dim a new symbol.
  void set_type(Type type) const;

  // Null for a block's argument, and for an absent value.
  Operation* defining_op() const { return state_ == nullptr ? nullptr : state_->operation; }
  int index() const { return state_->index; }  // Among the results or the arguments.
  Block* block() const;

  bool used() const { return state_->first_use != nullptr; }
  bool has_one_use() const;
  // Whether `test` holds for the user of every use. It stops at the first that fails.
  bool all_users(absl::FunctionRef<bool(const Operation*)> test) const;
  // A copy, so that they may be changed on the way.
  std::vector<Use*> uses() const;
  void ReplaceAllUsesWith(Value other) const;

  friend bool operator==(Value, Value) = default;
  template <typename H>
  friend H AbslHashValue(H hash, Value value) {
    return H::combine(std::move(hash), value.state_);
  }

 private:
  friend class Use;
  internal::ValueState* state_ = nullptr;
};

// One operand of one operation, and a link in its value's list of uses.
class Use {
 public:
  Use() = default;
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use() { Set({}); }

  Value value() const { return value_; }
  Operation* user() const { return user_; }
  void Set(Value value);

 private:
  friend class Operation;
  friend class Value;

  Value value_;
  Operation* user_ = nullptr;
  Use* next_ = nullptr;
  Use** link_ = nullptr;  // What points at this.
};

// Made by a Builder.
class Operation {
 public:
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation();

  const phi::Op& op() const { return op_; }
  const phi::OpDef& def() const { return op_.def(); }
  std::string_view name() const { return op_.name(); }
  template <phi::OpAttrs Attrs>
  bool is() const {
    return op_.is<Attrs>();
  }

  // Where it is in the user's model, such as "op 212, head.concat_0". May be empty.
  const std::string& location() const { return location_; }
  // For messages: "concat (op 212, head.concat_0)".
  std::string Describe() const;

  int operand_count() const { return static_cast<int>(operands_.size()); }
  Value operand(int index) const { return operands_[index].value(); }
  std::vector<Value> operands() const;
  void set_operand(int index, Value value) { operands_[index].Set(value); }

  int result_count() const { return static_cast<int>(results_.size()); }
  Value result(int index = 0) const { return Value(results_[index].get()); }
  std::vector<Value> results() const;
  bool used() const;

  // Whether an operand, an operand's type or a result's type has been set since the results' types
  // were last inferred.
  bool types_are_stale() const { return types_are_stale_; }
  // For type inference: sets the type of every result, after which they are not stale.
  void SetInferredTypes(std::vector<Type> types);

  int region_count() const { return static_cast<int>(regions_.size()); }
  Block& region(int index) const { return *regions_[index]; }

  Block* block() const { return block_; }
  Operation* next() const { return next_; }
  Operation* previous() const { return previous_; }

  // Destroys it. Its results must have no uses.
  void Erase();
  // Before `next`, or to the end of `block` if that is null.
  void MoveTo(Block& block, Operation* next);

 private:
  friend class Block;
  friend class Builder;
  friend class Use;
  friend class Value;

  Operation(phi::Op op, absl::Span<const Value> operands,
            std::vector<std::unique_ptr<Block>> regions, std::string location);
  void AddResult(Type type);
  void Unlink();

  phi::Op op_;
  std::string location_;
  bool types_are_stale_ = true;
  std::vector<Use> operands_;
  std::vector<std::unique_ptr<internal::ValueState>> results_;
  std::vector<std::unique_ptr<Block>> regions_;
  Block* block_ = nullptr;
  Operation* previous_ = nullptr;
  Operation* next_ = nullptr;
};

class Block {
 public:
  // Visits `Operation*`s. The current one may be erased or moved.
  class Iterator {
   public:
    explicit Iterator(Operation* at) : at_(at), next_(at == nullptr ? nullptr : at->next()) {}
    Operation* operator*() const { return at_; }
    Iterator& operator++() { return *this = Iterator(next_); }
    bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    Operation* at_;
    Operation* next_;
  };

  // An empty block, to become a region of an operation in `program`.
  explicit Block(Program& program) : program_(&program) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  Program& program() const { return *program_; }
  // Null for a program's body.
  Operation* parent() const { return parent_; }

  Value AddArgument(Type type);
  int argument_count() const { return static_cast<int>(arguments_.size()); }
  Value argument(int index) const { return Value(arguments_[index].get()); }

  Iterator begin() const { return Iterator(first_); }
  Iterator end() const { return Iterator(nullptr); }  // NOLINT(*-to-static)
  Operation* front() const { return first_; }
  Operation* back() const { return last_; }

  // Visits each operation in order, after those of its regions. The visited one may be erased.
  void Walk(absl::FunctionRef<void(Operation*)> visit) const;

 private:
  friend class Operation;

  Program* program_;
  Operation* parent_ = nullptr;
  std::vector<std::unique_ptr<internal::ValueState>> arguments_;
  Operation* first_ = nullptr;  // The list owns its operations.
  Operation* last_ = nullptr;
};

class Program {
 public:
  // Sorted as bytes, which is their order in a .pdiparams file.
  using Parameters = std::map<std::string, phi::Tensor, std::less<>>;

  Program() : body_(*this) {}

  Block& body() { return body_; }
  const Block& body() const { return body_; }

  // The values of the parameters that the body names, as far as they have been loaded.
  Parameters& parameters() { return parameters_; }
  const Parameters& parameters() const { return parameters_; }

  phi::Dim NewSymbol() { return symbols_.NewSymbol(); }

 private:
  Block body_;
  Parameters parameters_;
  phi::SymbolTable symbols_;
};

}  // namespace proa::ir

#endif  // PROA_IR_CORE_PROGRAM_H_
