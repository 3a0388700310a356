load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "canonicalize",
    srcs = [
        "canonicalize.cc",
        "manipulation.cc",
        "math.cc",
        "shape_queries.cc",
        "structure.cc",
        "transposes.cc",
    ],
    hdrs = ["canonicalize.h"],
    deps = [
        ":permutation",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//ir/ops:conv",
        "//ir/ops:creation",
        "//ir/ops:elementwise",
        "//ir/ops:indexing",
        "//ir/ops:linalg",
        "//ir/ops:manipulation",
        "//ir/ops:random",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
        "//phi/core:status",
        "//phi/ops:reshape",
        "//phi/ops:shape_values",
    ],
)

proa_cc_library(
    name = "cse",
    srcs = ["cse.cc"],
    hdrs = ["cse.h"],
    deps = [
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/hash:hash",
    ],
)

proa_cc_library(
    name = "dead_code",
    srcs = ["dead_code.cc"],
    hdrs = ["dead_code.h"],
    deps = [
        "//ir/core:program",
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
    ],
)

proa_cc_library(
    name = "fold_constants",
    srcs = ["fold_constants.cc"],
    hdrs = ["fold_constants.h"],
    deps = [
        "//ir/ops:builtin",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
        "//phi/core:kernel_registry",
        "//phi/core:limits",
        "//phi/core:status",
        "//phi/ops:creation",
        "//phi/ops:elementwise",
        "//phi/ops:evaluator",
        "//phi/ops:quantization",
    ],
)

proa_cc_library(
    name = "fold_shapes",
    srcs = ["fold_shapes.cc"],
    hdrs = ["fold_shapes.h"],
    deps = [
        "//ir/ops:builtin",
        "//ir/ops:elementwise",
        "//ir/ops:manipulation",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
        "//phi/core:status",
        "//phi/ops:reshape",
        "//phi/ops:shape_values",
    ],
)

proa_cc_library(
    name = "hoist_invariants",
    srcs = ["hoist_invariants.cc"],
    hdrs = ["hoist_invariants.h"],
    deps = [
        "//ir/core:infer",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
        "//phi/core:status",
        "@abseil-cpp//absl/container:flat_hash_set",
    ],
)

proa_cc_test(
    name = "hoist_invariants_test",
    deps = [
        ":hoist_invariants",
        "//passes/testing:harness",
        "//phi/runtime:executor",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "parameters",
    srcs = ["parameters.cc"],
    hdrs = ["parameters.h"],
    deps = [
        "//ir/ops:builtin",
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "permutation",
    srcs = ["permutation.cc"],
    hdrs = ["permutation.h"],
    deps = [
        "//ir/core:program",
        "//ir/ops:manipulation",
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
    ],
)

proa_cc_test(
    name = "simplify_test",
    deps = [
        ":canonicalize",
        ":cse",
        ":dead_code",
        ":fold_constants",
        ":fold_shapes",
        ":parameters",
        ":permutation",
        "//passes/testing:harness",
        "//phi/runtime:executor",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "simplify",
    srcs = ["simplify.cc"],
    hdrs = ["simplify.h"],
    deps = [
        ":canonicalize",
        ":cse",
        ":dead_code",
        ":fold_constants",
        ":fold_shapes",
        "//passes/manager:pass",
        "//phi/core:kernel_registry",
    ],
)
