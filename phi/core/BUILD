load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "allocator",
    srcs = ["allocator.cc"],
    hdrs = ["allocator.h"],
    implementation_deps = [":limits"],
    deps = [
        ":device",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "attribute",
    srcs = ["attribute.cc"],
    hdrs = ["attribute.h"],
    deps = [
        ":dtype",
        ":scalar",
        ":status",
        ":tensor",
        "@abseil-cpp//absl/functional:overload",
        "@abseil-cpp//absl/hash:hash",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "cpu_quota",
    srcs = ["cpu_quota.cc"],
    hdrs = ["cpu_quota.h"],
    deps = ["@abseil-cpp//absl/strings:strings"],
)

proa_cc_library(
    name = "device",
    hdrs = ["device.h"],
)

proa_cc_library(
    name = "dim",
    srcs = [
        "dim.cc",
        "dim_expression.cc",
        "symbolic.cc",
    ],
    hdrs = [
        "dim.h",
        "dim_expression.h",
        "symbolic.h",
    ],
    deps = [
        ":polynomial",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/hash",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "polynomial",
    srcs = ["polynomial.cc"],
    hdrs = ["polynomial.h"],
    deps = [
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "dtype",
    srcs = ["dtype.cc"],
    hdrs = ["dtype.h"],
    deps = [":half"],
)

proa_cc_library(
    name = "evaluate",
    srcs = ["evaluate.cc"],
    hdrs = ["evaluate.h"],
    deps = [
        ":kernel_registry",
        ":op",
        ":shape_rule",
        ":status",
        ":tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "generator",
    srcs = ["generator.cc"],
    hdrs = ["generator.h"],
)

proa_cc_library(
    name = "half",
    srcs = ["half.cc"],
    hdrs = ["half.h"],
)

proa_cc_library(
    name = "kernel",
    srcs = ["kernel.cc"],
    hdrs = ["kernel.h"],
    deps = [
        ":op",
        ":operands",
        ":tensor",
        ":thread_pool",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "kernel_registry",
    srcs = ["kernel_registry.cc"],
    hdrs = ["kernel_registry.h"],
    deps = [
        ":device",
        ":kernel",
        ":status",
        "@abseil-cpp//absl/container:node_hash_map",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "op",
    srcs = ["op.cc"],
    hdrs = ["op.h"],
    deps = [
        ":attribute",
        ":status",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/hash:hash",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "op_registry",
    srcs = ["op_registry.cc"],
    hdrs = ["op_registry.h"],
    deps = [
        ":op",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "operands",
    hdrs = ["operands.h"],
    deps = [
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "scalar",
    hdrs = ["scalar.h"],
    deps = [":dtype"],
)

proa_cc_library(
    name = "shape_rule",
    srcs = ["shape_rule.cc"],
    hdrs = ["shape_rule.h"],
    deps = [
        ":op",
        ":operands",
        ":status",
        ":tensor_meta",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "status",
    hdrs = ["status.h"],
    deps = [
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "tensor",
    srcs = ["tensor.cc"],
    hdrs = ["tensor.h"],
    deps = [
        ":allocator",
        ":dim",
        ":dtype",
        ":scalar",
        ":status",
        ":tensor_meta",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "tensor_meta",
    srcs = ["tensor_meta.cc"],
    hdrs = ["tensor_meta.h"],
    deps = [
        ":dim",
        ":dtype",
        ":status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "thread_pool",
    srcs = ["thread_pool.cc"],
    hdrs = ["thread_pool.h"],
    implementation_deps = [":cpu_quota"],
    linkopts = ["-pthread"],
    deps = [
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/log:absl_check",
    ],
)

proa_cc_test(
    name = "allocator_test",
    linkopts = ["-pthread"],
    deps = [":allocator"],
)

proa_cc_test(
    name = "cpu_quota_test",
    deps = [":cpu_quota"],
)

proa_cc_test(
    name = "op_test",
    deps = [
        ":attribute",
        ":evaluate",
        ":kernel_registry",
        ":op",
        ":op_registry",
        ":shape_rule",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "dim_test",
    linkopts = ["-pthread"],
    deps = [
        ":dim",
        "//phi/testing:substitute",
    ],
)

proa_cc_test(
    name = "tensor_test",
    deps = [
        ":dim",
        ":dtype",
        ":half",
        ":tensor",
        ":tensor_meta",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "thread_pool_test",
    deps = [":thread_pool"],
)

proa_cc_library(
    name = "accelerator",
    srcs = ["accelerator.cc"],
    hdrs = ["accelerator.h"],
    deps = [
        ":allocator",
        ":op",
        ":status",
        ":tensor",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "limits",
    srcs = ["limits.cc"],
    hdrs = ["limits.h"],
    deps = [
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
    ],
)
