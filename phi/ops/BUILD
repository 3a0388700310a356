load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")
load("//tools/opgen:ops.bzl", "proa_math_library", "proa_op_library", "proa_rule_header", "proa_rule_library")
load(":families.bzl", "BASIC_FAMILIES", "FAMILIES")

package(default_visibility = ["//visibility:public"])

exports_files([family + ".yaml" for family in FAMILIES])

# What a family's rules need beyond :rule_support.
RULE_DEPS = {
    "ctc": [":same_shape"],
    "deformable": [
        ":same_shape",
        ":window",
    ],
    "detection": [":same_shape"],
    "broadcast": [
        ":axes",
        ":reduce",
        ":same_shape",
    ],
    "loss": [
        ":axes",
        ":same_shape",
    ],
    "selection": [
        ":axes",
        ":same_shape",
        ":slice_range",
    ],
    "unary": [":same_shape"],
    "sequence": [
        ":axes",
        ":same_shape",
    ],
    "norm": [":same_shape"],
    "random": [":same_shape"],
    "spectral": [":axes"],
    "backward": [
        ":activation",
        ":conv",
        ":indexing",
        ":norm",
        ":resample",
    ],
    "creation": [":contents"],
    "elementwise": [":contents"],
    "indexing": [
        ":axes",
        ":slice_range",
    ],
    "manipulation": [
        ":axes",
        ":contents",
        ":pieces",
        ":reshape",
    ],
    "reduce": [":axes"],
    "conv": [":window"],
    "fused": [
        ":chain",
        ":matmul_dims",
        ":window",
    ],
    "linalg": [":matmul_dims"],
    "recurrent": [":rnn_spec"],
    "resample": [
        ":resize",
        ":window",
        "@abseil-cpp//absl/strings",
    ],
}

# What a family's shape rules share with its kernels, where that needs the family's attributes.
RULE_FILES = {
    "deformable": ["deformable_spec.h"],
    "detection": [
        "prior_sizes.cc",
        "prior_sizes.h",
    ],
}

[
    proa_op_library(
        name = family,
        srcs = [family + ".cc"] + [file for file in RULE_FILES.get(family, []) if file.endswith(".cc")],
        hdrs = [file for file in RULE_FILES.get(family, []) if file.endswith(".h")],
        include_prefix = "proa",
        namespace = "proa::phi",
        yaml = family + ".yaml",
        deps = RULE_DEPS.get(family, []),
    )
    for family in BASIC_FAMILIES
]

# Their shape rules are their decompositions, so both are in one library.
proa_rule_header(
    family = "composite",
    include_prefix = "proa",
    namespace = "proa::phi",
)

proa_op_library(
    name = "composite",
    srcs = glob(["composite/*.cc"]),
    hdrs = glob(["composite/*.h"]) + ["composite_rules.h"],
    include_prefix = "proa",
    namespace = "proa::phi",
    yaml = "composite.yaml",
    deps = [
        ":math",
        ":rnn_spec",
        ":rules",
        ":same_shape",
        ":shape_math",
        ":window",
    ],
)

proa_rule_header(
    family = "blocks",
    include_prefix = "proa",
    namespace = "proa::phi",
)

proa_op_library(
    name = "blocks",
    srcs = ["blocks.cc"],
    hdrs = ["blocks_rules.h"],
    include_prefix = "proa",
    namespace = "proa::phi",
    yaml = "blocks.yaml",
    deps = [
        ":composite",
        ":math",
        ":rules",
    ],
)

proa_math_library(
    name = "composite_math",
    families = ["composite"],
    include_prefix = "proa",
    namespace = "proa::math",
    ops_namespace = "proa::phi",
)

