load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_testonly = True)

proa_cc_library(
    name = "dice",
    hdrs = ["dice.h"],
)

proa_cc_library(
    name = "mutate",
    srcs = ["mutate.cc"],
    hdrs = ["mutate.h"],
    deps = [
        ":dice",
        "//frontend/formats:testing",
        "//frontend/formats/io:wire",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "random_op",
    srcs = ["random_op.cc"],
    hdrs = ["random_op.h"],
    deps = [
        ":dice",
        "//ir/core:builder",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//phi/core:op",
        "//phi/core:shape_rule",
        "//phi/core:tensor",
        "//phi/kernels/reference/support:store",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "samples",
    srcs = ["samples.cc"],
    hdrs = ["samples.h"],
    deps = [
        ":dice",
        ":random_op",
        "//frontend/formats:export",
        "//frontend/formats:model",
        "//frontend/formats:testing",
        "//ir/core:program",
        "//ir/ops:register",
        "//ir/text:parser",
        "//ir/text:printer",
        "//phi/ops:gradients",
        "//phi/ops:register",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_test(
    name = "fuzz_test",
    size = "medium",
    deps = [
        ":dice",
        ":mutate",
        ":random_op",
        ":samples",
        "//frontend/formats:model",
        "//frontend/formats:testing",
        "//frontend/formats/weights:npy",
        "//frontend/inference:loader",
        "//ir/core:infer",
        "//ir/ops:builtin",
        "//ir/ops:register",
        "//ir/text:printer",
        "//passes:pipeline",
        "//phi/core:limits",
        "//phi/core:status",
        "//phi/kernels/reference/support:store",
        "//phi/runtime:executor",
        "//phi/testing:taped_emitter",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings",
    ],
)
