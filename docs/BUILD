load("//phi/ops:families.bzl", "FAMILIES")
load("//tools/opgen:ops.bzl", "proa_op_reference")

proa_op_reference(
    name = "op_reference",
    out = "ops.generated.md",
    yamls = ["//phi/ops:%s.yaml" % family for family in FAMILIES],
)

# Fails unless ops.md is what the YAML gives.
sh_test(
    name = "ops_test",
    size = "small",
    srcs = ["op_reference.sh"],
    args = ["check"],
    data = [
        "ops.generated.md",
        "ops.md",
    ],
)

# `tools/bazel run //docs:update_ops` rewrites ops.md.
sh_binary(
    name = "update_ops",
    srcs = ["op_reference.sh"],
    args = ["update"],
    data = ["ops.generated.md"],
)

# Fails unless supported.md lists the names that the Python package has.
sh_test(
    name = "supported_test",
    size = "small",
    srcs = ["supported.sh"],
    args = [
        "check",
        "$(rootpath //frontend/python:package)",
    ],
    data = [
        "supported.md",
        "supported.py",
        "//frontend/python:package",
    ],
    tags = ["no-sanitizer"],
)

# `tools/bazel run //docs:update_supported` rewrites supported.md.
sh_binary(
    name = "update_supported",
    srcs = ["supported.sh"],
    args = [
        "update",
        "$(rootpath //frontend/python:package)",
    ],
    data = [
        "supported.py",
        "//frontend/python:package",
    ],
)
