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
    deps = [":declarations"],
)

proa_cc_library(
    name = "conv",
    srcs = ["conv.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "creation",
    srcs = ["creation.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "elementwise",
    srcs = ["elementwise.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "fused",
    srcs = ["fused.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "indexing",
    srcs = ["indexing.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "linalg",
    srcs = ["linalg.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "manipulation",
    srcs = ["manipulation.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "norm",
    srcs = ["norm.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "recurrent",
    srcs = ["recurrent.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    deps = [":declarations"],
)

proa_cc_library(
    name = "resample",
    srcs = ["resample.cc"],
    deps = [":declarations"],
)
