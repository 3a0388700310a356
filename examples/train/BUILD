load("//tools/build:cc.bzl", "proa_cc_binary")

proa_cc_binary(
    name = "spirals",
    srcs = ["spirals.cc"],
    deps = [
        "//frontend/nn",
        "//frontend/optimizer",
        "//phi/core:generator",
        "//phi/ops:math",
    ],
)

# It fails unless the network has learned.
sh_test(
    name = "spirals_test",
    size = "small",
    srcs = [":spirals"],
)
