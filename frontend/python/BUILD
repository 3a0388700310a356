load("//frontend/python/packaging:package.bzl", "python_package")
load("//tools/build:cc.bzl", "proa_cc_binary", "proa_cc_library")
load("//tools/build:pytest.bzl", "proa_py_test")

package(default_visibility = ["//visibility:private"])

# As nanobind's own types are hidden, so must be ours that hold them.
COPTS = ["-fvisibility=hidden"]

# PYTHONPATH=bazel-bin/frontend/python/package
python_package(
    name = "package",
    srcs = glob(
        ["proa/**"],
        exclude = ["**/__pycache__/**"],
    ),
    extension = ":_C.so",
    visibility = ["//visibility:public"],
)

proa_cc_binary(
    name = "_C.so",
    srcs = ["module.cc"],
    additional_linker_inputs = ["exports.lds"],
    copts = COPTS,
    linkopts = ["-Wl,--version-script=$(location exports.lds)"],
    linkshared = True,
    deps = [
        ":inference",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "arrays",
    srcs = ["arrays.cc"],
    hdrs = ["arrays.h"],
    copts = COPTS,
    deps = [
        ":errors",
        "//phi/core:tensor",
        "@abseil-cpp//absl/strings:strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "errors",
    srcs = ["errors.cc"],
    hdrs = ["errors.h"],
    copts = COPTS,
    deps = [
        "@abseil-cpp//absl/status:statusor",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "gil",
    hdrs = ["gil.h"],
    deps = ["@nanobind"],
)

proa_cc_library(
    name = "inference",
    srcs = ["inference.cc"],
    hdrs = ["inference.h"],
    copts = COPTS,
    deps = [
        ":arrays",
        ":errors",
        ":gil",
        "//frontend/inference",
        "@abseil-cpp//absl/strings:strings",
        "@nanobind",
    ],
)

# A sanitizer's runtime has to be loaded first, which it cannot be in an uninstrumented interpreter.
[
    proa_py_test(
        name = name,
        data = [
            ":package",
            "//:MODULE.bazel",
            "//:pyproject.toml",
        ],
        env = {"PYTHONPATH": "$(rootpath :package)"},
        tags = ["no-sanitizer"],
    )
    for name in [
        "inference_test",
        "package_test",
    ]
]
