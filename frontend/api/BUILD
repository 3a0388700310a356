load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "api",
    srcs = ["tensor.cc"],
    hdrs = ["tensor.h"],
    deps = [
        ":indexing",
        ":operators",
        "//frontend/eager",
        "//frontend/eager:gpu",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/ops:math",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "promotion",
    srcs = ["promotion.cc"],
    hdrs = ["promotion.h"],
    deps = [
        "//phi/core:dtype",
        "//phi/core:status",
        "//phi/ops:emitter",
        "//phi/ops:math",
        "//phi/ops:math_arguments",
    ],
)

proa_cc_library(
    name = "operators",
    srcs = ["operators.cc"],
    hdrs = ["operators.h"],
    deps = [
        ":promotion",
        "//frontend/eager",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
        "//phi/ops:emitter",
        "//phi/ops:linalg",
        "//phi/ops:math",
        "//phi/ops:math_arguments",
        "//phi/ops:reciprocal",
        "@abseil-cpp//absl/base:no_destructor",
    ],
)

proa_cc_library(
    name = "indexing",
    srcs = ["indexing.cc"],
    hdrs = ["indexing.h"],
    deps = [
        ":promotion",
        "//frontend/eager",
        "//phi/core:status",
        "//phi/ops:emitter",
        "//phi/ops:math",
        "//phi/ops:math_arguments",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    visibility = ["//frontend:__subpackages__"],
    deps = [":api"],
)

proa_cc_test(
    name = "indexing_test",
    deps = [
        ":indexing",
        ":testing",
    ],
)

proa_cc_test(
    name = "promotion_test",
    deps = [
        ":promotion",
        ":testing",
    ],
)
