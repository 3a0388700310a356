load("//tools/build:cc.bzl", "proa_cc_binary")

exports_files(
    ["main.cc"],
    visibility = ["//tools/package:__pkg__"],
)

proa_cc_binary(
    name = "embed",
    srcs = ["main.cc"],
    deps = [
        "//frontend/inference",
        "//phi/core:status",
    ],
)
