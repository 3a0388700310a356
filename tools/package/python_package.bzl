"""The rule that lays out the `proa` package."""

def _python_package(ctx):
    folder = ctx.actions.declare_directory(ctx.label.name)
    root = ctx.attr.extension.label
    arguments = ctx.actions.args()
    arguments.add(ctx.files._scripts[0])
    arguments.add("--output", folder.path)
    arguments.add("--extension", ctx.file.extension)
    arguments.add_all("--program", ctx.files.program)
    arguments.add_all(ctx.files.notices, before_each = "--notice")
    arguments.add("--suffix-file", ctx.file._suffix)
    arguments.add("--root", "/".join([p for p in [root.workspace_root, root.package] if p]))
    arguments.add("--generated-root", ctx.bin_dir.path)
    arguments.add_all(ctx.files.srcs)
    ctx.actions.run_shell(
        command = 'python3 -E -s -B "$@"',
        arguments = [arguments],
        inputs = ctx.files.srcs + ctx.files.program + ctx.files.notices + ctx.files._scripts + [ctx.file._suffix, ctx.file.extension],
        outputs = [folder],
        mnemonic = "PythonPackage",
        use_default_shell_env = True,  # For the build environment's python3 and patchelf.
    )
    return DefaultInfo(files = depset([folder]), runfiles = ctx.runfiles([folder]))

python_package = rule(
    doc = "A folder for PYTHONPATH, with the sources, the extension and the libraries it needs.",
    implementation = _python_package,
    attrs = {
        "extension": attr.label(allow_single_file = True, mandatory = True),
        "notices": attr.label_list(allow_files = True, doc = "Licenses, each in its library's folder."),
        "program": attr.label(allow_single_file = True),
        "srcs": attr.label_list(allow_files = True),
        "_scripts": attr.label_list(default = [":python_package.py", ":elf.py"], allow_files = True),
        "_suffix": attr.label(
            default = "@python_headers//:extension_suffix.txt",
            allow_single_file = True,
        ),
    },
)
