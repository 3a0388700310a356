load("@proa//tools/opgen:ops.bzl", "proa_op_library")

# Generates signal_ops.h: DifferenceAttrs, RegisterSignalOps, and the declaration of the shape rule.
proa_op_library(
    name = "signal",
    srcs = ["signal.cc"],
    namespace = "host",
    yaml = "signal.yaml",
)

cc_library(
    name = "fuse_rises",
    srcs = ["fuse_rises.cc"],
    hdrs = ["fuse_rises.h"],
    deps = [
        ":signal",
        "@proa//ir",
        "@proa//passes",
    ],
)

cc_binary(
    name = "host",
    srcs = ["main.cc"],
    copts = ["-fno-exceptions"],
    deps = [
        ":fuse_rises",
        ":signal",
        "@proa//ir",
        "@proa//passes",
        "@proa//phi/core:status",
        "@proa//phi/kernels/reference:activation",
        "@proa//phi/runtime:executor",
    ],
)
