#include "proa/phi/core/generator.h"

#include <random>
#include <utility>

namespace proa::phi {
namespace {

thread_local DrawScope* current_scope = nullptr;

}  // namespace

Generator& Generator::Global() {
  static Generator generator([] {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }());
  return generator;
}

RandomStream Generator::Draw() {
  DrawScope* scope = current_scope;
  if (scope != nullptr && scope->repeated_ != nullptr && scope->next_ < scope->repeated_->size())
    return (*scope->repeated_)[scope->next_++];
  const RandomStream stream = RandomStream(seed_).Branch(offset_++);
  if (scope != nullptr && scope->logged_ != nullptr) scope->logged_->push_back(stream);
  return stream;
}

DrawScope::DrawScope(std::vector<RandomStream>* logged, const std::vector<RandomStream>* repeated)
    : logged_(logged), repeated_(repeated), outer_(std::exchange(current_scope, this)) {}

DrawScope::~DrawScope() { current_scope = outer_; }

}  // namespace proa::phi
