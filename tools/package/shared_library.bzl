"""The rule that packs C++ targets as one shared library with headers, for other build systems."""

def _link_whole(ctx, linking):
    """Links every object file, whether or not another refers to it."""
    toolchain = ctx.toolchains["@bazel_tools//tools/cpp:toolchain_type"].cc
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    objects, flags = [], []
    for linker_input in linking.linker_inputs.to_list():
        flags += linker_input.user_link_flags
        for library in linker_input.libraries:
            objects += library.pic_objects or [library.pic_static_library or library.static_library]
    archives = [file for file in objects if file.extension == "a"]
    return cc_common.link(
        actions = ctx.actions,
        cc_toolchain = toolchain,
        feature_configuration = features,
        name = "proa",
        output_type = "dynamic_library",
        compilation_outputs = cc_common.create_compilation_outputs(
            pic_objects = depset([file for file in objects if file.extension != "a"]),
        ),
        additional_inputs = archives + [ctx.file.exports],
        user_link_flags = [file.path for file in archives] + flags + [
            "-Wl,-soname,libproa.so,-z,defs,--version-script=" + ctx.file.exports.path,
        ],
    ).library_to_link

def _shared_library(ctx):
    merged = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    linked = _link_whole(ctx, merged.linking_context)
    library = linked.resolved_symlink_dynamic_library or linked.dynamic_library
    compilation = merged.compilation_context
    folder = ctx.actions.declare_directory(ctx.label.name)
    arguments = ctx.actions.args()
    arguments.add(ctx.files._scripts[0])
    arguments.add("--output", folder.path)
    arguments.add("--library", library)
    arguments.add("--project", ctx.file._project)
    arguments.add_all("--search", depset(transitive = [compilation.includes, compilation.system_includes]))
    arguments.add_all("--headers", ctx.attr.headers)
    ctx.actions.run_shell(
        command = 'python3 -E -s -B "$@"',
        arguments = [arguments],
        inputs = depset([library, ctx.file._project] + ctx.files._scripts, transitive = [compilation.headers]),
        outputs = [folder],
        mnemonic = "SharedLibrary",
        use_default_shell_env = True,  # For the build environment's python3 and patchelf.
    )
    return DefaultInfo(files = depset([folder]), runfiles = ctx.runfiles([folder]))

shared_library = rule(
    doc = "A folder with include/, lib/libproa.so, the libraries that it needs, and proa.pc.",
    implementation = _shared_library,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "exports": attr.label(allow_single_file = True, doc = "A linker's version script."),
        "headers": attr.string_list(doc = "As they are included. What they include comes too."),
        "_project": attr.label(default = "//:pyproject.toml", allow_single_file = True),
        "_scripts": attr.label_list(default = [":shared_library.py", ":elf.py"], allow_files = True),
    },
    fragments = ["cpp"],
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)
