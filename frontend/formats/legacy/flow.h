// Which variables the blocks of a legacy program read and write. That decides what a branch must
// yield and a loop must carry. An op's own lists of them are incomplete, and are not used.

#ifndef PROA_FRONTEND_FORMATS_LEGACY_FLOW_H_
#define PROA_FRONTEND_FORMATS_LEGACY_FLOW_H_

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "proa/frontend/formats/legacy/file.h"

namespace proa::formats {

// Of one block and those under it, leaving out the variables that it declares for itself.
struct BlockFlow {
  std::set<std::string_view> written;
  absl::flat_hash_set<std::string_view> always_written;
  // Read where the value may still be the one from before the block,
  absl::flat_hash_set<std::string_view> exposed;
  // and where it surely is.
  absl::flat_hash_set<std::string_view> read_first;
};

// Points into the file's bytes.
class LegacyFlow {
 public:
  explicit LegacyFlow(const LegacyFile& file);

  const BlockFlow& block(int64_t index) const { return blocks_[index]; }
  // Whether an op past that position reads it. A loop's next round does not count.
  bool ReadAfter(std::string_view variable, int64_t position) const;

 private:
  void Trace(const LegacyFile& file, int64_t index);

  std::vector<BlockFlow> blocks_;
  absl::flat_hash_map<std::string_view, int64_t> last_read_;
};

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LEGACY_FLOW_H_
