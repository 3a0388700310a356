load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "emulation",
    testonly = True,
    srcs = [
        "arithmetic.cc",
        "decode.cc",
        "registers.cc",
        "tiles.cc",
        "trap.cc",
    ],
    hdrs = [
        "arithmetic.h",
        "decode.h",
        "registers.h",
        "tiles.h",
        "trap.h",
    ],
    deps = [
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/strings",
    ],
)

# Optimized, so that the intrinsics keep their operands in registers.
proa_cc_test(
    name = "trap_test",
    copts = ["-O1"],
    linkopts = ["-pthread"],
    deps = [":emulation"],
)
