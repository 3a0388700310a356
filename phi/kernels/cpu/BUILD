load("//tools/build:cc.bzl", "proa_cc_binary", "proa_cc_library", "proa_cc_test")
load(":highway.bzl", "HIGHWAY_COPTS")

package(default_visibility = [":__subpackages__"])

proa_cc_library(
    name = "cpu",
    srcs = ["kernels.cc"],
    hdrs = ["kernels.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":attention",
        ":concat",
        ":conv",
        ":elementwise",
        ":layer_norm",
        ":lstm",
        ":matmul",
        ":pool",
        ":rearrange",
        ":reduce",
        ":resize",
        ":separable",
        ":softmax",
        ":upsampled",
        "//phi/core:kernel_registry",
        "//phi/kernels/cpu/onednn",
    ],
)

proa_cc_library(
    name = "vector_math",
    hdrs = ["vector_math-inl.h"],
    deps = ["@highway//:hwy"],
)

proa_cc_library(
    name = "chain_engine",
    srcs = ["chain_engine.cc"],
    hdrs = ["chain_engine.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":vector_math",
        "//phi/core:dim",
        "//phi/core:thread_pool",
        "//phi/ops:chain",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "elementwise",
    srcs = ["elementwise.cc"],
    hdrs = ["elementwise.h"],
    deps = [
        ":chain_engine",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:activation",
        "//phi/ops:chain",
        "//phi/ops:elementwise",
        "//phi/ops:fused",
        "//phi/ops:norm",
        "@abseil-cpp//absl/container:inlined_vector",
    ],
)

proa_cc_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:evaluate",
        "//phi/core:kernel_registry",
        "//phi/core:op",
        "//phi/core:status",
        "//phi/core:thread_pool",
        "//phi/kernels/reference",
        "//phi/kernels/reference:declarations",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/cleanup:cleanup",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings:strings",
        "@googletest//:gtest",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "axis_sum",
    srcs = ["axis_sum.cc"],
    hdrs = ["axis_sum.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":vector_math",
        "//phi/core:kernel",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "layer_norm",
    srcs = ["layer_norm.cc"],
    hdrs = ["layer_norm.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/ops:blocks",
        "//phi/ops:norm",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "pool",
    srcs = ["pool.cc"],
    hdrs = ["pool.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":axis_sum",
        ":grain",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:resample",
        "//phi/ops:window",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    hdrs = ["reduce.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":axis_sum",
        ":grain",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:reduce",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "softmax",
    srcs = ["softmax.cc"],
    hdrs = ["softmax.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/ops:activation",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "strided_copy",
    srcs = ["strided_copy.cc"],
    hdrs = ["strided_copy.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":copy_rows",
        ":grain",
        ":vector_math",
        "//phi/core:dtype",
        "//phi/core:kernel",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "concat",
    srcs = ["concat.cc"],
    hdrs = ["concat.h"],
    deps = [
        ":copy_rows",
        ":grain",
        "//phi/core:kernel_registry",
        "//phi/ops:manipulation",
    ],
)

proa_cc_library(
    name = "copy_rows",
    hdrs = ["copy_rows.h"],
)

proa_cc_library(
    name = "grain",
    hdrs = ["grain.h"],
)

proa_cc_library(
    name = "shares",
    srcs = ["shares.cc"],
    hdrs = ["shares.h"],
    deps = [
        "//phi/core:thread_pool",
        "//phi/ops:window",
    ],
)

proa_cc_test(
    name = "shares_test",
    deps = [":shares"],
)

proa_cc_library(
    name = "rearrange",
    srcs = ["rearrange.cc"],
    hdrs = ["rearrange.h"],
    deps = [
        ":strided_copy",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:indexing",
        "//phi/ops:manipulation",
        "//phi/ops:slice_range",
    ],
)

proa_cc_library(
    name = "resize",
    srcs = ["resize.cc"],
    hdrs = ["resize.h"],
    deps = [
        ":copy_rows",
        ":grain",
        "//phi/core:kernel_registry",
        "//phi/ops:resample",
        "//phi/ops:resize",
    ],
)

proa_cc_test(
    name = "elementwise_test",
    deps = [
        ":chain_engine",
        ":elementwise",
        ":testing",
        "//phi/ops:activation",
        "//phi/ops:elementwise",
        "//phi/ops:fused",
        "//phi/ops:norm",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "movement_test",
    deps = [
        ":concat",
        ":rearrange",
        ":resize",
        ":testing",
        "//phi/ops:indexing",
        "//phi/ops:manipulation",
        "//phi/ops:resample",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "reduction_test",
    deps = [
        ":layer_norm",
        ":pool",
        ":reduce",
        ":softmax",
        ":testing",
        "//phi/ops:activation",
        "//phi/ops:norm",
        "//phi/ops:reduce",
        "//phi/ops:resample",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "tile_epilogue",
    hdrs = [
        "tile_epilogue.h",
        "tile_epilogue-inl.h",
    ],
    deps = [
        ":vector_math",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "epilogue",
    srcs = ["epilogue.cc"],
    hdrs = ["epilogue.h"],
    deps = [
        ":chain_engine",
        ":tile_epilogue",
        "//phi/core:kernel",
        "//phi/core:status",
        "//phi/kernels/common:fusion",
        "//phi/ops:chain",
        "//phi/ops:fused",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "conv",
    srcs = ["conv.cc"],
    hdrs = ["conv.h"],
    deps = [
        ":copy_rows",
        ":depthwise",
        ":epilogue",
        ":gemm",
        ":grain",
        ":mosaic",
        ":transpose",
        ":winograd",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/common:conv_op",
        "//phi/ops:blocks",
        "//phi/ops:conv",
    ],
)

proa_cc_library(
    name = "matmul",
    srcs = ["matmul.cc"],
    hdrs = ["matmul.h"],
    deps = [
        ":epilogue",
        ":gemm",
        ":grain",
        ":sliced_matmul",
        ":transpose",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/common:matmul_op",
    ],
)

proa_cc_library(
    name = "sliced_matmul",
    srcs = ["sliced_matmul.cc"],
    hdrs = ["sliced_matmul.h"],
    deps = [
        ":epilogue",
        ":gemm",
        ":grain",
        ":transpose",
        "//phi/core:allocator",
        "//phi/core:kernel",
        "//phi/kernels/common:matmul_op",
    ],
)

proa_cc_library(
    name = "gemm",
    srcs = ["gemm.cc"],
    hdrs = ["gemm.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":shares",
        ":tile_epilogue",
        ":transpose",
        ":vector_math",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:thread_pool",
        "//phi/ops:window",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "depthwise",
    srcs = ["depthwise.cc"],
    hdrs = ["depthwise.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":tile_epilogue",
        ":vector_math",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/ops:window",
        "@abseil-cpp//absl/status:statusor",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "lstm",
    srcs = ["lstm.cc"],
    hdrs = ["lstm.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":gemm",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:recurrent",
        "//phi/ops:rnn_spec",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "products_test",
    size = "medium",
    deps = [
        ":conv",
        ":lstm",
        ":matmul",
        ":sliced_matmul",
        ":testing",
        "//phi/core:evaluate",
        "//phi/kernels/cpu/onednn",
        "//phi/kernels/cpu/onednn:primitive",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:linalg",
        "//phi/ops:recurrent",
        "//phi/ops:resample",
        "//phi/ops:window",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "activation_grad",
    srcs = ["activation_grad.cc"],
    hdrs = ["activation_grad.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":shaped_kernel",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/ops:backward",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "batch_norm",
    srcs = ["batch_norm.cc"],
    hdrs = ["batch_norm.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/ops:backward",
        "//phi/ops:norm",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "cross_entropy",
    srcs = ["cross_entropy.cc"],
    hdrs = ["cross_entropy.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":shaped_kernel",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:loss",
        "@abseil-cpp//absl/functional:function_ref",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "fed_conv",
    srcs = ["fed_conv.cc"],
    hdrs = ["fed_conv.h"],
    deps = [
        ":epilogue",
        ":planar_conv",
        ":shaped_kernel",
        ":strided_copy",
        ":transpose",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/common:conv_op",
        "//phi/ops:backward",
    ],
)

proa_cc_library(
    name = "layer_norm_grad",
    srcs = ["layer_norm_grad.cc"],
    hdrs = ["layer_norm_grad.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":shaped_kernel",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/ops:backward",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "optimizer",
    srcs = ["optimizer.cc"],
    hdrs = ["optimizer.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/ops:optimizer",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "planar_conv",
    srcs = ["planar_conv.cc"],
    hdrs = ["planar_conv.h"],
    deps = [
        ":gemm",
        ":grain",
        ":strided_copy",
        ":transpose",
        ":unfold",
        "//phi/core:allocator",
        "//phi/core:thread_pool",
        "//phi/ops:window",
    ],
)

proa_cc_library(
    name = "planar_pool",
    srcs = ["planar_pool.cc"],
    hdrs = ["planar_pool.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":grain",
        ":shaped_kernel",
        ":vector_math",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:backward",
        "//phi/ops:resample",
        "//phi/ops:window",
        "@abseil-cpp//absl/functional:function_ref",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "shaped_kernel",
    hdrs = ["shaped_kernel.h"],
    deps = [
        "//phi/core:kernel",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "sum_to",
    srcs = ["sum_to.cc"],
    hdrs = ["sum_to.h"],
    deps = [
        ":axis_sum",
        ":shaped_kernel",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:broadcast",
    ],
)

proa_cc_library(
    name = "training",
    srcs = ["training.cc"],
    hdrs = ["training.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":activation_grad",
        ":batch_norm",
        ":cross_entropy",
        ":fed_conv",
        ":layer_norm_grad",
        ":optimizer",
        ":planar_pool",
        ":sum_to",
        "//phi/core:kernel_registry",
    ],
)

proa_cc_test(
    name = "training_test",
    deps = [
        ":testing",
        ":training",
        "//phi/core:evaluate",
        "//phi/ops:backward",
        "//phi/ops:broadcast",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:loss",
        "//phi/ops:norm",
        "//phi/ops:optimizer",
        "//phi/ops:resample",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "unfold",
    srcs = ["unfold.cc"],
    hdrs = ["unfold.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":vector_math",
        "//phi/ops:window",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "transpose",
    srcs = ["transpose.cc"],
    hdrs = ["transpose.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":vector_math",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "attention",
    srcs = ["attention.cc"],
    hdrs = ["attention.h"],
    deps = [
        ":copy_rows",
        ":gemm",
        ":grain",
        ":shaped_kernel",
        ":softmax",
        "//phi/core:kernel_registry",
        "//phi/ops:blocks",
    ],
)

proa_cc_library(
    name = "separable",
    srcs = ["separable.cc"],
    hdrs = ["separable.h"],
    deps = [
        ":depthwise",
        ":epilogue",
        ":gemm",
        ":grain",
        ":shares",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:blocks",
    ],
)

proa_cc_library(
    name = "upsampled",
    srcs = ["upsampled.cc"],
    hdrs = ["upsampled.h"],
    deps = [
        ":chain_engine",
        ":copy_rows",
        ":grain",
        ":shaped_kernel",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:blocks",
    ],
)

proa_cc_library(
    name = "mosaic",
    srcs = ["mosaic.cc"],
    hdrs = ["mosaic.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":vector_math",
        "//phi/core:tensor",
        "//phi/ops:window",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "winograd",
    srcs = ["winograd.cc"],
    hdrs = ["winograd.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":gemm",
        ":grain",
        ":mosaic",
        ":shares",
        ":tile_epilogue",
        ":transpose",
        ":vector_math",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:thread_pool",
        "//phi/ops:window",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_binary(
    name = "kernels_benchmark",
    testonly = True,
    srcs = ["kernels_benchmark.cc"],
    deps = [
        ":cpu",
        "//phi/core:evaluate",
        "//phi/ops:blocks",
        "//phi/ops:fused",
        "//phi/testing:tensors",
        "@google_benchmark//:benchmark",
        "@google_benchmark//:benchmark_main",
    ],
)

proa_cc_test(
    name = "blocks_test",
    deps = [
        ":attention",
        ":conv",
        ":layer_norm",
        ":separable",
        ":testing",
        ":upsampled",
        ":winograd",
        "//phi/core:evaluate",
        "//phi/ops:blocks",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/testing:tensors",
    ],
)
