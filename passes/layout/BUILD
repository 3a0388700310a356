load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "channels_last",
    srcs = ["channels_last.cc"],
    hdrs = ["channels_last.h"],
    deps = [
        "//ir/ops:builtin",
        "//ir/ops:manipulation",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
        "//passes/simplify:permutation",
        "//passes/target",
        "//phi/core:status",
    ],
)

proa_cc_test(
    name = "channels_last_test",
    deps = [
        ":channels_last",
        "//ir/core:builder",
        "//passes/simplify:cse",
        "//passes/simplify:fold_constants",
        "//passes/testing:harness",
        "//phi/ops:shared_rules",
        "//phi/testing:tensors",
    ],
)
