// Applies a TileEpilogue to vectors in registers. Include it after hwy/foreach_target.h.

#if defined(PROA_PHI_KERNELS_CPU_GEMM_TILE_EPILOGUE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PROA_PHI_KERNELS_CPU_GEMM_TILE_EPILOGUE_INL_H_
#undef PROA_PHI_KERNELS_CPU_GEMM_TILE_EPILOGUE_INL_H_
#else
#define PROA_PHI_KERNELS_CPU_GEMM_TILE_EPILOGUE_INL_H_
#endif

#include "hwy/highway.h"
#include "proa/phi/kernels/cpu/gemm/tile_epilogue.h"
#include "proa/phi/kernels/cpu/simd/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace proa::phi::cpu::HWY_NAMESPACE {

// A tile stays in registers only if every loop over it is unrolled.
template <int kCount>
HWY_INLINE void ApplyToTile(const TileEpilogue& epilogue, Floats* tile) {
  if (epilogue.clip) {
    const Floats low = Splat(epilogue.low);
    const Floats high = Splat(epilogue.high);
    HWY_UNROLL(32)
    for (int i = 0; i < kCount; ++i) tile[i] = Clip(tile[i], low, high);
  }
  if (epilogue.hardswish) {
    HWY_UNROLL(32)
    for (int i = 0; i < kCount; ++i) tile[i] = Hardswish(tile[i]);
  }
  if (epilogue.affine) {
    const Floats scale = Splat(epilogue.scale);
    const Floats shift = Splat(epilogue.shift);
    HWY_UNROLL(32)
    for (int i = 0; i < kCount; ++i) tile[i] = hn::MulAdd(tile[i], scale, shift);
  }
}

}  // namespace proa::phi::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // PROA_PHI_KERNELS_CPU_GEMM_TILE_EPILOGUE_INL_H_
