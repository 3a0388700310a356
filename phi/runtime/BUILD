load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

proa_cc_library(
    name = "executor",
    srcs = ["executor.cc"],
    hdrs = ["executor.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":binding_cache",
        ":interpreter",
        ":kernel_call",
        ":plan",
        ":schedule",
        ":surplus",
        ":tensor_cache",
        "//phi/core:allocator",
        "//phi/core:limits",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "kernel_call",
    hdrs = ["kernel_call.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":plan",
        "//phi/core:tensor_meta",
    ],
)

proa_cc_library(
    name = "observer",
    srcs = ["observer.cc"],
    hdrs = ["observer.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":plan",
        "//phi/core:tensor",
    ],
)

proa_cc_library(
    name = "plan",
    srcs = ["plan.cc"],
    hdrs = ["plan.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//phi/core:device",
        "//phi/core:kernel_registry",
        "//phi/core:op",
        "//phi/core:operands",
        "//phi/core:tensor",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "arena",
    srcs = ["arena.cc"],
    hdrs = ["arena.h"],
    deps = [
        "//phi/core:allocator",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "binding",
    srcs = [
        "binding.cc",
        "recordable.cc",
    ],
    hdrs = [
        "binding.h",
        "recordable.h",
    ],
    deps = [
        ":arena",
        ":buffers",
        ":concat_placement",
        ":plan",
        "//phi/core:evaluate",
        "//phi/core:kernel",
        "//phi/core:limits",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/ops:transfer",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "binding_cache",
    srcs = ["binding_cache.cc"],
    hdrs = ["binding_cache.h"],
    deps = [
        ":binding",
        "@abseil-cpp//absl/container:flat_hash_map",
    ],
)

proa_cc_library(
    name = "buffers",
    srcs = ["buffers.cc"],
    hdrs = ["buffers.h"],
    deps = [
        ":plan",
        "@abseil-cpp//absl/container:btree",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

proa_cc_library(
    name = "interpreter",
    srcs = ["interpreter.cc"],
    hdrs = ["interpreter.h"],
    deps = [
        ":binding_cache",
        ":interrupts",
        ":kernel_call",
        ":observer",
        ":plan",
        ":replays",
        ":schedule",
        "//phi/core:accelerator",
        "//phi/core:allocator",
        "//phi/core:limits",
        "//phi/core:status",
        "//phi/core:thread_pool",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "plan_kernel",
    srcs = ["plan_kernel.cc"],
    hdrs = ["plan_kernel.h"],
    visibility = ["//passes:__subpackages__"],
    deps = [
        ":binding_cache",
        ":interpreter",
        ":plan",
        ":schedule",
        "//phi/core:kernel",
        "//phi/core:status",
    ],
)

proa_cc_library(
    name = "schedule",
    srcs = ["schedule.cc"],
    hdrs = ["schedule.h"],
    deps = [
        ":buffers",
        ":plan",
        "@abseil-cpp//absl/container:flat_hash_set",
    ],
)

proa_cc_test(
    name = "arena_test",
    deps = [
        ":arena",
        ":tensor_cache",
        "//phi/core:allocator",
    ],
)

proa_cc_library(
    name = "tensor_cache",
    srcs = ["tensor_cache.cc"],
    hdrs = ["tensor_cache.h"],
    deps = [
        ":surplus",
        "//phi/core:allocator",
        "@abseil-cpp//absl/container:flat_hash_map",
    ],
)

proa_cc_library(
    name = "replays",
    srcs = ["replays.cc"],
    hdrs = ["replays.h"],
    deps = [
        ":binding",
        "//phi/core:accelerator",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "interrupts",
    srcs = ["interrupts.cc"],
    hdrs = ["interrupts.h"],
    visibility = ["//frontend:__subpackages__"],
    deps = ["//phi/core:limits"],
)

proa_cc_library(
    name = "surplus",
    srcs = ["surplus.cc"],
    hdrs = ["surplus.h"],
)

proa_cc_test(
    name = "surplus_test",
    deps = [
        ":surplus",
        ":tensor_cache",
        "//phi/core:allocator",
    ],
)

proa_cc_library(
    name = "concat_placement",
    srcs = ["concat_placement.cc"],
    hdrs = ["concat_placement.h"],
    deps = [
        ":arena",
        ":plan",
        "//phi/ops:manipulation",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/types:span",
    ],
)
