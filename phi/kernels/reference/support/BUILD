load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "arithmetic",
    hdrs = ["arithmetic.h"],
    deps = ["//phi/core:dtype"],
)

proa_cc_library(
    name = "elements",
    hdrs = ["elements.h"],
    deps = [
        ":lines",
        ":store",
        ":strided_loop",
        "//phi/core:kernel",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/ops:slice_range",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

proa_cc_library(
    name = "lines",
    hdrs = ["lines.h"],
    deps = [
        "//phi/core:dim",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "map",
    hdrs = ["map.h"],
    deps = [
        ":strided_loop",
        "//phi/core:kernel",
    ],
)

proa_cc_library(
    name = "pixels",
    hdrs = ["pixels.h"],
    deps = [
        "//phi/core:kernel",
        "//phi/ops:window",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

proa_cc_library(
    name = "store",
    srcs = ["store.cc"],
    hdrs = ["store.h"],
    deps = [
        "//phi/core:scalar",
        "//phi/core:tensor",
    ],
)

proa_cc_library(
    name = "strided_loop",
    srcs = ["strided_loop.cc"],
    hdrs = ["strided_loop.h"],
    deps = [
        "//phi/core:dim",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/types:span",
    ],
)
