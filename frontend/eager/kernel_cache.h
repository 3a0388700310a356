// Keeps the BoundOp of each kind of call for the next call of that kind.

#ifndef PROA_FRONTEND_EAGER_KERNEL_CACHE_H_
#define PROA_FRONTEND_EAGER_KERNEL_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proa/frontend/eager/bound_op.h"

namespace proa::eager {

// One thread's, which drops the entries that were used least recently.
class KernelCache {
 public:
  explicit KernelCache(size_t max_entries = 2048, size_t max_bytes = size_t{64} << 20)
      : max_entries_(max_entries), max_bytes_(max_bytes) {}

  static KernelCache& OfThisThread();

  // Throws if the shape rule refuses the call, or nothing can run it.
  std::shared_ptr<const BoundOp> Get(const Call& call);

  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    size_t hash;
    std::vector<int64_t> key;
    std::shared_ptr<const BoundOp> bound;
    size_t bytes;
  };

  void Erase(std::list<Entry>::iterator entry);

  size_t max_entries_;
  size_t max_bytes_;
  size_t bytes_ = 0;
  std::list<Entry> entries_;  // The latest first.
  // Two calls with one hash displace each other.
  absl::flat_hash_map<size_t, std::list<Entry>::iterator> by_hash_;
};

}  // namespace proa::eager

#endif  // PROA_FRONTEND_EAGER_KERNEL_CACHE_H_
