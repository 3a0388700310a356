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
        "//phi/ops:chain",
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
        "//phi/kernels/common:slice_window",
        "//phi/ops:axes",
        "//phi/ops:indexing",
        "//phi/ops:slice_range",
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
        "//phi/ops:rnn_spec",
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
        "//phi/ops:resample",
        "//phi/ops:resize",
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
        ":activation",
        ":declarations",
        "//phi/ops:activation",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "elementwise_test",
    deps = [
        ":declarations",
        ":elementwise",
        "//phi/ops:elementwise",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "creation_test",
    deps = [
        ":creation",
        ":declarations",
        "//phi/ops:creation",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "manipulation_test",
    deps = [
        ":declarations",
        ":manipulation",
        "//phi/ops:manipulation",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "indexing_test",
    deps = [
        ":declarations",
        ":indexing",
        "//phi/ops:indexing",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "reduce_test",
    deps = [
        ":declarations",
        ":reduce",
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
        "//phi/ops:unary",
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
        "//phi/ops:selection",
        "//phi/ops:slice_range",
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
        "//phi/ops:broadcast",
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
        "//phi/ops:backward",
        "//phi/ops:resize",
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
        "//phi/ops:elementwise",
        "//phi/ops:reduce",
        "//phi/ops:spectral",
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
        ":declarations",
        ":unary",
        "//phi/ops:unary",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "broadcast_test",
    deps = [
        ":broadcast",
        ":declarations",
        "//phi/ops:broadcast",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "selection_test",
    deps = [
        ":declarations",
        ":selection",
        "//phi/ops:selection",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "loss_test",
    deps = [
        ":declarations",
        ":loss",
        "//phi/ops:loss",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "backward_test",
    deps = [
        ":declarations",
        "//phi/ops:activation",
        "//phi/ops:backward",
        "//phi/ops:conv",
        "//phi/ops:indexing",
        "//phi/ops:norm",
        "//phi/ops:resample",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "optimizer_test",
    deps = [
        ":declarations",
        "//phi/ops:optimizer",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "conv_test",
    deps = [
        ":conv",
        ":declarations",
        "//phi/ops:conv",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "resample_test",
    deps = [
        ":declarations",
        ":resample",
        "//phi/ops:resample",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "norm_test",
    deps = [
        ":declarations",
        ":norm",
        "//phi/ops:norm",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "linalg_test",
    deps = [
        ":declarations",
        ":linalg",
        "//phi/ops:linalg",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "recurrent_test",
    deps = [
        ":declarations",
        ":recurrent",
        "//phi/ops:recurrent",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "fused_test",
    deps = [
        ":declarations",
        ":fused",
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
        "//phi/ops:blocks",
        "//phi/ops:composite",
        "//phi/ops:emitter",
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
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:ctc",
    ],
)

proa_cc_library(
    name = "deformable",
    srcs = ["deformable.cc"],
    deps = [
        ":declarations",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:deformable",
    ],
)

proa_cc_library(
    name = "detection",
    srcs = ["detection.cc"],
    deps = [
        ":declarations",
        ":nms",
        ":roi",
        "//phi/core:kernel_registry",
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
        ":ctc",
        ":declarations",
        "//phi/ops:ctc",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "deformable_test",
    deps = [
        ":declarations",
        "//phi/ops:composite",
        "//phi/ops:conv",
        "//phi/ops:deformable",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:taped_emitter",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_test(
    name = "detection_test",
    deps = [
        ":declarations",
        ":detection",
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
        "//phi/ops:sequence",
    ],
)

proa_cc_test(
    name = "sequence_test",
    deps = [
        ":declarations",
        "//phi/ops:sequence",
        "//phi/testing:gradient_check",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
    ],
)
