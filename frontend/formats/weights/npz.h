// NumPy's .npz archives.

#ifndef PROA_FRONTEND_FORMATS_WEIGHTS_NPZ_H_
#define PROA_FRONTEND_FORMATS_WEIGHTS_NPZ_H_

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "proa/phi/core/tensor.h"

namespace proa::formats {

// What numpy.savez or numpy.savez_compressed wrote, in the archive's order. The names are distinct,
// and lack their ".npy". The file must be a regular one, since a zip's index is at its end.
absl::StatusOr<std::vector<std::pair<std::string, phi::Tensor>>> ReadNpz(
    const std::filesystem::path& path);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_WEIGHTS_NPZ_H_
