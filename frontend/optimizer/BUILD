load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "optimizer",
    srcs = ["optimizer.cc"],
    hdrs = ["optimizer.h"],
    implementation_deps = ["//phi/ops:widening"],
    deps = [
        "//frontend/api",
        "//frontend/eager",
        "//frontend/eager:gpu",
        "//phi/core:status",
        "//phi/ops:math",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_test(
    name = "optimizer_test",
    deps = [
        ":optimizer",
        "//frontend/nn",
        "//phi/core:generator",
        "//phi/ops:math",
    ],
)
