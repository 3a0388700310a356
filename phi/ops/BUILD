load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")
load("//tools/opgen:ops.bzl", "proa_generated_file")
load(":families.bzl", "FAMILIES", "YAMLS")

package(default_visibility = ["//visibility:public"])

exports_files(glob(["*/ops.yaml"]))

# The copies between devices are no part of any program, so no list of families has them.
DEFINED = FAMILIES + ["transfer"]

[
    proa_generated_file(
        name = family + suffix,
        arguments = [
            namespace,
            "proa::phi",
            "proa/phi/ops/%s_ops.h" % family,
        ],
        kind = kind,
        yamls = [family + "/ops.yaml"],
    )
    for family in DEFINED
    for kind, suffix, namespace in [
        ("header", "_ops.h", "proa::phi"),
        ("source", "_ops.cc", "proa::phi"),
        ("rules", "_rules.h", "proa::phi"),
        ("math", "_math.h", "proa::math"),
        ("math_source", "_math.cc", "proa::math"),
    ]
]

[
    proa_generated_file(
        name = file,
        kind = kind,
        yamls = YAMLS,
    )
    for file, kind in {
        "all_math.h": "all_math",
        "register.cc": "register_ops",
        "register_decompositions.cc": "register_decompositions",
        "register_gradients.cc": "register_gradients",
    }.items()
]

# A composite op's shape rule is its decomposition, which may use any op. So the families' headers
# are apart, but their definitions are one library, from which the linker takes what is used.
[
    cc_library(
        name = family,
        deps = [
            family + "_headers",
            ":definitions",
        ],
    )
    for family in DEFINED
]

[
    proa_cc_library(
        name = family + "_headers",
        hdrs = [family + "_ops.h"] + glob(
            [family + "/*.h"],
            allow_empty = True,
        ),
        visibility = ["//visibility:private"],
        deps = [
            ":rule_support",
            ":window",
            "@abseil-cpp//absl/functional:function_ref",
        ],
    )
    for family in DEFINED
]

# The parts of support/ that are written in terms of ops.
MATH_SUPPORT = [
    "support/adjoint",
    "support/composite_*",
    "support/sampling",
    "support/shape_math",
    "support/unary_gradient",
]

proa_cc_library(
    name = "math_headers",
    hdrs = [
        "all_math.h",
        "math.h",
    ] + [family + kind for family in DEFINED for kind in ("_math.h", "_rules.h")] + glob([name + ".h" for name in MATH_SUPPORT]),
    visibility = ["//visibility:private"],
    deps = [family + "_headers" for family in DEFINED] + [
        ":math_arguments",
        ":rules",
    ],
)

