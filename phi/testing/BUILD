load("//tools/build:cc.bzl", "proa_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
)

proa_cc_library(
    name = "tensors",
    srcs = ["tensors.cc"],
    hdrs = ["tensors.h"],
    deps = [
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@googletest//:gtest",
    ],
)

proa_cc_library(
    name = "run_op",
    srcs = ["run_op.cc"],
    hdrs = ["run_op.h"],
    deps = [
        ":substitute",
        ":tensors",
        "//phi/core:evaluate",
        "//phi/core:kernel_registry",
        "//phi/core:op",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/kernels/reference",
        "//phi/ops:evaluator",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@googletest//:gtest",
    ],
)

proa_cc_library(
    name = "taped_emitter",
    srcs = ["taped_emitter.cc"],
    hdrs = ["taped_emitter.h"],
    deps = [
        "//phi/core:kernel_registry",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/kernels/reference",
        "//phi/ops:emitter",
        "//phi/ops:evaluator",
        "//phi/ops:gradients",
        "//phi/ops:math",
        "//phi/ops:register",
        "//phi/ops:rules",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "gradient_check",
    srcs = ["gradient_check.cc"],
    hdrs = ["gradient_check.h"],
    deps = [
        ":run_op",
        ":taped_emitter",
        ":tensors",
        "//phi/core:evaluate",
        "//phi/core:op",
        "//phi/ops:emitter",
        "//phi/ops:evaluator",
        "//phi/ops:math",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings",
        "@googletest//:gtest",
    ],
)

proa_cc_library(
    name = "substitute",
    srcs = ["substitute.cc"],
    hdrs = ["substitute.h"],
    deps = [
        "//phi/core:dim",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "chains",
    hdrs = ["chains.h"],
    deps = [
        ":tensors",
        "//phi/ops:fused",
    ],
)
