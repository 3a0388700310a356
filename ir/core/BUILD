load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "type",
    hdrs = ["type.h"],
    deps = [
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "program",
    srcs = ["program.cc"],
    hdrs = ["program.h"],
    deps = [
        ":type",
        "//phi/core:op",
        "//phi/core:tensor",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "infer",
    srcs = ["infer.cc"],
    hdrs = ["infer.h"],
    deps = [
        ":program",
        "//phi/core:op",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "builder",
    srcs = ["builder.cc"],
    hdrs = ["builder.h"],
    deps = [
        ":infer",
        ":program",
        "//phi/core:op",
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "op_view",
    hdrs = ["op_view.h"],
    deps = [
        ":builder",
        ":program",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "verifier",
    srcs = ["verifier.cc"],
    hdrs = ["verifier.h"],
    deps = [
        ":infer",
        ":program",
        "//phi/core:status",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/status:status",
    ],
)