proa_cc_library(
    name = "register",
    srcs = ["register.cc"],
    hdrs = ["register.h"],
    deps = FAMILIES + ["//phi/core:op_registry"],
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
    name = "shared_rules",
    srcs = ["shared_rules.cc"],
    hdrs = ["shared_rules.h"],
    deps = [
        "//phi/core:shape_rule",
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "chain",
    srcs = ["chain.cc"],
    hdrs = ["chain.h"],
    deps = [
        ":activation",
        ":elementwise",
        "//phi/core:op",
        "//phi/core:status",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "window",
    srcs = ["window.cc"],
    hdrs = ["window.h"],
    deps = [
        "//phi/core:dim",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "resize",
    srcs = ["resize.cc"],
    hdrs = ["resize.h"],
    deps = [
        ":window",
        "//phi/core:dim",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "matmul_dims",
    srcs = ["matmul_dims.cc"],
    hdrs = ["matmul_dims.h"],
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
    name = "rnn_spec",
    srcs = ["rnn_spec.cc"],
    hdrs = ["rnn_spec.h"],
    deps = [
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "axes",
    srcs = ["axes.cc"],
    hdrs = ["axes.h"],
    visibility = ["//phi:__subpackages__"],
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
    name = "contents",
    srcs = ["contents.cc"],
    hdrs = ["contents.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//phi/core:dim",
        "//phi/core:dtype",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "reshape",
    srcs = ["reshape.cc"],
    hdrs = ["reshape.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//phi/core:dim",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "slice_range",
    srcs = ["slice_range.cc"],
    hdrs = ["slice_range.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_test(
    name = "chain_test",
    deps = [
        ":activation",
        ":chain",
        ":elementwise",
        "//phi/testing:tensors",
    ],
)

proa_math_library(
    name = "math",
    hdrs = ["math.h"],
    families = BASIC_FAMILIES,
    include_prefix = "proa",
    namespace = "proa::math",
    ops_namespace = "proa::phi",
)

# What a family's gradient rules and decompositions need beyond :math.
GRADIENT_DEPS = {
    "deformable": [
        ":composite",
    ],
    "resample": [":shape_math"],
    "activation": [":shape_math"],
    "elementwise": [":shape_math"],
    "fused": [
        ":chain",
        ":shape_math",
    ],
    "indexing": [":shape_math"],
    "linalg": [":shape_math"],
    "manipulation": [":shape_math"],
    "norm": [":shape_math"],
    "random": [":shape_math"],
    "sequence": [":shape_math"],
    "spectral": [":shape_math"],
    "recurrent": [
        ":composite",
        ":rnn_spec",
        ":shape_math",
    ],
    "reduce": [
        ":shape_math",
        "@abseil-cpp//absl/functional:function_ref",
    ],
    "broadcast": [":adjoint"],
    "selection": [":adjoint"],
    "unary": [":adjoint"],
}

[
    proa_rule_library(
        name = family + "_rules",
        srcs = [family + "_gradients.cc"],
        family = family,
        include_prefix = "proa",
        namespace = "proa::phi",
        deps = [
            ":math",
            "//phi/core:status",
        ] + GRADIENT_DEPS.get(family, []),
    )
    for family in BASIC_FAMILIES
]

proa_cc_library(
    name = "register_rules",
    srcs = ["register_rules.cc"],
    hdrs = ["register_rules.h"],
    deps = [
        ":blocks",
        ":composite",
        ":rules",
    ] + [family + "_rules" for family in BASIC_FAMILIES],
)

proa_cc_library(
    name = "emitter",
    srcs = ["emitter.cc"],
    hdrs = ["emitter.h"],
    deps = [
        "//phi/core:op",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "pieces",
    srcs = ["pieces.cc"],
    hdrs = ["pieces.h"],
    deps = [
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status",
    ],
)

proa_cc_library(
    name = "reciprocal",
    hdrs = ["reciprocal.h"],
)

proa_cc_library(
    name = "literal",
    srcs = ["literal.cc"],
    hdrs = ["literal.h"],
    deps = [
        "//phi/core:op",
        "//phi/core:scalar",
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "math_arguments",
    srcs = ["math_arguments.cc"],
    hdrs = ["math_arguments.h"],
    deps = [
        ":emitter",
        ":literal",
        "//phi/core:scalar",
        "//phi/core:status",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "rules",
    hdrs = ["rules.h"],
    deps = [
        ":emitter",
        ":math_arguments",
        "//phi/core:op",
        "@abseil-cpp//absl/container:flat_hash_map",
    ],
)

proa_cc_library(
    name = "same_shape",
    srcs = ["same_shape.cc"],
    hdrs = ["same_shape.h"],
    visibility = ["//phi:__subpackages__"],
    deps = [
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "adjoint",
    srcs = ["adjoint.cc"],
    hdrs = ["adjoint.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":emitter",
        ":math",
        ":math_arguments",
        ":rules",
    ],
)

proa_cc_library(
    name = "shape_math",
    srcs = ["shape_math.cc"],
    hdrs = ["shape_math.h"],
    deps = [
        ":emitter",
        ":math",
        ":math_arguments",
        ":rules",
        "//phi/core:shape_rule",
    ],
)

proa_cc_test(
    name = "gradients_test",
    deps = [
        ":math",
        ":register",
        "//phi/core:op_registry",
        "//phi/testing:gradient_check",
        "//phi/testing:taped_emitter",
        "//phi/testing:tensors",
    ],
)

proa_op_library(
    name = "transfer",
    include_prefix = "proa",
    namespace = "proa::phi",
    yaml = "transfer.yaml",
)
