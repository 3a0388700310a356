load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//frontend/formats:__subpackages__"])

proa_cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//frontend/formats/io:byte_stream",
        "//frontend/formats/io:file_kind",
        "//frontend/formats/io:write_file",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
        "@re2",
    ],
)

# For the command line alone, so that the runtime does not need miniz.
proa_cc_library(
    name = "npz",
    srcs = ["npz.cc"],
    hdrs = ["npz.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":npy",
        "//frontend/formats/io:byte_stream",
        "//frontend/formats/io:file_kind",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@miniz",
    ],
)

proa_cc_library(
    name = "pdiparams",
    srcs = ["pdiparams.cc"],
    hdrs = ["pdiparams.h"],
    deps = [
        ":quantized",
        ":tensor_desc",
        "//frontend/formats/io:byte_stream",
        "//frontend/formats/io:file_kind",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//phi/core:status",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "tensor_desc",
    srcs = ["tensor_desc.cc"],
    hdrs = ["tensor_desc.h"],
    deps = [
        "//frontend/formats/io:wire",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_test(
    name = "npy_test",
    linkopts = ["-pthread"],
    deps = [
        ":npy",
        "//frontend/formats:testing",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)

genrule(
    name = "npz_archives",
    testonly = True,
    srcs = ["npz_fixtures.py"],
    outs = ["npz_fixtures/%s.npz" % name for name in [
        "bzip2",
        "compressed",
        "empty",
        "huge_shape",
        "huge_size",
        "overlapping",
        "pickled",
        "stored",
        "text",
        "twice",
        "zip64",
    ]],
    cmd = "python3 -E -s -B $< $(RULEDIR)/npz_fixtures",
)

proa_cc_test(
    name = "npz_test",
    data = [":npz_archives"],
    deps = [
        ":npz",
        "//frontend/formats:testing",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "quantized",
    hdrs = ["quantized.h"],
    visibility = ["//frontend:__subpackages__"],
    deps = [
        "//ir/core:program",
        "@abseil-cpp//absl/strings",
    ],
)
