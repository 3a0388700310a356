load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cuda:__subpackages__"])

proa_cc_library(
    name = "cuda",
    srcs = ["kernels.cc"],
    hdrs = ["kernels.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":families",
        "//phi/core:kernel_registry",
    ],
)

[
    config_setting(
        name = "on_" + gpu,
        define_values = {"proa_gpu": gpu},
    )
    for gpu in [
        "cuda",
        "emulator",
    ]
]

proa_cc_library(
    name = "open",
    visibility = ["//visibility:public"],
    deps = [":open_header"] + select({
        ":on_cuda": ["//phi/kernels/cuda/nvidia"],
        ":on_emulator": ["//phi/kernels/cuda/emulator:open"],
        "//conditions:default": [":open_none"],
    }),
)

proa_cc_library(
    name = "open_header",
    hdrs = ["open.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//phi/core:accelerator",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "open_none",
    srcs = ["open_none.cc"],
    deps = [":open_header"],
)

proa_cc_library(
    name = "families",
    srcs = [
        "conv.cc",
        "elementwise.cc",
        "image.cc",
        "matmul.cc",
        "movement.cc",
        "norm.cc",
        "optimizer.cc",
        "recurrent.cc",
        "reduction.cc",
    ],
    hdrs = [
        "families.h",
        "matmul.h",
    ],
    deps = [
        ":convolver",
        ":epilogue",
        ":launch",
        "//phi/core:kernel_registry",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/kernels/op_views:conv_op",
        "//phi/kernels/op_views:matmul_op",
        "//phi/kernels/op_views:slice_window",
        "//phi/kernels/op_views:update_op",
        "//phi/ops:activation",
        "//phi/ops:axes",
        "//phi/ops:compare",
        "//phi/ops:conv",
        "//phi/ops:creation",
        "//phi/ops:elementwise",
        "//phi/ops:fused",
        "//phi/ops:indexing",
        "//phi/ops:loss",
        "//phi/ops:manipulation",
        "//phi/ops:norm",
        "//phi/ops:optimizer",
        "//phi/ops:pool",
        "//phi/ops:random",
        "//phi/ops:recurrent",
        "//phi/ops:reduce",
        "//phi/ops:resize",
        "//phi/ops:resize_geometry",
        "//phi/ops:transfer",
        "//phi/ops:window",
    ],
)

proa_cc_library(
    name = "jobs",
    hdrs = [
        "jobs/all.h",
        "jobs/elementwise.h",
        "jobs/image.h",
        "jobs/job.h",
        "jobs/movement.h",
        "jobs/norm.h",
        "jobs/optimizer.h",
        "jobs/recurrent.h",
        "jobs/reduction.h",
    ],
    deps = [
        "//phi/core:generator",
        "//phi/ops:fused",
        "//phi/ops:recurrent",
    ],
)

proa_cc_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        ":cuda",
        ":launch",
        ":open",
        ":open_header",
        "//phi/core:accelerator",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/cuda/emulator",
        "//phi/kernels/reference",
        "//phi/ops:evaluator",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
        "@googletest//:gtest",
    ],
)

proa_cc_library(
    name = "convolver",
    srcs = ["convolver.cc"],
    hdrs = ["convolver.h"],
    deps = [
        ":launch",
        "//phi/core:status",
        "//phi/ops:window",
    ],
)

proa_cc_library(
    name = "epilogue",
    srcs = ["epilogue.cc"],
    hdrs = ["epilogue.h"],
    deps = [
        ":launch",
        "//phi/kernels/op_views:fusion",
    ],
)

proa_cc_library(
    name = "gpu_stream",
    srcs = ["gpu_stream.cc"],
    hdrs = [
        "gpu_stream.h",
        "walk.h",
    ],
    deps = [
        ":jobs",
        "//phi/core:accelerator",
        "//phi/core:dim",
        "//phi/core:status",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "kernels_test",
    deps = [
        ":testing",
        "//phi/ops:activation",
        "//phi/ops:compare",
        "//phi/ops:conv",
        "//phi/ops:creation",
        "//phi/ops:elementwise",
        "//phi/ops:fused",
        "//phi/ops:indexing",
        "//phi/ops:loss",
        "//phi/ops:manipulation",
        "//phi/ops:norm",
        "//phi/ops:optimizer",
        "//phi/ops:pool",
        "//phi/ops:random",
        "//phi/ops:recurrent",
        "//phi/ops:reduce",
        "//phi/ops:resize",
        "//phi/testing:chains",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "launch",
    srcs = ["launch.cc"],
    hdrs = ["launch.h"],
    visibility = ["//frontend/eager:__pkg__"],
    deps = [
        ":gpu_stream",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/reference/support:lines",
        "//phi/kernels/reference/support:store",
        "//phi/kernels/reference/support:strided_loop",
    ],
)

proa_cc_library(
    name = "pool",
    srcs = ["pool.cc"],
    hdrs = ["pool.h"],
    deps = [
        ":usage",
        "//phi/core:allocator",
    ],
)

proa_cc_library(
    name = "usage",
    hdrs = ["usage.h"],
    visibility = ["//visibility:public"],
)