# What shape rules, gradients and decompositions may use.
cc_library(
    name = "rule_dependencies",
    visibility = ["//visibility:private"],
    deps = [
        ":axes",
        ":grad_op_shapes",
        ":math_headers",
        ":matmul_dims",
        ":pieces",
        ":reciprocal",
        ":register_headers",
        ":reshape",
        ":resize_geometry",
        ":same_shape",
        ":shape_checks",
        ":shape_values",
        ":slice_range",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

proa_cc_library(
    name = "definitions",
    srcs = [
        "register.cc",
        "register_decompositions.cc",
    ] + [family + kind for family in DEFINED for kind in ("_math.cc", "_ops.cc")] + glob(
        [family + "/*.cc" for family in DEFINED] + [name + ".cc" for name in MATH_SUPPORT],
        allow_empty = True,
        exclude = [
            "*/*_test.cc",
            "*/*gradients.cc",
        ],
    ),
    implementation_deps = [":rule_dependencies"],
    visibility = ["//visibility:private"],
)

# RegisterGradients.
proa_cc_library(
    name = "gradients",
    srcs = ["register_gradients.cc"] + glob(["*/*gradients.cc"]),
    implementation_deps = [":rule_dependencies"],
    deps = [":register"],
)

# RegisterOps and RegisterDecompositions.
cc_library(
    name = "register",
    deps = [
        ":definitions",
        ":register_headers",
    ],
)

proa_cc_library(
    name = "register_headers",
    hdrs = [
        "register.h",
        "register_rules.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":rules",
        "//phi/core:op_registry",
    ],
)

cc_library(
    name = "math",
    deps = [
        ":definitions",
        ":math_headers",
    ],
)

# What generated code, and any shape rule, may use.
cc_library(
    name = "rule_support",
    deps = [
        ":shared_rules",
        "//phi/core:op",
        "//phi/core:op_registry",
        "//phi/core:shape_rule",
        "//phi/core:status",
    ],
)

proa_cc_library(
    name = "axes",
    srcs = ["support/axes.cc"],
    hdrs = ["support/axes.h"],
    deps = [
        "//phi/core:dim",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "emitter",
    srcs = ["support/emitter.cc"],
    hdrs = ["support/emitter.h"],
    deps = [
        ":error",
        "//phi/core:op",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "error",
    hdrs = ["support/error.h"],
    deps = ["@abseil-cpp//absl/status:statusor"],
)

proa_cc_library(
    name = "evaluator",
    srcs = ["support/evaluator.cc"],
    hdrs = ["support/evaluator.h"],
    implementation_deps = [
        ":widening",
        "//phi/core:shape_rule",
    ],
    deps = [
        ":emitter",
        "//phi/core:evaluate",
        "//phi/core:limits",
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "grad_op_shapes",
    srcs = ["support/grad_op_shapes.cc"],
    hdrs = ["support/grad_op_shapes.h"],
    deps = [
        "//phi/core:op",
        "//phi/core:shape_rule",
        "//phi/core:status",
    ],
)

proa_cc_library(
    name = "literal",
    srcs = ["support/literal.cc"],
    hdrs = ["support/literal.h"],
    deps = [
        "//phi/core:op",
        "//phi/core:scalar",
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "math_arguments",
    srcs = ["support/math_arguments.cc"],
    hdrs = ["support/math_arguments.h"],
    deps = [
        ":emitter",
        ":literal",
        "//phi/core:scalar",
        "//phi/core:status",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "pieces",
    srcs = ["support/pieces.cc"],
    hdrs = ["support/pieces.h"],
    deps = [
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status",
    ],
)

proa_cc_library(
    name = "reciprocal",
    hdrs = ["support/reciprocal.h"],
)

proa_cc_library(
    name = "rules",
    hdrs = ["support/rules.h"],
    deps = [
        ":emitter",
        ":math_arguments",
        "//phi/core:op",
        "@abseil-cpp//absl/container:flat_hash_map",
    ],
)

proa_cc_library(
    name = "same_shape",
    srcs = ["support/same_shape.cc"],
    hdrs = ["support/same_shape.h"],
    deps = [
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "shape_checks",
    srcs = ["support/shape_checks.cc"],
    hdrs = ["support/shape_checks.h"],
    deps = [
        ":axes",
        "//phi/core:shape_rule",
        "//phi/core:status",
    ],
)

proa_cc_library(
    name = "shape_values",
    srcs = ["support/shape_values.cc"],
    hdrs = ["support/shape_values.h"],
    deps = [
        "//phi/core:dim",
        "//phi/core:dtype",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "shared_rules",
    srcs = ["support/shared_rules.cc"],
    hdrs = ["support/shared_rules.h"],
    deps = [
        "//phi/core:shape_rule",
        "//phi/core:status",
        "@abseil-cpp//absl/status",
    ],
)

proa_cc_library(
    name = "widening",
    srcs = ["support/widening.cc"],
    hdrs = ["support/widening.h"],
    implementation_deps = [":elementwise"],
    deps = [
        ":emitter",
        ":rules",
        "//phi/core:kernel_registry",
        "//phi/core:op",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "interval",
    hdrs = ["geometry/interval.h"],
)

proa_cc_library(
    name = "matmul_dims",
    srcs = ["geometry/matmul_dims.cc"],
    hdrs = ["geometry/matmul_dims.h"],
    deps = [
        "//phi/core:dim",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "reshape",
    srcs = ["geometry/reshape.cc"],
    hdrs = ["geometry/reshape.h"],
    deps = [
        "//phi/core:dim",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "resize_geometry",
    srcs = ["geometry/resize.cc"],
    hdrs = ["geometry/resize.h"],
    deps = [
        "//phi/core:dim",
        "//phi/core:dtype",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "slice_range",
    srcs = ["geometry/slice_range.cc"],
    hdrs = ["geometry/slice_range.h"],
    deps = [
        "//phi/core:dim",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "window",
    srcs = ["geometry/window.cc"],
    hdrs = ["geometry/window.h"],
    deps = [
        ":interval",
        "//phi/core:dim",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "chain_test",
    srcs = ["fused/chain_test.cc"],
    deps = [
        ":activation",
        ":elementwise",
        ":fused",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "gradients_test",
    deps = [
        ":math",
        ":register",
        "//phi/core:op_registry",
        "//phi/testing:chains",
        "//phi/testing:gradient_check",
        "//phi/testing:taped_emitter",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "symbolic_shapes_test",
    deps = [
        ":conv",
        ":creation",
        ":elementwise",
        ":indexing",
        ":manipulation",
        ":pool",
        "//phi/core:shape_rule",
        "//phi/testing:substitute",
        "//phi/testing:tensors",
    ],
)
