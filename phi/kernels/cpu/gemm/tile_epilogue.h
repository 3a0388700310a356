#ifndef PROA_PHI_KERNELS_CPU_GEMM_TILE_EPILOGUE_H_
#define PROA_PHI_KERNELS_CPU_GEMM_TILE_EPILOGUE_H_

namespace proa::phi::cpu {

// The usual steps after a convolution or a matmul, which cost little while the sums are still in
// registers. They run in this order, after the bias and a residual have been added.
struct TileEpilogue {
  bool clip = false;
  bool hardswish = false;
  bool affine = false;
  float low = 0;
  float high = 0;
  float scale = 1;
  float shift = 0;
};

}  // namespace proa::phi::cpu

#endif  // PROA_PHI_KERNELS_CPU_GEMM_TILE_EPILOGUE_H_
