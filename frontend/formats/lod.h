// How a program holds the LoD of Paddle 1: the offsets at which a tensor's rows divide into
// sequences. They are an int64 vector, which is an input or output of its own. Those come after all
// of the model's, and each has its tensor's name with a suffix.

#ifndef PROA_FRONTEND_FORMATS_LOD_H_
#define PROA_FRONTEND_FORMATS_LOD_H_

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace proa::formats {

inline constexpr std::string_view kLodSuffix = "@lod";

inline std::string LodName(std::string_view tensor) {
  return std::string(tensor).append(kLodSuffix);
}

inline std::string_view OwnerOfLod(std::string_view lod) {
  return lod.substr(0, lod.size() - kLodSuffix.size());
}

// How many of a program's inputs, or of its outputs, come before the offsets.
inline size_t CountBeforeLods(const std::vector<std::string>& names) {
  const auto is_lod = [&](std::string_view name) {
    return name.ends_with(kLodSuffix) && std::ranges::count(names, OwnerOfLod(name)) > 0;
  };
  size_t count = names.size();
  while (count > 0 && is_lod(names[count - 1])) --count;
  return count;
}

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_LOD_H_
