#include "proa/phi/ops/support/pieces.h"

#include <utility>

#include "proa/phi/core/status.h"
#include "proa/phi/core/tensor_meta.h"

namespace proa::phi {
namespace {

thread_local PieceBudget* current = nullptr;

}  // namespace

absl::Status CheckPieceCount(int64_t count) {
  if (count > kMaxPieces)
    return Invalid("would give ", count, " tensors, past the limit of ", kMaxPieces);
  if (current == nullptr || count <= kMaxIntArray) return absl::OkStatus();
  current->left_ -= count;
  if (current->left_ >= 0) return absl::OkStatus();
  return Invalid("would give ", count, " tensors, past the limit for a file of this size");
}

PieceBudget::PieceBudget(int64_t file_bytes)
    : left_(file_bytes), outer_(std::exchange(current, this)) {}

PieceBudget::~PieceBudget() { current = outer_; }

}  // namespace proa::phi
