load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//phi/kernels:__subpackages__"])

# The detection algorithms that the reference and the tuned kernels share.
proa_cc_library(
    name = "boxes",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//phi/core:kernel",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/ops:detection",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)
