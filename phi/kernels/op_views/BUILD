load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//phi/kernels:__subpackages__"])

proa_cc_library(
    name = "fusion",
    srcs = ["fusion.cc"],
    hdrs = ["fusion.h"],
    deps = [
        "//phi/core:kernel",
        "//phi/ops:fused",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "slice_window",
    srcs = ["slice_window.cc"],
    hdrs = ["slice_window.h"],
    deps = [
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/kernels/reference/support:strided_loop",
        "//phi/ops:axes",
        "//phi/ops:slice_range",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "conv_op",
    srcs = ["conv_op.cc"],
    hdrs = ["conv_op.h"],
    deps = [
        ":fusion",
        "//phi/core:kernel",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:window",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "matmul_op",
    srcs = ["matmul_op.cc"],
    hdrs = ["matmul_op.h"],
    deps = [
        ":fusion",
        "//phi/core:kernel",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:fused",
        "//phi/ops:linalg",
        "//phi/ops:matmul_dims",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "update_op",
    srcs = ["update_op.cc"],
    hdrs = ["update_op.h"],
    deps = [
        "//phi/core:kernel",
        "//phi/core:status",
        "//phi/ops:optimizer",
        "@abseil-cpp//absl/status:statusor",
    ],
)
