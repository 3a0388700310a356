load("//phi/ops:families.bzl", "YAMLS")
load("//tools/opgen:ops.bzl", "proa_op_reference")

proa_op_reference(
    name = "op_reference",
    out = "ops.generated.md",
    yamls = YAMLS,
)

genrule(
    name = "supported",
    srcs = [
        "paddle_names.txt",
        "supported.py",
        "//frontend/python:package",
    ],
    outs = ["supported.generated.md"],
    cmd = "PYTHONPATH=$(location //frontend/python:package) python3 -B -s $(location supported.py) $(location paddle_names.txt) >$@",
)

PAGES = [
    "ops",
    "supported",
]

# Each fails unless its page is up to date.
[
    sh_test(
        name = page + "_test",
        size = "small",
        srcs = ["generated.sh"],
        args = [
            "check",
            page,
        ],
        data = [
            page + ".generated.md",
            page + ".md",
        ],
        tags = ["no-sanitizer"],
    )
    for page in PAGES
]

# `tools/bazel run //docs:update_ops` rewrites ops.md.
[
    sh_binary(
        name = "update_" + page,
        srcs = ["generated.sh"],
        args = [
            "update",
            page,
        ],
        data = [page + ".generated.md"],
    )
    for page in PAGES
]
