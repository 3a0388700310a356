load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels:__subpackages__"])

# The detection algorithms that the reference and the tuned kernels share.
proa_cc_library(
    name = "boxes",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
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

proa_cc_test(
    name = "polygon_test",
    deps = [":boxes"],
)
