load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//frontend/formats:__subpackages__"])

proa_cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//frontend/formats/io:byte_stream",
        "//frontend/formats/io:file_kind",
        "//frontend/formats/io:write_file",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
        "@re2",
    ],
)

proa_cc_library(
    name = "pdiparams",
    srcs = ["pdiparams.cc"],
    hdrs = ["pdiparams.h"],
    deps = [
        ":tensor_desc",
        "//frontend/formats/io:byte_stream",
        "//frontend/formats/io:file_kind",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//phi/core:status",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "tensor_desc",
    srcs = ["tensor_desc.cc"],
    hdrs = ["tensor_desc.h"],
    deps = [
        "//frontend/formats/io:wire",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_test(
    name = "npy_test",
    linkopts = ["-pthread"],
    deps = [
        ":npy",
        "//frontend/formats:testing",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)
