#include "proa/phi/runtime/binding_cache.h"

#include <utility>

namespace proa::phi {

std::shared_ptr<const Binding> BindingCache::Find(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->binding;
}

void BindingCache::Insert(std::string_view key, std::shared_ptr<const Binding> binding) {
  Entry entry{std::string(key), std::move(binding)};
  const std::scoped_lock lock(mutex_);
  ++insertions_;
  if (entry.bytes() > capacity_ || by_key_.contains(key)) return;
  bytes_ += entry.bytes();
  entries_.push_front(std::move(entry));
  by_key_.emplace(entries_.front().key, entries_.begin());
  while (bytes_ > capacity_) {
    bytes_ -= entries_.back().bytes();
    by_key_.erase(entries_.back().key);
    entries_.pop_back();
  }
}

size_t BindingCache::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

int64_t BindingCache::insertions() const {
  const std::scoped_lock lock(mutex_);
  return insertions_;
}

}  // namespace proa::phi
