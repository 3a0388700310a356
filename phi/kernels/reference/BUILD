load("//phi/ops:families.bzl", "FAMILIES", "YAMLS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")
load("//tools/opgen:ops.bzl", "proa_generated_file")

package(default_visibility = ["//visibility:public"])

proa_generated_file(
    name = "families.h",
    kind = "kernels_header",
    yamls = YAMLS,
)

proa_generated_file(
    name = "families.cc",
    kind = "kernels_source",
    yamls = YAMLS,
)

proa_cc_library(
    name = "reference",
    srcs = ["families.cc"],
    deps = FAMILIES + [
        ":declarations",
    ],
)

proa_cc_library(
    name = "declarations",
    hdrs = [
        "families.h",
        "kernels.h",
    ],
    deps = ["//phi/core:kernel_registry"],
)

# What any family's kernels may use.
cc_library(
    name = "kernel_support",
    visibility = ["//visibility:private"],
    deps = [
        ":declarations",
        "//phi/core:generator",
        "//phi/core:limits",
        "//phi/kernels/reference/support:arithmetic",
        "//phi/kernels/reference/support:elements",
        "//phi/kernels/reference/support:lines",
        "//phi/kernels/reference/support:map",
        "//phi/kernels/reference/support:pixels",
        "//phi/kernels/reference/support:store",
        "//phi/kernels/reference/support:strided_loop",
        "//phi/ops:axes",
    ],
)

# What a family's kernels need besides, and besides its own ops.
MORE_DEPS = {
    "complex": [
        "//phi/ops:activation",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
        "//phi/ops:reduce",
    ],
    "detection": ["//phi/kernels/boxes"],
    "factorization": [
        "//phi/ops:matmul_dims",
        "@eigen",
    ],
    "fused": [
        ":conv",
        ":linalg",
    ],
    "indexing": [
        "//phi/kernels/op_views:slice_window",
        "//phi/ops:slice_range",
    ],
    "linalg": ["//phi/ops:matmul_dims"],
    "manipulation": ["//phi/ops:slice_range"],
    "optimizer": ["//phi/kernels/op_views:update_op"],
    "resize": ["//phi/ops:resize_geometry"],
    "special": [":elementwise"],
    "spectral": ["@eigen"],
}

[
    proa_cc_library(
        name = family,
        srcs = glob(
            [family + "/*.cc"],
            exclude = ["*/*_test.cc"],
        ),
        hdrs = glob(
            [family + "/*.h"],
            allow_empty = True,
        ),
        deps = [
            ":kernel_support",
            "//phi/ops:" + family,
        ] + MORE_DEPS.get(family, []),
    )
    for family in FAMILIES
]

[
    proa_cc_test(
        name = family + "_test",
        srcs = glob([family + "/*_test.cc"]),
        deps = [
            ":reference",
            "//phi/ops:math",
            "//phi/testing:chains",
            "//phi/testing:gradient_check",
            "//phi/testing:run_op",
            "//phi/testing:taped_emitter",
            "//phi/testing:tensors",
        ],
    )
    for family in FAMILIES
    if glob(
        [family + "/*_test.cc"],
        allow_empty = True,
    )
]
