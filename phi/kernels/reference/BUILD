load("//phi/ops:families.bzl", "BASIC_FAMILIES")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "reference",
    srcs = ["kernels.cc"],
    deps = BASIC_FAMILIES + [
        ":composite",
        ":declarations",
    ],
)

proa_cc_library(
    name = "declarations",
    hdrs = ["kernels.h"],
    deps = ["//phi/core:kernel_registry"],
)

proa_cc_library(
    name = "activation",
    srcs = ["activation.cc"],
    deps = [
        ":declarations",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/ops:activation",
    ],
)

proa_cc_library(
    name = "conv",
    srcs = ["conv.cc"],
    hdrs = ["conv.h"],
    deps = [
        ":declarations",
        "//phi/core:kernel",
        "//phi/core:status",
        "//phi/ops:conv",
        "//phi/ops:window",
    ],
)

proa_cc_library(
    name = "creation",
    srcs = ["creation.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:status",
        "//phi/ops:creation",
    ],
)

proa_cc_library(
    name = "elementwise",
    srcs = ["elementwise.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:status",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
    ],
)

proa_cc_library(
    name = "fused",
    srcs = ["fused.cc"],
    deps = [
        ":conv",
        ":declarations",
        ":linalg",
        "//phi/core:status",
        "//phi/ops:fused",
    ],
)

proa_cc_library(
    name = "indexing",
    srcs = ["indexing.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/kernels/op_views:slice_window",
        "//phi/ops:indexing",
    ],
)

proa_cc_library(
    name = "linalg",
    srcs = ["linalg.cc"],
    hdrs = ["linalg.h"],
    deps = [
        ":declarations",
        "//phi/ops:linalg",
        "//phi/ops:matmul_dims",
    ],
)

proa_cc_library(
    name = "manipulation",
    srcs = ["manipulation.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/ops:manipulation",
    ],
)

proa_cc_library(
    name = "norm",
    srcs = ["norm.cc"],
    deps = [
        ":declarations",
        "//phi/core:status",
        "//phi/ops:norm",
    ],
)

proa_cc_library(
    name = "recurrent",
    srcs = ["recurrent.cc"],
    deps = [
        ":declarations",
        "//phi/core:status",
        "//phi/ops:recurrent",
    ],
)

proa_cc_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    deps = [
        ":declarations",
        ":store",
        ":strided_loop",
        "//phi/core:status",
        "//phi/ops:axes",
        "//phi/ops:reduce",
    ],
)

proa_cc_library(
    name = "resample",
    srcs = ["resample.cc"],
    deps = [
        ":declarations",
        ":lines",
        "//phi/core:status",
        "//phi/ops:pool",
        "//phi/ops:resize",
        "//phi/ops:resize_geometry",
        "//phi/ops:window",
    ],
)

