load("//phi/ops:families.bzl", "YAMLS")
load("//tools/build:cc.bzl", "proa_cc_binary")
load("//tools/build:pytest.bzl", "proa_py_test")
load("//tools/opgen:ops.bzl", "proa_generated_file")
load("//tools/package:python_package.bzl", "python_package")

package(default_visibility = ["//visibility:private"])

# PYTHONPATH=bazel-bin/frontend/python/package
python_package(
    name = "package",
    srcs = [":sources"],
    extension = ":_C.so",
    visibility = ["//visibility:public"],
)

filegroup(
    name = "sources",
    srcs = glob(
        ["proa/**"],
        exclude = ["**/__pycache__/**"],
    ) + [":generated"],
    visibility = ["//tools/package:__pkg__"],
)

FROM_YAML = {
    "proa/_C/ops.pyi": "python_op_stubs",
    "proa/_op_table.py": "python_op_table",
    "proa/linalg/_generated.py": "python_linalg",
    "proa/nn/functional/_generated.py": "python_functional",
    "proa/tensor/_generated.py": "python_tensor",
}

filegroup(
    name = "generated",
    srcs = FROM_YAML.keys() + ["proa/_C/_methods.pyi"],
)

[
    proa_generated_file(
        name = file,
        kind = kind,
        yamls = YAMLS,
    )
    for file, kind in FROM_YAML.items()
]

genrule(
    name = "method_stubs",
    srcs = glob(["proa/tensor/*.py"]) + ["proa/tensor/_generated.py"],
    outs = ["proa/_C/_methods.pyi"],
    cmd = "python3 -E -s -B $(location //tools/opgen:method_stubs.py) $(SRCS) >$@",
    tools = ["//tools/opgen:method_stubs.py"],
)

proa_cc_binary(
    name = "_C.so",
    srcs = ["//frontend/python/bindings:module.cc"],
    additional_linker_inputs = ["exports.lds"],
    copts = ["-fvisibility=hidden"],
    linkopts = ["-Wl,--version-script=$(location exports.lds)"],
    linkshared = True,
    visibility = ["//tools/package:__pkg__"],
    deps = [
        "//frontend/python/bindings:autocast",
        "//frontend/python/bindings:eager",
        "//frontend/python/bindings:files",
        "//frontend/python/bindings:graph",
        "//frontend/python/bindings:inference",
        "//frontend/python/bindings:op_timing",
        "//frontend/python/bindings:ops",
        "//frontend/python/bindings:quantize",
        "//frontend/python/bindings:random",
        "@nanobind",
    ],
)

# A sanitizer's runtime has to be loaded first, which it cannot be in an uninstrumented interpreter.
[
    proa_py_test(
        name = file.removeprefix("tests/").removesuffix(".py"),
        size = "medium",
        src = file,
        data = [
            ":package",
            "//:MODULE.bazel",
            "//:pyproject.toml",
        ],
        env = {"PYTHONPATH": "$(rootpath :package)"},
        tags = ["no-sanitizer"],
    )
    for file in glob(["tests/*_test.py"])
]
