load("//phi/ops:families.bzl", "FAMILIES")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "reference",
    srcs = ["kernels.cc"],
    deps = FAMILIES + [":declarations"],
)

proa_cc_library(
    name = "declarations",
    hdrs = ["kernels.h"],
    deps = ["//phi/core:kernel_registry"],
)

proa_cc_library(
    name = "activation",
    srcs = ["activation.cc"],
    deps = [
        ":declarations",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/ops:activation",
    ],
)

proa_cc_library(
    name = "conv",
    srcs = ["conv.cc"],
    hdrs = ["conv.h"],
    deps = [
        ":declarations",
        "//phi/core:kernel",
        "//phi/core:status",
        "//phi/ops:conv",
        "//phi/ops:window",
    ],
)

proa_cc_library(
    name = "creation",
    srcs = ["creation.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:status",
        "//phi/ops:creation",
    ],
)

proa_cc_library(
    name = "elementwise",
    srcs = ["elementwise.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:status",
        "//phi/ops:elementwise",
    ],
)

proa_cc_library(
    name = "fused",
    srcs = ["fused.cc"],
    deps = [
        ":conv",
        ":declarations",
        ":linalg",
        "//phi/core:status",
        "//phi/ops:chain",
        "//phi/ops:fused",
    ],
)

proa_cc_library(
    name = "indexing",
    srcs = ["indexing.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/ops:axes",
        "//phi/ops:indexing",
        "//phi/ops:slice_range",
    ],
)

proa_cc_library(
    name = "linalg",
    srcs = ["linalg.cc"],
    hdrs = ["linalg.h"],
    deps = [
        ":declarations",
        "//phi/ops:linalg",
        "//phi/ops:matmul_dims",
    ],
)

proa_cc_library(
    name = "manipulation",
    srcs = ["manipulation.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/ops:manipulation",
    ],
)

proa_cc_library(
    name = "norm",
    srcs = ["norm.cc"],
    deps = [
        ":declarations",
        "//phi/core:status",
        "//phi/ops:norm",
    ],
)

proa_cc_library(
    name = "recurrent",
    srcs = ["recurrent.cc"],
    deps = [
        ":declarations",
        "//phi/core:status",
        "//phi/ops:recurrent",
        "//phi/ops:rnn_spec",
    ],
)

proa_cc_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:status",
        "//phi/ops:axes",
        "//phi/ops:reduce",
    ],
)

proa_cc_library(
    name = "resample",
    srcs = ["resample.cc"],
    deps = [
        ":declarations",
        "//phi/core:status",
        "//phi/ops:resample",
        "//phi/ops:resize",
        "//phi/ops:window",
    ],
)

proa_cc_library(
    name = "strided_loop",
    srcs = ["strided_loop.cc"],
    hdrs = ["strided_loop.h"],
    visibility = ["//phi/kernels:__subpackages__"],
    deps = [
        "//phi/core:dim",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "store",
    srcs = ["store.cc"],
    hdrs = ["store.h"],
    visibility = ["//phi/kernels:__subpackages__"],
    deps = [
        "//phi/core:scalar",
        "//phi/core:tensor",
    ],
)

proa_cc_test(
    name = "activation_test",
    deps = [
        ":activation",
        ":declarations",
        "//phi/ops:activation",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "elementwise_test",
    deps = [
        ":declarations",
        ":elementwise",
        "//phi/ops:elementwise",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "creation_test",
    deps = [
        ":creation",
        ":declarations",
        "//phi/ops:creation",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "manipulation_test",
    deps = [
        ":declarations",
        ":manipulation",
        "//phi/ops:manipulation",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "indexing_test",
    deps = [
        ":declarations",
        ":indexing",
        "//phi/ops:indexing",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "reduce_test",
    deps = [
        ":declarations",
        ":reduce",
        "//phi/ops:reduce",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "conv_test",
    deps = [
        ":conv",
        ":declarations",
        "//phi/ops:conv",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "resample_test",
    deps = [
        ":declarations",
        ":resample",
        "//phi/ops:resample",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "norm_test",
    deps = [
        ":declarations",
        ":norm",
        "//phi/ops:norm",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "linalg_test",
    deps = [
        ":declarations",
        ":linalg",
        "//phi/ops:linalg",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "recurrent_test",
    deps = [
        ":declarations",
        ":recurrent",
        "//phi/ops:recurrent",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "fused_test",
    deps = [
        ":declarations",
        ":fused",
        "//phi/ops:fused",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)
