load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "open",
    srcs = ["open.cc"],
    deps = [
        ":emulator",
        "//phi/kernels/cuda:open_header",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "emulator",
    srcs = ["emulator.cc"],
    hdrs = ["emulator.h"],
    deps = [
        ":products",
        "//phi/core:accelerator",
        "//phi/core:status",
        "//phi/kernels/cuda:gpu_stream",
        "//phi/kernels/cuda:pool",
    ],
)

proa_cc_library(
    name = "products",
    srcs = ["products.cc"],
    hdrs = ["products.h"],
    deps = ["//phi/kernels/cuda:gpu_stream"],
)
