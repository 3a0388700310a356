#include "proa/frontend/eager/kernel_cache.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

#include "absl/hash/hash.h"
#include "proa/frontend/eager/context.h"

namespace proa::eager {
namespace {

using Key = absl::InlinedVector<int64_t, 64>;

// All that decides a BoundOp, but for the op's attributes.
void AppendKey(const Call& call, int threads, Key& key) {
  key.push_back(reinterpret_cast<intptr_t>(&call.op.def()));
  key.push_back(int64_t{call.wanted} << 16 | threads << 2 |
                static_cast<int>(call.device.is_gpu()) << 1 | static_cast<int>(call.needs_kernel));
  for (int i = 0; i < call.arity.size(); ++i) key.push_back(call.arity.count(i));
  for (const auto& [array, by_value] : call.inputs) {
    key.push_back(std::ssize(array->shape) << 24 | static_cast<int>(array->dtype) << 16 |
                  static_cast<int>(array->layout) << 8 | static_cast<int>(by_value));
    for (const int64_t dim : array->shape) key.push_back(dim);
    if (!by_value) continue;
    const size_t start = key.size();
    const size_t bytes = array->bytes();
    key.resize(start + ((bytes + sizeof(int64_t) - 1) / sizeof(int64_t)));
    if (bytes > 0) std::memcpy(key.data() + start, array->data(), bytes);
  }
}

size_t RetainedBytes(const BoundOp& bound) {
  size_t bytes = bound.bound_kernel == nullptr ? 0 : bound.bound_kernel->retained_bytes();
  // An op such as assign_value carries a whole tensor in its attributes.
  for (const phi::AttributeDef& attribute : bound.op.def().attributes) {
    const phi::Attribute value = bound.op.Get(attribute);
    if (const auto* list = std::get_if<std::vector<phi::Scalar>>(&value)) {
      bytes += list->size() * sizeof(phi::Scalar);
    }
  }
  return bytes;
}

}  // namespace

KernelCache& KernelCache::OfThisThread() {
  thread_local KernelCache cache;
  return cache;
}

std::shared_ptr<const BoundOp> KernelCache::Get(const Call& call) {
  const int threads = ThreadCount();
  Key key;
  AppendKey(call, threads, key);
  const bool has_attributes = !call.op.def().attributes.empty();
  const size_t hash = absl::HashOf(absl::MakeConstSpan(key), has_attributes ? call.op.Hash() : 0);
  if (const auto found = by_hash_.find(hash); found != by_hash_.end()) {
    const auto entry = found->second;
    if (std::ranges::equal(entry->key, key) && (!has_attributes || entry->bound->op == call.op)) {
      entries_.splice(entries_.begin(), entries_, entry);
      return entry->bound;
    }
    Erase(entry);
  }

  absl::StatusOr<BoundOp> built = Bind(call, threads);
  if (!built.ok()) throw Error(Explain(built.status(), call));
  auto bound = std::make_shared<const BoundOp>(*std::move(built));
  const size_t bytes = (2 * key.size() * sizeof(int64_t)) + RetainedBytes(*bound);
  entries_.push_front({hash, {key.begin(), key.end()}, bound, bytes});
  by_hash_[hash] = entries_.begin();
  bytes_ += bytes;
  while (entries_.size() > 1 && (entries_.size() > max_entries_ || bytes_ > max_bytes_)) {
    Erase(std::prev(entries_.end()));
  }
  return bound;
}

void KernelCache::Erase(std::list<Entry>::iterator entry) {
  bytes_ -= entry->bytes;
  by_hash_.erase(entry->hash);
  entries_.erase(entry);
}

}  // namespace proa::eager
