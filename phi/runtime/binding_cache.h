#ifndef PROA_PHI_RUNTIME_BINDING_CACHE_H_
#define PROA_PHI_RUNTIME_BINDING_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "proa/phi/runtime/binding.h"

namespace proa::phi {

// The most recently used bindings, within a bound in bytes. Thread-safe.
class BindingCache {
 public:
  explicit BindingCache(size_t capacity) : capacity_(capacity) {}

  // Null if there is none.
  std::shared_ptr<const Binding> Find(std::string_view key);
  void Insert(std::string_view key, std::shared_ptr<const Binding> binding);

  size_t bytes() const;
  int64_t insertions() const;

 private:
  struct Entry {
    size_t bytes() const { return sizeof(Entry) + key.size() + binding->retained_bytes; }

    std::string key;
    std::shared_ptr<const Binding> binding;
  };

  const size_t capacity_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // The most recent first.
  absl::flat_hash_map<std::string_view, std::list<Entry>::iterator> by_key_;
  size_t bytes_ = 0;
  int64_t insertions_ = 0;
};

}  // namespace proa::phi

#endif  // PROA_PHI_RUNTIME_BINDING_CACHE_H_
