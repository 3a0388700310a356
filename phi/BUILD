# Tensors, ops, every CPU kernel, and the runtime. To compile less, name the targets below it.
cc_library(
    name = "phi",
    visibility = ["//visibility:public"],
    deps = [
        "//phi/core:evaluate",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/kernels/cpu",
        "//phi/kernels/reference",
        "//phi/ops:register",
        "//phi/runtime:executor",
    ],
)
