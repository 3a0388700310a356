load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//frontend/formats:__subpackages__"])

proa_cc_library(
    name = "byte_stream",
    srcs = ["byte_stream.cc"],
    hdrs = ["byte_stream.h"],
    deps = [
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "held_files",
    srcs = ["held_files.cc"],
    hdrs = ["held_files.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        ":byte_stream",
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "file_kind",
    srcs = ["file_kind.cc"],
    hdrs = ["file_kind.h"],
    deps = ["@abseil-cpp//absl/strings:strings"],
)

proa_cc_library(
    name = "wire",
    srcs = ["wire.cc"],
    hdrs = ["wire.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "write_file",
    srcs = ["write_file.cc"],
    hdrs = ["write_file.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//phi/core:status",
        "@abseil-cpp//absl/cleanup:cleanup",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:cord",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "write_file_test",
    deps = [
        ":write_file",
        "//frontend/formats:testing",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)
