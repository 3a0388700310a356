"""The rule that lays out the `proa` package."""

def _python_package(ctx):
    folder = ctx.actions.declare_directory(ctx.label.name)
    arguments = ctx.actions.args()
    arguments.add(ctx.file._bundle)
    arguments.add("--output", folder.path)
    arguments.add("--extension", ctx.file.extension)
    arguments.add("--suffix-file", ctx.file._suffix)
    arguments.add("--root", "/".join([p for p in [ctx.label.workspace_root, ctx.label.package] if p]))
    arguments.add_all(ctx.files.srcs)
    ctx.actions.run_shell(
        command = 'python3 -I -B "$@"',
        arguments = [arguments],
        inputs = ctx.files.srcs + [ctx.file._bundle, ctx.file._suffix, ctx.file.extension],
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
        "srcs": attr.label_list(allow_files = True),
        "_bundle": attr.label(default = ":bundle.py", allow_single_file = True),
        "_suffix": attr.label(
            default = "@python_headers//:extension_suffix.txt",
            allow_single_file = True,
        ),
    },
)
