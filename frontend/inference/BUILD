load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = [
    "//frontend:__subpackages__",
    "//tools/fuzz:__pkg__",
    "//tools/proa:__pkg__",
])

proa_cc_library(
    name = "inference",
    srcs = ["predictor.cc"],
    hdrs = ["predictor.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":compiled_model",
        ":config",
        ":handle",
        ":hooks",
        ":loader",
        ":op_profile",
        ":version",
        "//frontend/formats:lod",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/runtime:executor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "compiled_model",
    srcs = ["compiled_model.cc"],
    hdrs = ["compiled_model.h"],
    deps = [
        "//phi/core:limits",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/runtime:executor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "config",
    srcs = ["config.cc"],
    hdrs = ["config.h"],
    deps = [
        ":pass_builder",
        "//passes:pipeline",
        "//passes/manager:pass",
        "//phi/core:device",
        "//phi/core:kernel_registry",
        "//phi/core:op_registry",
        "//phi/core:thread_pool",
        "//phi/runtime:executor",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "handle",
    srcs = ["handle.cc"],
    hdrs = ["handle.h"],
    deps = [
        "//phi/core:allocator",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "hooks",
    srcs = ["hooks.cc"],
    hdrs = ["hooks.h"],
    deps = [
        "//phi/core:tensor",
        "//phi/runtime:observer",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "ir_files",
    srcs = ["ir_files.cc"],
    hdrs = ["ir_files.h"],
    deps = [
        ":config",
        "//frontend/formats/io:write_file",
        "//ir/text:printer",
        "//passes/manager:pass",
        "//passes/simplify:parameters",
        "//phi/core:status",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "loader",
    srcs = ["loader.cc"],
    hdrs = ["loader.h"],
    deps = [
        ":compiled_model",
        ":config",
        ":ir_files",
        "//frontend/formats:model",
        "//frontend/formats/io:held_files",
        "//ir/core:builder",
        "//ir/ops:builtin",
        "//ir/ops:register",
        "//passes:pipeline",
        "//phi/core:kernel_registry",
        "//phi/core:limits",
        "//phi/core:status",
        "//phi/kernels/cpu",
        "//phi/kernels/cuda",
        "//phi/kernels/cuda:open",
        "//phi/kernels/reference",
        "//phi/ops:register",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "op_profile",
    srcs = ["op_profile.cc"],
    hdrs = ["op_profile.h"],
    deps = [
        "//phi/runtime:kernel_call",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "pass_builder",
    srcs = ["pass_builder.cc"],
    hdrs = ["pass_builder.h"],
    deps = [
        "//passes:pipeline",
        "//passes/manager:pass",
        "//passes/simplify:permutation",
        "//phi/core:kernel_registry",
    ],
)

proa_cc_library(
    name = "version",
    hdrs = ["version.h"],
)

proa_cc_test(
    name = "predictor_test",
    copts = ["-fno-exceptions"],
    deps = [
        ":inference",
        "//phi/ops:activation",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "limits_test",
    size = "medium",
    deps = [
        ":inference",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)
