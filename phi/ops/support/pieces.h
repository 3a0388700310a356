// How many tensors one op, such as unbind, may cut a tensor into.

#ifndef PROA_PHI_OPS_SUPPORT_PIECES_H_
#define PROA_PHI_OPS_SUPPORT_PIECES_H_

#include <cstdint>

#include "absl/status/status.h"

namespace proa::phi {

// A recurrent layer's gradient has a piece for each step. This is four minutes of 16 kHz sound.
inline constexpr int64_t kMaxPieces = int64_t{1} << 22;

// For a shape rule to call before it makes that many.
absl::Status CheckPieceCount(int64_t count);

// A few bytes of a hostile file can ask for millions of pieces, whose types would fill the memory.
// A real file names each piece. So while this lives, the cuts into more than kMaxIntArray pieces
// that its thread infers may have, together, only as many pieces as the file has bytes.
class PieceBudget {
 public:
  explicit PieceBudget(int64_t file_bytes);
  PieceBudget(const PieceBudget&) = delete;
  PieceBudget& operator=(const PieceBudget&) = delete;
  ~PieceBudget();

 private:
  friend absl::Status CheckPieceCount(int64_t count);

  int64_t left_;
  PieceBudget* outer_;
};

}  // namespace proa::phi

#endif  // PROA_PHI_OPS_SUPPORT_PIECES_H_