proa_cc_library(
    name = "strided_loop",
    srcs = ["strided_loop.cc"],
    hdrs = ["strided_loop.h"],
    visibility = [
        "//frontend/eager:__pkg__",
        "//phi/kernels:__subpackages__",
    ],
    deps = [
        "//phi/core:dim",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "store",
    srcs = ["store.cc"],
    hdrs = ["store.h"],
    visibility = [
        "//phi/kernels:__subpackages__",
        "//tools/fuzz:__pkg__",
    ],
    deps = [
        "//phi/core:scalar",
        "//phi/core:tensor",
    ],
)

proa_cc_test(
    name = "activation_test",
    deps = [
        ":reference",
        "//phi/ops:activation",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "elementwise_test",
    deps = [
        ":reference",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "creation_test",
    deps = [
        ":reference",
        "//phi/ops:creation",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "manipulation_test",
    deps = [
        ":reference",
        "//phi/ops:manipulation",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "indexing_test",
    deps = [
        ":reference",
        "//phi/ops:indexing",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "reduce_test",
    deps = [
        ":reference",
        "//phi/ops:reduce",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "unary",
    srcs = ["unary.cc"],
    deps = [
        ":arithmetic",
        ":declarations",
        ":lines",
        ":store",
        ":strided_loop",
        "//phi/core:status",
        "//phi/ops:activation",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
    ],
)

proa_cc_library(
    name = "selection",
    srcs = [
        "gather_scatter.cc",
        "selection.cc",
        "sort.cc",
    ],
    hdrs = ["selection.h"],
    deps = [
        ":arithmetic",
        ":declarations",
        ":lines",
        ":store",
        ":strided_loop",
        "//phi/core:kernel_registry",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/ops:indexing",
        "//phi/ops:manipulation",
        "//phi/ops:slice_range",
        "//phi/ops:sort",
    ],
)

proa_cc_library(
    name = "broadcast",
    srcs = ["broadcast.cc"],
    deps = [
        ":arithmetic",
        ":declarations",
        ":lines",
        ":store",
        ":strided_loop",
        "//phi/core:status",
        "//phi/ops:axes",
        "//phi/ops:creation",
        "//phi/ops:manipulation",
        "//phi/ops:reduce",
        "//phi/ops:scan",
    ],
)

proa_cc_library(
    name = "random",
    srcs = ["random.cc"],
    # Dropout runs in every training step, and its loops vectorize.
    copts = ["-O3"],
    deps = [
        ":declarations",
        "//phi/core:generator",
        "//phi/core:status",
        "//phi/ops:random",
    ],
)

proa_cc_library(
    name = "loss",
    srcs = ["loss.cc"],
    deps = [
        ":declarations",
        ":lines",
        "//phi/core:status",
        "//phi/ops:loss",
    ],
)

proa_cc_library(
    name = "backward",
    srcs = ["backward.cc"],
    deps = [
        ":declarations",
        "//phi/core:status",
        "//phi/ops:activation",
        "//phi/ops:conv",
        "//phi/ops:indexing",
        "//phi/ops:norm",
        "//phi/ops:pool",
        "//phi/ops:resize",
        "//phi/ops:resize_geometry",
        "//phi/ops:window",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

proa_cc_library(
    name = "optimizer",
    srcs = ["optimizer.cc"],
    deps = [
        ":declarations",
        "//phi/core:status",
        "//phi/ops:optimizer",
    ],
)

proa_cc_library(
    name = "spectral",
    srcs = ["spectral.cc"],
    deps = [
        ":arithmetic",
        ":complex_math",
        ":declarations",
        ":fourier",
        ":lines",
        ":store",
        "//phi/core:status",
        "//phi/ops:spectral",
    ],
)

proa_cc_library(
    name = "complex_math",
    srcs = ["complex_math.cc"],
    hdrs = ["complex_math.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":strided_loop",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:axes",
        "//phi/ops:compare",
        "//phi/ops:complex",
        "//phi/ops:elementwise",
        "//phi/ops:reduce",
    ],
)

proa_cc_library(
    name = "fourier",
    srcs = ["fourier.cc"],
    hdrs = ["fourier.h"],
    visibility = ["//visibility:private"],
)

proa_cc_library(
    name = "arithmetic",
    hdrs = ["arithmetic.h"],
    visibility = ["//phi/kernels:__subpackages__"],
    deps = ["//phi/core:dtype"],
)

proa_cc_library(
    name = "lines",
    hdrs = ["lines.h"],
    visibility = ["//phi/kernels:__subpackages__"],
    deps = [
        "//phi/core:dim",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "unary_test",
    deps = [
        ":reference",
        "//phi/ops:activation",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "broadcast_test",
    deps = [
        ":reference",
        "//phi/ops:creation",
        "//phi/ops:manipulation",
        "//phi/ops:reduce",
        "//phi/ops:scan",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "selection_test",
    deps = [
        ":reference",
        "//phi/ops:indexing",
        "//phi/ops:manipulation",
        "//phi/ops:sort",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "loss_test",
    deps = [
        ":reference",
        "//phi/ops:loss",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "backward_test",
    deps = [
        ":reference",
        "//phi/ops:activation",
        "//phi/ops:conv",
        "//phi/ops:indexing",
        "//phi/ops:norm",
        "//phi/ops:pool",
        "//phi/ops:resize",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "optimizer_test",
    deps = [
        ":reference",
        "//phi/ops:optimizer",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "conv_test",
    deps = [
        ":reference",
        "//phi/ops:conv",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "resample_test",
    deps = [
        ":reference",
        "//phi/ops:pool",
        "//phi/ops:resize",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "norm_test",
    deps = [
        ":reference",
        "//phi/ops:norm",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "linalg_test",
    deps = [
        ":reference",
        "//phi/ops:linalg",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "recurrent_test",
    deps = [
        ":reference",
        "//phi/ops:recurrent",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "fused_test",
    deps = [
        ":reference",
        "//phi/ops:fused",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "composite",
    srcs = ["composite.cc"],
    deps = [
        ":declarations",
        "//phi/core:evaluate",
        "//phi/core:limits",
        "//phi/core:op_registry",
        "//phi/core:status",
        "//phi/ops:emitter",
        "//phi/ops:register",
    ],
)

proa_cc_library(
    name = "box_counts",
    srcs = ["box_counts.cc"],
    hdrs = ["box_counts.h"],
    deps = [
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "ctc",
    srcs = ["ctc.cc"],
    deps = [
        ":declarations",
        "//phi/core:status",
        "//phi/ops:loss",
    ],
)

proa_cc_library(
    name = "deformable",
    srcs = ["deformable.cc"],
    deps = [
        ":declarations",
        "//phi/core:status",
        "//phi/ops:conv",
    ],
)

proa_cc_library(
    name = "detection",
    srcs = ["detection.cc"],
    deps = [
        ":declarations",
        ":nms",
        ":roi",
        "//phi/core:status",
        "//phi/ops:detection",
    ],
)

proa_cc_library(
    name = "nms",
    srcs = ["nms.cc"],
    hdrs = ["nms.h"],
    deps = [
        ":box_counts",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:detection",
    ],
)

proa_cc_library(
    name = "roi",
    srcs = ["roi.cc"],
    hdrs = ["roi.h"],
    deps = [
        ":box_counts",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:detection",
        "//phi/ops:window",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

proa_cc_test(
    name = "ctc_test",
    deps = [
        ":reference",
        "//phi/ops:loss",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "deformable_test",
    deps = [
        ":reference",
        "//phi/ops:conv",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:taped_emitter",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_test(
    name = "detection_test",
    deps = [
        ":reference",
        "//phi/ops:detection",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "nms_test",
    deps = [
        ":nms",
        "//phi/ops:detection",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "roi_test",
    deps = [
        ":roi",
        "//phi/ops:detection",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "sequence",
    srcs = ["sequence.cc"],
    deps = [
        ":declarations",
        ":lines",
        ":store",
        "//phi/core:status",
        "//phi/ops:manipulation",
        "//phi/ops:scan",
        "//phi/ops:sort",
    ],
)

proa_cc_test(
    name = "sequence_test",
    deps = [
        ":reference",
        "//phi/ops:manipulation",
        "//phi/ops:scan",
        "//phi/ops:sort",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)
