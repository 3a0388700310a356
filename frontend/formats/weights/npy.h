// NumPy's .npy files.

#ifndef PROA_FRONTEND_FORMATS_WEIGHTS_NPY_H_
#define PROA_FRONTEND_FORMATS_WEIGHTS_NPY_H_

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proa/phi/core/tensor.h"

namespace proa::formats {

// Takes either byte order, and Fortran order too. As in Paddle, uint16 stands for bfloat16.
absl::StatusOr<phi::Tensor> ReadNpy(const std::filesystem::path& path);

// The same for a file's contents. Errors name no file.
absl::StatusOr<phi::Tensor> ParseNpy(std::string_view bytes);

// The file is replaced whole or not at all.
absl::Status WriteNpy(const std::filesystem::path& path, const phi::Tensor& tensor);

// A file for each tensor. None replaces an old one until all are written.
absl::Status WriteNpyFiles(absl::Span<const std::filesystem::path> paths,
                           absl::Span<const phi::Tensor> tensors);

}  // namespace proa::formats

#endif  // PROA_FRONTEND_FORMATS_WEIGHTS_NPY_H_
