load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "nn",
    srcs = ["layers.cc"],
    hdrs = ["layers.h"],
    deps = [
        "//frontend/api",
        "//frontend/eager",
        "//phi/ops:conv",
        "//phi/ops:math",
    ],
)
