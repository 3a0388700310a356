#include "proa/ir/core/program.h"

#include <algorithm>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"

namespace proa::ir {

internal::ValueState::~ValueState() {
  while (first_use != nullptr) first_use->Set({});
}

void Value::set_type(Type type) const {
  Program& program = block()->program();
  for (phi::TensorInfo& tensor : type.mutable_tensors()) {
    for (phi::Dim& dim : tensor.meta.dims) {
      // No size is negative, and rules that are given this one can then tell.
      if (dim.is_symbol() && !AtLeast(dim, 0)) dim = Max(dim, 0);
      if (dim.is_unknown()) dim = program.NewSymbol();
    }
  }
  state_->type = std::move(type);
  if (state_->operation != nullptr) state_->operation->types_are_stale_ = true;
  for (const Use* use = state_->first_use; use != nullptr; use = use->next_)
    use->user_->types_are_stale_ = true;
}

Block* Value::block() const {
  return state_->operation != nullptr ? state_->operation->block() : state_->block;
}

bool Value::has_one_use() const { return used() && state_->first_use->next_ == nullptr; }

bool Value::all_users(absl::FunctionRef<bool(const Operation*)> test) const {
  for (const Use* use = state_->first_use; use != nullptr; use = use->next_) {
    if (!test(use->user_)) return false;
  }
  return true;
}

std::vector<Use*> Value::uses() const {
  std::vector<Use*> uses;
  for (Use* use = state_->first_use; use != nullptr; use = use->next_) uses.push_back(use);
  return uses;
}

void Value::ReplaceAllUsesWith(Value other) const {
  while (other != *this && used()) state_->first_use->Set(other);
}

void Use::Set(Value value) {
  if (value_) {
    *link_ = next_;
    if (next_ != nullptr) next_->link_ = link_;
  }
  value_ = value;
  user_->types_are_stale_ = true;
  if (value_) {
    link_ = &value_.state_->first_use;
    next_ = std::exchange(*link_, this);
    if (next_ != nullptr) next_->link_ = &next_;
  }
}

Operation::Operation(phi::Op op, absl::Span<const Value> operands,
                     std::vector<std::unique_ptr<Block>> regions, std::string location)
    : op_(std::move(op)),
      location_(std::move(location)),
      operands_(operands.size()),
      regions_(std::move(regions)) {
  for (size_t i = 0; i < operands.size(); ++i) {
    operands_[i].user_ = this;
    operands_[i].Set(operands[i]);
  }
  for (const auto& region : regions_) region->parent_ = this;
}

Operation::~Operation() { Unlink(); }

std::string Operation::Describe() const {
  return location_.empty() ? std::string(name()) : absl::StrCat(name(), " (", location_, ")");
}

std::vector<Value> Operation::operands() const {
  std::vector<Value> values(operands_.size());
  std::ranges::transform(operands_, values.begin(), &Use::value);
  return values;
}

std::vector<Value> Operation::results() const {
  std::vector<Value> values(results_.size());
  for (int i = 0; i < result_count(); ++i) values[i] = result(i);
  return values;
}

bool Operation::used() const {
  return std::ranges::any_of(results_,
                             [](const auto& result) { return result->first_use != nullptr; });
}

void Operation::SetInferredTypes(std::vector<Type> types) {
  ABSL_CHECK_EQ(std::ssize(types), result_count());
  for (int i = 0; i < result_count(); ++i) result(i).set_type(std::move(types[i]));
  types_are_stale_ = false;
}

void Operation::AddResult(Type type) {
  results_.push_back(std::make_unique<internal::ValueState>(type, this, nullptr, result_count()));
  result(result_count() - 1).set_type(std::move(type));
}

void Operation::Erase() {
  ABSL_CHECK(!used()) << Describe() << " is erased while in use";
  delete this;
}

void Operation::Unlink() {
  if (block_ == nullptr) return;
  (previous_ != nullptr ? previous_->next_ : block_->first_) = next_;
  (next_ != nullptr ? next_->previous_ : block_->last_) = previous_;
}

void Operation::MoveTo(Block& block, Operation* next) {
  if (next == this) return;
  Unlink();
  block_ = &block;
  next_ = next;
  previous_ = std::exchange(next != nullptr ? next->previous_ : block.last_, this);
  (previous_ != nullptr ? previous_->next_ : block.first_) = this;
}

Block::~Block() {
  for (const Operation* operation : *this) delete operation;
}

Value Block::AddArgument(Type type) {
  arguments_.push_back(
      std::make_unique<internal::ValueState>(type, nullptr, this, argument_count()));
  const Value value(arguments_.back().get());
  value.set_type(std::move(type));
  return value;
}

void Block::Walk(absl::FunctionRef<void(Operation*)> visit) const {
  for (Operation* operation : *this) {
    for (int i = 0; i < operation->region_count(); ++i) operation->region(i).Walk(visit);
    visit(operation);
  }
}

}  // namespace proa::ir
