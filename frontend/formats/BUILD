load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//visibility:private"])

proa_cc_library(
    name = "model",
    hdrs = ["model.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir/core:program",
        "//phi/core:op_registry",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "npy",
    hdrs = ["npy.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
    ],
)
