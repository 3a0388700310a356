load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "parallel",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:thread_pool",
        "//phi/ops:interval",
    ],
)

proa_cc_test(
    name = "work_stealing_test",
    deps = [":parallel"],
)
