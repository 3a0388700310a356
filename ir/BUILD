load("//phi/ops:families.bzl", "FAMILIES")

# Programs: building, verifying, printing, parsing and rewriting them. It links no kernel.
cc_library(
    name = "ir",
    visibility = ["//visibility:public"],
    deps = [
        "//ir/core:builder",
        "//ir/core:infer",
        "//ir/core:op_view",
        "//ir/core:program",
        "//ir/core:verifier",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//ir/ops:register",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//ir/text:parser",
        "//ir/text:printer",
    ] + ["//ir/ops:" + family for family in FAMILIES],
)
