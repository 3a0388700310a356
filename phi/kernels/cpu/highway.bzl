"""The instruction sets that Highway kernels are compiled for."""

# Leaves AVX-512, AVX2 and SSE2: each further target would add a third to the compile time, and
# these kernels use nothing that the others bring.
HIGHWAY_COPTS = [
    "-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)",
]
