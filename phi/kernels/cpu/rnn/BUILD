load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "rnn",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/cpu/gemm",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/ops:recurrent",
        "//phi/ops:sequence",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "rnn_test",
    deps = [
        ":rnn",
        "//phi/kernels/cpu:random_fixture",
        "//phi/kernels/cpu:testing",
        "//phi/ops:recurrent",
        "//phi/ops:sequence",
    ],
)
