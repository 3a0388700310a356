"""Compiles one .cu file to an object, for the `srcs` of a cc_library."""

def _nvcc_object(ctx):
    compiler = ctx.attr._toolchain[cc_common.CcToolchainInfo].compiler_executable
    headers = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]).compilation_context
    out = ctx.actions.declare_file(ctx.label.name + ".pic.o")
    arguments = ctx.actions.args()
    arguments.add_all(["-ccbin", compiler, "-c", ctx.file.src, "-o", out])
    arguments.add_all(["-std=c++20", "-O3", "-DNDEBUG", "-Xcompiler=-fPIC", "--expt-relaxed-constexpr"])

    # A device function that calls one of the host's is only a warning by default.
    arguments.add("-Werror=cross-execution-space-call")
    chips = ctx.var.get("proa_cuda_chips", "90").split(",")
    arguments.add_all(["-gencode=arch=compute_%s,code=sm_%s" % (chip, chip) for chip in chips])
    arguments.add("-gencode=arch=compute_%s,code=compute_%s" % (chips[-1], chips[-1]))
    arguments.add_all(depset(transitive = [headers.includes, headers.quote_includes]), before_each = "-I")
    arguments.add_all(headers.system_includes, before_each = "-isystem")
    ctx.actions.run(
        executable = ctx.file._nvcc,
        arguments = [arguments],
        inputs = depset([ctx.file.src], transitive = [headers.headers]),
        outputs = [out],
        mnemonic = "Nvcc",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

nvcc_object = rule(
    implementation = _nvcc_object,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "src": attr.label(allow_single_file = [".cu"], mandatory = True),
        "_nvcc": attr.label(default = "@cuda//:nvcc", allow_single_file = True),
        "_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
)
