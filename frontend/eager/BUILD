load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

# Tensors, dispatch and the tape refer to each other, so they are one library.
proa_cc_library(
    name = "eager",
    srcs = [
        "autocast.cc",
        "backward.cc",
        "bound_op.cc",
        "dispatcher.cc",
        "in_place.cc",
        "kernel_cache.cc",
        "launch.cc",
        "leaf.cc",
        "node.cc",
        "op_call.cc",
        "op_node.cc",
        "op_timing.cc",
        "placement.cc",
        "tracer.cc",
        "variable.cc",
        "view_group.cc",
        "views.cc",
    ],
    hdrs = [
        "autocast.h",
        "backward.h",
        "bound_op.h",
        "dispatcher.h",
        "in_place.h",
        "kernel_cache.h",
        "launch.h",
        "leaf.h",
        "node.h",
        "op_call.h",
        "op_node.h",
        "op_timing.h",
        "placement.h",
        "tracer.h",
        "variable.h",
        "view_group.h",
        "views.h",
    ],
    implementation_deps = ["//phi/ops:widening"],
    deps = [
        ":array",
        ":context",
        ":gpu",
        "//phi/core:accelerator",
        "//phi/core:device",
        "//phi/core:dtype",
        "//phi/core:kernel",
        "//phi/core:op",
        "//phi/core:operands",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/ops:complex",
        "//phi/ops:elementwise",
        "//phi/ops:emitter",
        "//phi/ops:indexing",
        "//phi/ops:manipulation",
        "//phi/ops:math",
        "//phi/ops:rules",
        "//phi/ops:slice_range",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/hash",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "array",
    srcs = ["array.cc"],
    hdrs = ["array.h"],
    deps = [
        ":context",
        ":gpu",
        "//phi/core:allocator",
        "//phi/core:tensor",
        "//phi/kernels/reference/support:strided_loop",
        "//phi/ops:emitter",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "context",
    srcs = ["context.cc"],
    hdrs = ["context.h"],
    deps = [
        "//phi/core:allocator",
        "//phi/core:kernel_registry",
        "//phi/core:op_registry",
        "//phi/core:status",
        "//phi/core:thread_pool",
        "//phi/kernels/cpu",
        "//phi/kernels/cpu:training",
        "//phi/kernels/cuda",
        "//phi/kernels/reference",
        "//phi/ops:emitter",
        "//phi/ops:gradients",
        "//phi/ops:register",
        "//phi/ops:rules",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "gpu",
    srcs = ["gpu.cc"],
    hdrs = ["gpu.h"],
    deps = [
        "//phi/core:accelerator",
        "//phi/core:device",
        "//phi/core:status",
        "//phi/kernels/cuda:open",
        "//phi/ops:emitter",
        "@abseil-cpp//absl/base:no_destructor",
    ],
)

proa_cc_test(
    name = "backward_test",
    deps = [
        ":eager",
        "//frontend/api:testing",
    ],
)

proa_cc_test(
    name = "dispatcher_test",
    deps = [
        ":context",
        ":eager",
        "//frontend/api:testing",
    ],
)

proa_cc_test(
    name = "in_place_test",
    deps = [
        ":eager",
        "//frontend/api:testing",
    ],
)

proa_cc_test(
    name = "placement_test",
    deps = [
        ":eager",
        ":gpu",
        "//frontend/api:testing",
        "//phi/kernels/cuda/emulator",
    ],
)
