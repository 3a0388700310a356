load("//tools/build:cc.bzl", "proa_cc_library")
load(":nvcc.bzl", "nvcc_object")

package(default_visibility = ["//visibility:private"])

# All are manual, so that //... needs no toolkit. --config=cuda reaches them through //phi/kernels/cuda:open.

proa_cc_library(
    name = "nvidia",
    srcs = [
        "blas.cc",
        "dnn.cc",
        "library.cc",
        "open.cc",
        "stream.cc",
        ":launch_object",
    ],
    hdrs = [
        "blas.h",
        "dnn.h",
        "library.h",
        "stream.h",
    ],
    tags = ["manual"],
    visibility = ["//phi/kernels/cuda:__pkg__"],
    deps = [
        ":launch",
        "//phi/core:accelerator",
        "//phi/core:allocator",
        "//phi/core:status",
        "//phi/kernels/cuda:gpu_stream",
        "//phi/kernels/cuda:open_header",
        "//phi/kernels/cuda:pool",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
        "@cuda//:runtime",
    ],
)

proa_cc_library(
    name = "launch",
    hdrs = ["launch.h"],
    tags = ["manual"],
    deps = [
        "//phi/kernels/cuda:jobs",
        "@cuda//:runtime",
    ],
)

nvcc_object(
    name = "launch_object",
    src = "launch.cu",
    tags = ["manual"],
    deps = [":launch"],
)
