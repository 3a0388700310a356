load("//phi/ops:families.bzl", "FAMILIES")
load("//tools/build:cc.bzl", "proa_cc_binary")
load("//tools/build:pytest.bzl", "proa_py_test")
load(":python_package.bzl", "python_package")
load(":shared_library.bzl", "shared_library")

package(default_visibility = ["//visibility:private"])

exports_files(
    [
        "elf.py",
        "python_package.py",
    ],
    visibility = ["//frontend/python:__pkg__"],
)

# What backend.py zips: the Python package, with the command line inside it.
python_package(
    name = "wheel",
    srcs = ["//frontend/python:sources"],
    extension = "//frontend/python:_C.so",
    notices = ["@miniz//:license"],
    program = "//tools/proa",
    tags = ["manual"],
)

shared_library(
    name = "shared_library",
    headers = [
        "proa/frontend/api/tensor.h",
        "proa/frontend/inference/predictor.h",
        "proa/frontend/jit/function.h",
        "proa/frontend/nn/layers.h",
        "proa/frontend/optimizer/optimizer.h",
        "proa/ir/core/program.h",
        "proa/ir/ops/register.h",
        "proa/ir/rewrite/match.h",
        "proa/ir/rewrite/rewriter.h",
        "proa/ir/text/parser.h",
        "proa/ir/text/printer.h",
        "proa/passes/pipeline.h",
        "proa/phi/core/generator.h",
        "proa/phi/core/shape_rule.h",
        "proa/phi/core/status.h",
        "proa/phi/kernels/cpu/kernels.h",
        "proa/phi/kernels/reference/kernels.h",
        "proa/phi/ops/math.h",
    ] + ["proa/ir/ops/%s_ops.h" % family for family in FAMILIES],
    visibility = ["//visibility:public"],
    exports = "exports.lds",
    deps = [
        "//frontend/api",
        "//frontend/inference",
        "//frontend/jit:function",
        "//frontend/nn",
        "//frontend/optimizer",
        "//ir",
        "//passes",
        "//phi",
    ],
)

proa_py_test(
    name = "shared_library_test",
    size = "medium",
    data = [
        ":shared_library",
        "//examples/embed:main.cc",
        "//examples/shapes:model",
    ],
    tags = ["no-sanitizer"],
)

[
    proa_cc_binary(
        name = layer + "_alone",
        testonly = True,
        srcs = [layer + "_alone.cc"],
        deps = ["//" + layer],
    )
    for layer in ("ir", "phi")
]

proa_py_test(
    name = "layers_test",
    data = [
        ":ir_alone",
        ":phi_alone",
    ],
)
